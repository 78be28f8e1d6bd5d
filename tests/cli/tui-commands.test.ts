import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { openTerminal } from './tmux.ts';
import { never, useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);

async function command(terminal, line: string, shown: string | RegExp) {
  terminal.send(line);
  await terminal.shows(shown);
}

test('/help, /model, /mode, /effort, /stats and /compact', async () => {
  const { cli, model } = await createWorld({
    providers: { local: { contextWindow: 30_000 }, other: { model: 'big' } },
  });
  const terminal = await openTerminal(built, cli, [], { rows: 70 });
  await command(terminal, '/he', /\/rewind +Go back.*Ctrl-S +Steer/s);
  await command(terminal, '/model', 'big (other)');
  await command(terminal, 'other', 'big · full-access');
  await command(terminal, '/model small', 'small · full-access');
  await command(terminal, '/mode', '❯ full-access');
  await command(terminal, 'ask', 'small · ask');
  terminal.press('BTab');
  await terminal.shows('small · accept-edits');
  await command(terminal, '/effort enormous', 'Choose one of auto, off');
  await command(terminal, '/effort HIGH', 'small · high effort');

  model.script({ text: 'word '.repeat(2000) }, { text: 'Second' }, { text: 'The gist' });
  await command(terminal, 'one', /✓ Done.*context ▱+ \d+%/s);
  expect(model.requests[0].model).toBe('small');
  await command(terminal, 'two', /● Second\s+✓ Done/);
  await command(terminal, '/stats', /Statistics\s+Requests +2.*Input +20 tokens/s);
  await command(terminal, '/compact the words', /was compacted.*went from about/s);
  expect(JSON.stringify(model.requests.at(-1))).toContain('the words');
});

test('/diff, /rewind, /fork, /new and /sessions', async () => {
  const { cli, model, connect } = await createWorld();
  execFileSync('git', ['init', '-q'], { cwd: cli.workDir });
  model.script(
    { text: 'Reply one' },
    { tools: [{ name: 'write', input: { path: 'made', content: 'fresh\n' } }] },
    { text: 'Reply two' },
  );
  const terminal = await openTerminal(built, cli);
  await command(terminal, 'alpha', '✓ Done');
  await command(terminal, 'beta', /Reply two\s+✓ Done/);
  await command(terminal, '/diff', /^\+fresh.*changed 1 file/ms);

  await command(terminal, '/rewind', '❯ beta');
  await command(terminal, '', 'And the files?');
  await command(terminal, 'undo', /Will remove 1 file.*Rewind, with the files/s);
  await command(terminal, '', /Reply one.*Removed 1 file.*─\n› beta/s);
  expect(terminal.screen()).not.toContain('Reply two');
  expect(cli.has('made')).toBe(false);

  await command(terminal, '\x15/fork', 'Before: alpha');
  await command(terminal, '', /Reply one.*This is the fork/s);
  model.script({ text: 'In the fork', hold: never });
  await command(terminal, 'gamma', '● In the fork');
  await command(terminal, '/new', 'Say what you want done');
  expect(terminal.screen()).not.toContain('Reply one');
  await command(terminal, '/sessions', /\[working\] alpha/);
  await command(terminal, 'working', /Reply one.*● In the fork.*Esc stops/s);
  // The Session that /new made was never used.
  const client = await connect();
  await expect.poll(async () => (await client.sessions.list({})).sessions.length).toBe(2);
});

test('a wait for a usage limit shows its time, and after a Stop /continue goes on with another provider', async () => {
  const { cli, model } = await createWorld({
    providers: { other: { price: { input: 2000, output: 8000 } } },
  });
  const terminal = await openTerminal(built, cli);
  model.script({ status: 429, headers: { 'retry-after': '3600' } }, { text: 'Back' });
  await command(terminal, 'work', /Waiting until .*\d:\d\d.* for a usage limit to reset.*Esc stops/);
  terminal.press('Escape');
  await terminal.shows('/continue goes on');
  await command(terminal, '/model other/big', 'The model is now big, of other.');
  await command(terminal, '/continue', /● Back\s+✓ Done/);
  expect(model.requests.at(-1).model).toBe('big');
  expect(terminal.screen()).not.toContain('/continue goes on');
  await command(terminal, '/continue', 'nothing to continue');
  await command(terminal, '/stats', /Cost +about \$0\.06.*~\$0\.06 · context/s);
});
