import { describe, expect, test, vi } from 'vitest';
import { refuseSlashCommand } from '../../src/cli/print/print.ts';
import { slashLineOf } from '../../src/client/callable.ts';
import { builtInsOf, findCommand, slashCommands } from '../../src/client/commands/table.ts';
import { openEditor } from '../cli/editor.ts';
import { openTerminal, patiently } from '../cli/tmux.ts';
import { never, useWorld } from '../cli/world.ts';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { useWeb } from '../web/browser.ts';
import { button, eventually, say, typed } from '../web/session-world.ts';

vi.setConfig({ testTimeout: 120_000 });
const built = useBuild();
const createWorld = useWorld(built);

test("a person's own command comes first, and a second slash reaches the built-in one", async () => {
  const own = [{ name: 'Undo', description: 'Mine' }];
  const find = async (text: string) => (await findCommand(slashLineOf(text), async () => own))?.name;
  const lines = ['/undo', '//undo a', '/REDO', '/workflow audit', '/nosuch', '//nosuch'];
  expect(await Promise.all(lines.map(find))).toEqual([
    undefined,
    'undo',
    'redo',
    'workflows',
    undefined,
    undefined,
  ]);
  expect(['/usr/bin', ' /undo', '// note'].map(slashLineOf)).toEqual([undefined, undefined, undefined]);
  expect(builtInsOf('web', own).map(({ name }) => name)).toEqual(expect.arrayContaining(['/undo', 'redo']));
});

test('-p refuses every built-in command, and names what to run instead', async () => {
  const refuse = (text: string, id?: string) =>
    refuseSlashCommand(undefined as never, text, async () => ({ projectId: 'p', id }));
  for (const { name } of slashCommands) await expect(refuse(`//${name}`)).rejects.toThrow('nothing was sent');
  await expect(refuse('//continue', 's1')).rejects.toThrow(/troupe sessions continue s1$/);
  await expect(refuse('//diff')).rejects.toThrow(/troupe sessions changes$/);
  await refuse('/no/such');
});

test('an editor asks by form, cancels a menu, and refuses what it has no way to do', async () => {
  const { cli, model } = await createWorld();
  const replies = [{ action: 'accept', content: { q0: 'Tea is liked.' } }, { action: 'decline' }, never];
  const editor = await openEditor(cli, undefined, () => replies.shift());
  await editor.prompt('/remember');
  expect(editor.text('agent_message')).toContain('Remembered from the next turn on: Tea is liked.');
  expect(await editor.prompt('/mode')).toEqual({ stopReason: 'end_turn' });
  const waiting = editor.prompt('/mode');
  await patiently(() => expect(replies).toEqual([]));
  await editor.agent.notify('session/cancel', { sessionId: editor.sessionId });
  expect(await waiting).toEqual({ stopReason: 'cancelled' });
  expect(editor.all('current_mode_update')).toEqual([]);

  await expect(editor.prompt('/new')).rejects.toThrow('only in the terminal UI and the web UI');
  await expect(editor.prompt('/stats please')).rejects.toThrow('takes no arguments');
  expect(model.requests).toEqual([]);
});

describe('in the terminal UI, the web UI and an editor', () => {
  needs('tmux');
  const startWeb = useWeb();

  test('one entry offers its menu and does its work, under one precedence', async () => {
    const web = await startWeb();
    const { cli, client, model } = web;
    cli.write('.troupe/commands/stats.md', 'Count the files.');
    const effortOf = async (sessionId: string) => (await client.sessions.getSettings(sessionId)).effort;
    const ownRuns = (count: number) =>
      eventually(
        () =>
          model.requests.filter(({ messages }) => textOf(messages.at(-1)).includes('Count the files.'))
            .length,
      ).toBe(count);

    const terminal = await openTerminal(built, cli, ['--session', web.sessionId]);
    terminal.send('/effort');
    await terminal.shows('Choose an effort');
    terminal.send('low');
    await terminal.shows('The effort is now low.');
    expect(await effortOf(web.sessionId)).toBe('low');
    terminal.send('//stats');
    await terminal.shows(/Statistics.*Requests/s);
    terminal.send('/stats');
    await ownRuns(1);
    await terminal.shows('✓ Done');

    const page = await web.open();
    const card = page.getByRole('region', { name: 'Command' });
    await say(page, '/effort');
    await button(card, 'high').click();
    await card.getByText('The effort is now high.').waitFor();
    expect(await effortOf(web.sessionId)).toBe('high');
    await say(page, '//stats');
    await card.getByText('Requests').waitFor();
    await say(page, '/stats');
    await ownRuns(2);
    await say(page, '/quit');
    await page.getByRole('alert').getByText('/quit works only in the terminal UI.').waitFor();
    await typed(page).toBe('/quit');

    const editor = await openEditor(
      cli,
      ({ options }) => options.find(({ name }) => /medium/.test(name)).optionId,
    );
    expect(await editor.prompt('/effort')).toEqual({ stopReason: 'end_turn' });
    expect(editor.text('agent_message')).toContain('The effort is now medium.');
    expect(await effortOf(editor.sessionId)).toBe('medium');
    await editor.prompt('//stats');
    expect(editor.text('agent_message')).toMatch(/Statistics.*Requests/s);
    await editor.prompt('/stats');
    await ownRuns(3);
    expect(model.requests).toHaveLength(3);
  });

  test('/until shows what is in force, and each screen shows a check that fails and then passes', async () => {
    const web = await startWeb();
    const fix = { tools: [{ name: 'write', input: { path: 'fixed', content: '' } }] };
    web.model.script({ text: 'All done.' }, fix, { text: 'Now it is.' });
    const terminal = await openTerminal(built, web.cli, ['--session', web.sessionId], { rows: 50 });
    const page = await web.open();
    terminal.send('/until ls fixed');
    await terminal.shows('Each turn works until this passes: ls fixed');
    terminal.send('Fix it');
    await terminal.shows(
      /check \(failed\) ls fixed.*round 1 of.*check \(passed\) ls fixed.*\/until ls fixed/s,
    );
    await eventually(() => page.locator('.tool-state').allInnerTexts()).toEqual(['Failed', 'Passed']);
    await button(page, 'Stop working until ls fixed passes').click();
    await patiently(() => expect(terminal.screen()).not.toMatch(/^ {2}\/until ls fixed/m));
  });

  test('the web UI asks for text, and opens the Session that a command makes', async () => {
    const web = await startWeb();
    const page = await web.open();
    const card = page.getByRole('region', { name: 'Command' });
    await say(page, '/remember');
    await card.getByLabel('What should every turn').fill('Tea is liked.');
    await page.keyboard.press('Enter');
    await card.getByText('Remembered from the next turn on').waitFor();
    await say(page, '/memory');
    await card.getByRole('button', { name: 'Tea is liked.' }).click();
    await card.getByRole('button', { name: 'Forget it' }).waitFor();
    await page.keyboard.press('Escape');
    await card.waitFor({ state: 'detached' });
    expect(await web.client.memory.list(web.projectId)).toHaveLength(1);

    await say(page, 'First words');
    await page.getByText('Completed').first().waitFor();
    await say(page, '/fork');
    await card.getByRole('button', { name: 'Before: First words' }).click();
    await eventually(() => page.url()).not.toContain(web.sessionId);
    await typed(page).toBe('First words');
  });
});
