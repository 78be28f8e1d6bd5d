import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { openTerminal } from './tmux.ts';
import { gate, never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);

/** Variables under which a process lists what it loads, in `loaded.txt`. */
function listingLoads(cli) {
  const log = JSON.stringify(join(cli.workDir, 'loaded.txt'));
  const note = `import { appendFileSync } from 'node:fs'; const note = (name) => appendFileSync(${log}, name + '\\n');`;
  cli.write(
    'hooks.mjs',
    `${note} export const load = (url, context, next) => (note(url), next(url, context));`,
  );
  cli.write(
    'listing.mjs',
    `${note} import { createRequire, register } from 'node:module'; register('./hooks.mjs', import.meta.url);
     process.on('exit', () => Object.values(createRequire(import.meta.url).cache).forEach((it) => it.loaded && note(it.id)));`,
  );
  return { NODE_OPTIONS: `--import=${join(cli.workDir, 'listing.mjs')}` };
}

test('troupe -p loads no library of the terminal UI', async () => {
  const { cli } = await createWorld();
  await cli.run(['daemon', 'start']);
  expect(await cli.run(['-p', 'go'], { env: listingLoads(cli) })).toMatchObject({ code: 0, stdout: 'ok\n' });
  expect(cli.read('loaded.txt')).toContain('/picocolors/');
  expect(cli.read('loaded.txt')).not.toMatch(/node_modules\/(emphasize|marked)/);
});

describe('at a terminal', () => {
  needs('tmux');

  test('an unused Session is not kept', async () => {
    const { cli, connect } = await createWorld();
    const terminal = await openTerminal(built, cli);
    terminal.press('C-c', 'C-c');
    await terminal.shows(/Nothing begun here was running.\s+\[ended 0, restored\]/);
    expect((await (await connect()).sessions.list({})).sessions).toEqual([]);
  });

  test('detaching, a closed terminal and the quitting of a later window all leave the work running', async () => {
    const { cli, model, connect } = await createWorld();
    const end = gate();
    model.script({ text: 'Working', hold: end });
    const first = await openTerminal(built, cli);
    first.send('go');
    await first.shows('● Working');
    first.send('/detach');
    await first.shows(/The work goes on.*\[ended 0, restored\]/s);
    expect(first.flag('cursor_flag')).toBe('1');
    const sessionId = /troupe --session (\S+)/.exec(first.screen())[1];

    const second = await openTerminal(built, cli, ['--session', sessionId]);
    await second.shows(/› go.*● Working/s);
    second.close();
    const client = await connect();
    await expect.poll(async () => (await client.host.status()).clients, { timeout: 20_000 }).toBe(1);

    const third = await openTerminal(built, cli, ['--continue']);
    third.send('/quit');
    await third.shows(/not begun in this window, and goes on.*\[ended 0/s);
    const { runId } = await client.sessions.read(sessionId);
    end.open();
    expect((await client.runs.await(runId)).phase).toBe('completed');
  });

  test('quitting ends the Run and its command, and gives back what was queued', async () => {
    const { cli, model } = await createWorld();
    model.script({
      tools: [{ name: 'bash', input: { command: 'echo $$ > pid; echo started; exec sleep 600' } }],
    });
    const terminal = await openTerminal(built, cli);
    terminal.send('go');
    await terminal.shows('│ started');
    terminal.send('for later');
    await terminal.shows('queued for later');
    terminal.send('/quit');
    await terminal.shows(
      /Withdrawn from the queue:\nfor later.*Ended 1 turn and 1 process.*\[ended 0, restored\]/s,
    );
    expect(() => process.kill(Number(readFileSync(join(cli.workDir, 'pid'), 'utf8')), 0)).toThrow();
  });

  test('a killed Host: the draft stays, the Run is unknown, and quitting claims nothing', async () => {
    const { cli, model } = await createWorld();
    model.script({ text: 'Working', hold: never });
    const terminal = await openTerminal(built, cli);
    terminal.send('go');
    await terminal.shows('● Working');
    await cli.killHost();
    await terminal.shows('⚠ The connection to the Host is lost');
    terminal.send('my draft');
    await terminal.shows(/Not sent.*─\n› my draft/s);
    terminal.type('\x15/reconnect\r');
    await terminal.shows('? How the turn ended is unknown');
    terminal.type('\x19\r');
    await terminal.shows(/› my draft.*✓ Done/s);

    await cli.killHost();
    await terminal.shows('⚠');
    terminal.send('/quit');
    await terminal.shows(/has ended is unknown.*\[ended 3, restored\]/s);
  });
});
