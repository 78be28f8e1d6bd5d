import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { bash, commitFiles, outsideCommand, server } from '../support/changed-project.ts';
import { needs } from '../support/needs.ts';
import { openTerminal } from './tmux.ts';
import { useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);

async function start(...replies) {
  const { cli, model } = await createWorld();
  commitFiles(cli, { old: 'text\n', notes: 'a\n' });
  model.script(...replies);
  const terminal = await openTerminal(built, cli, [], { rows: 50 });
  /** Ctrl-U first, since an undo leaves text in the editor. */
  async function enter(line: string, shown: string | RegExp) {
    terminal.send(`\x15${line}`);
    await terminal.shows(shown);
  }
  return { cli, terminal, enter };
}

test('/undo goes back turn by turn, a command of your own included, and /redo and /branches return', async () => {
  const { cli, enter } = await start(bash('mv old new'), { text: 'Moved' });
  await enter('move it', /added +new\s+deleted +old.*✓ Done.*\n {2}2 files changed · mv old new ran/s);
  await enter('!rm notes', /deleted +notes.*─\n›/s);
  await enter('/diff', 'changed 3 files');

  await enter('/undo', /Will restore 1 file:\s+┃ +notes.*Undo the last turn\?/s);
  await enter('cancel', /─\n› *\n─+\n.*full-access/);
  expect(cli.has('notes')).toBe(false);
  await enter('/undo', 'Undo the last turn?');
  await enter('', /Restored 1 file.*› !rm notes/s);
  await enter('/undo', /Will remove 1 file.*Undo the last turn\?/s);
  await enter('', /Removed 1 file.*› move it/s);
  expect(['old', 'new', 'notes'].map(cli.has)).toEqual([true, false, true]);
  await enter('/undo', 'no turn to undo');

  await enter('/redo', 'Redo what was undone?');
  await enter('', /Moved.*Redid/s);
  expect(['old', 'new', 'notes'].map(cli.has)).toEqual([false, true, true]);
  await enter('/branches', 'Return to the branch');
  await enter('', 'And the files?');
  await enter('with its', 'Return to this branch, with its files?');
  await enter('', /Returned.*Removed 1 file/s);
  expect(cli.has('notes')).toBe(false);
});

test('unsure files are marked, and undone only where they are chosen', async () => {
  const { cli, terminal, enter } = await start(server, { text: 'Serving' });
  await enter('serve', '✓ Done');
  for (const path of ['a', 'b', 'c']) cli.write(path, 'whose?\n');
  await enter('/diff', /added +a \(unsure\)/);
  await enter('/undo', /Will skip 3 files, unless chosen.*Undo the last turn\?/s);
  await enter('among', 'Space marks');
  terminal.press('Space', 'Down', 'Down', 'Space', 'Enter');
  await terminal.shows(/Will remove 2 files.*Undo the last turn\?/s);
  await enter('', /Removed 2 files.*Skipped 1 file, not chosen/s);
  expect(['a', 'b', 'c'].map(cli.has)).toEqual([false, true, false]);
});

test("/diff has the Session's changes first, gives a huge file no more room, and one file can be undone", async () => {
  const { cli, terminal, enter } = await start(bash('seq 100000 > big; echo late > small; echo b >> notes'));
  await enter('write', '✓ Done');
  cli.write('old', 'mine\n');
  cli.write('notes', 'a\nb\nmine too\n');
  await enter('/diff', /changed 3 files.*added +big +bash seq.*2 files have other changes/s);
  expect(terminal.all()).toMatch(/\/diff big has more.*\+late.*changes in it too.*\+mine too.*\+mine\n/s);

  await enter('/undo small', 'in this file?');
  await enter('', '/redo small brings it back');
  expect([cli.has('small'), cli.has('big')]).toEqual([false, true]);
  await enter('/redo small', 'Bring back what was undone');
  await enter('', 'Restored 1 file');
  expect(cli.read('small')).toBe('late\n');
  await enter('/undo old', 'no change to undo in old');
});

test("an outside agent's command gets its files when the turn ends", async () => {
  const { cli } = await createWorld();
  cli.configure(outsideCommand.config);
  const terminal = await openTerminal(built, cli);
  terminal.send(outsideCommand.prompt);
  await terminal.shows(/make.*added +made.*✓ Done/s);
  expect(terminal.all().match(/added +made/g)).toHaveLength(1);
});
