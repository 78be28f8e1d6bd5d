import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { codeBlocksOf } from '../../src/client/commands/copy.ts';
import { openEditor } from '../cli/editor.ts';
import { openTerminal, patiently } from '../cli/tmux.ts';
import { gate, never, useWorld } from '../cli/world.ts';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { useWeb } from '../web/browser.ts';
import { button, eventually, say, typed } from '../web/session-world.ts';

vi.setConfig({ testTimeout: 180_000 });
const built = useBuild();
const createWorld = useWorld(built);
const priced = { providers: { local: { price: { input: 1000, output: 1000 } } } };
const job = (command: string) => ({ tools: [{ name: 'bash', input: { command, background: true } }] });

test('code blocks are taken as they were written', () => {
  const reply =
    '```a``` b\r\n````md\r\n```\r\n\tx \r\n````\n1. ```sh\n   \tls\n\n     -l\n   ```\n> ~~~\n> q\n> ~~~\n```\nopen\n';
  expect(codeBlocksOf(reply)).toEqual(['```\n\tx ', '\tls\n\n  -l', 'q', 'open']);
});

test('-p and an editor hold back an unknown /word, and send a path', async () => {
  const { cli, model } = await createWorld();
  cli.write('.troupe/commands/deploy.md', 'Ship it.');
  expect(await cli.run(['-p', '/deplyo now'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('There is no /deplyo. Did you mean /deploy? To send it as text'),
  });
  const editor = await openEditor(cli);
  await expect(editor.prompt('/cots')).rejects.toThrow('Did you mean /cost');
  expect(model.requests).toEqual([]);
  for (const text of ['/etc/hosts is broken', ' /cots', '/* a comment */', '/deploy'])
    await editor.prompt(text);
  const sent = model.requests.map(({ messages }) => textOf(messages.at(-1)).trim());
  expect(sent).toEqual(['/etc/hosts is broken', '/cots', '/* a comment */', 'Ship it.']);
});

test('a side question runs no tool, leaves no trace but its cost, and keeps to the budget', async () => {
  const { cli, model, connect } = await createWorld(priced);
  const write = { tools: [{ name: 'write', input: { path: 'made', content: '' } }] };
  model.script({ text: 'Noted' }, write, { text: 'It was tea' });
  await cli.run(['-p', 'I like tea']);
  const client = await connect();
  const [{ id }] = (await client.sessions.list({})).sessions;
  const [history, before] = [await client.sessions.readHistory(id), await client.statistics.read(id)];
  expect(await client.sessions.ask(id, 'What was it?')).toEqual({ text: 'It was tea' });
  const [turn, cached, retold] = model.requests;
  expect([cached.tools, cached.messages.slice(0, turn.messages.length)]).toEqual([turn.tools, turn.messages]);
  expect([retold.tools, cli.has('made')]).toEqual([undefined, false]);
  expect(textOf(retold.messages.at(-1))).toMatch(/I like tea.*Noted.*What was it\?$/s);
  const after = await client.statistics.read(id);
  expect(after.cost).toEqual({ usd: expect.closeTo(before.cost.usd * 3), unpricedRequests: 0 });
  expect([await client.sessions.readHistory(id), after.contexts]).toEqual([history, before.contexts]);
  await expect(client.sessions.ask(id, ' ')).rejects.toMatchObject({ code: 'invalid_params' });

  await client.sessions.updateSettings(id, { maxCostUsd: before.cost.usd / 2 });
  model.script({ hold: never });
  await client.inputs.submit({ sessionId: id, inputId: 'more', text: 'More' });
  await patiently(() => expect(model.requests).toHaveLength(4));
  await client.sessions.ask(id, 'Once?');
  await expect(client.sessions.ask(id, 'Twice?')).rejects.toThrow('budget');
  expect(model.requests).toHaveLength(5);
});

describe('on the screens', () => {
  needs('tmux');
  const startWeb = useWeb();

  test('the terminal: /btw in a turn, /jobs, /copy, /cost, a slip, /clear and /exit', async () => {
    const { cli, model } = await createWorld(priced);
    const end = gate();
    const code = 'all:\n\tcc -o x';
    model.script(
      job('echo "serving $SOME_TOKEN"; sleep 600'),
      { text: `Use:\n\n\`\`\`make\n${code}\n\`\`\``, hold: end },
      { hold: never },
      { text: 'An aside' },
    );
    cli.write('bin/wl-copy', '#!/bin/sh\n[ ! -e broken ] && cat > copied');
    chmodSync(join(cli.workDir, 'bin/wl-copy'), 0o755);
    const env = {
      PATH: `${cli.workDir}/bin:${cli.env.PATH}`,
      WAYLAND_DISPLAY: 'none',
      SOME_TOKEN: 'k7Qw9Zr2Lm4Xp8Vt1Bn6',
    };
    const terminal = await openTerminal(built, cli, ['--effort', 'low'], { env, rows: 40 });
    const run = (line: string, shown: string | RegExp) => {
      terminal.send(line);
      return terminal.shows(shown);
    };
    await run('go', /cc -o x.*\/jobs 1 running: echo/s);
    await run('/btw slow?', 'Asking on the side');
    await patiently(() => expect(model.requests).toHaveLength(3));
    terminal.press('Escape');
    await terminal.shows('› /btw slow?');
    await run('\x15/btw why?', /On the side: why\?\s+An aside.*Esc stops/s);
    end.open();
    await terminal.shows('✓ Done');
    await run('/cost', /cost is about \$[\d.]+ and more: no price is known for 1 request/);

    await run('/copy', 'Copy what?');
    await run('1.', 'Copied code block 1: 2 lines.');
    expect(cli.read('copied')).toBe(code);
    cli.write('broken', '');
    await run('/copy all', 'Asked your terminal to copy the reply');
    expect(terminal.tmux('show-buffer')).toContain(`Use:\n\n\`\`\`make\n${code}`);

    await run('/jobs', 'Running for');
    await run('', /┃ serving \[redacted:\$SOME_TOKEN\].*Stop it/s);
    await run('stop', 'Stopped: echo');
    await patiently(() => expect(terminal.screen()).not.toContain('1 running'));

    await run('/claer', /There is no \/claer\. Did you mean \/clear\?.*› \/claer/s);
    await run('\x15next', /● ok\s+✓ Done/);
    expect(JSON.stringify(model.requests.at(-1))).not.toMatch(/An aside|why\?|claer/);
    expect(JSON.stringify(model.requests.at(-1))).toContain('has ended');
    await run('/clear', /^Troupe.*A fresh context.*low effort/s);
    await run('anew', '✓ Done');
    expect(JSON.stringify(model.requests.at(-1))).not.toContain('cc -o x');
    await run('/exit', /Quit\..*\[ended 0, restored\]/s);
  });

  test('the web UI: jobs in the status line, /jobs, /btw, /copy and a slip', async () => {
    const web = await startWeb();
    await web.client.sessions.updateSettings(web.sessionId, { permissionMode: 'full-access' });
    web.model.script(job('echo serving; sleep 600'), { text: 'It is up' }, { text: 'An aside' });
    const page = await web.open();
    const card = page.getByRole('region', { name: 'Command' });
    await say(page, 'go');
    await page.getByText('Completed').first().waitFor();
    await page.reload();
    await page.getByText('1 job running').waitFor();
    await say(page, '/btw why?');
    await card.getByText('An aside').waitFor();
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await say(page, '/copy all');
    await card.getByText('Copied the reply').waitFor();
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe('It is up');
    await say(page, '/jobs');
    await card.getByRole('button', { name: /Running for/ }).click();
    await button(card, 'Stop it').click();
    await eventually(() => page.getByText('1 job running').count()).toBe(0);
    await say(page, '/claer it');
    await page.getByRole('alert').getByText('Did you mean /clear?').waitFor();
    await typed(page).toBe('/claer it');
    expect(web.model.requests).toHaveLength(3);
  });
});
