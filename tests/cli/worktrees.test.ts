import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { call, calling } from '../support/requests.ts';
import { checkout } from '../support/worktrees.ts';
import { openTerminal } from './tmux.ts';
import { jsonLines, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);

async function openRepository() {
  const world = await createWorld();
  const main = checkout(world.cli.workDir);
  main.put('a.txt', 'one\n');
  main.init();
  const willWrite = (path: string) =>
    world.model.script(calling(call('write', { path, content: 'fresh\n' })), { text: 'Written' });
  return { ...world, main, willWrite };
}

test('-p --worktree says where the work is, and `sessions merge` and `delete` see to it', async () => {
  const { cli, main, willWrite } = await openRepository();
  willWrite('made');
  const { code, stdout, stderr } = await cli.run(['-p', 'Make it', '--worktree']);
  const [, folder, id] =
    /The work is in (.+), on the branch troupe-\w+\.\nTo merge it: troupe sessions merge (\S+)/.exec(stderr);
  expect([code, stdout, existsSync(`${folder}/made`), main.has('made')]).toEqual([
    0,
    'Written\n',
    true,
    false,
  ]);
  expect(await cli.run(['sessions', 'delete', id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('--discard-worktree'),
  });
  expect(await cli.run(['sessions', 'merge', id])).toMatchObject({
    code: 0,
    stdout: 'Merged 1 commit into main.\nChanged: made\n',
  });

  willWrite('clash');
  main.put('clash', 'mine');
  expect(await cli.run(['-p', 'More', '-c', '--worktree'])).toMatchObject({ code: 2 });
  expect(jsonLines(await cli.run(['-p', 'More', '-c', '--json'])).at(-1).worktree.workDir).toBe(folder);
  expect(await cli.run(['sessions', 'merge', id])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(': clash.'),
  });
  expect(await cli.run(['sessions', 'delete', '--discard-worktree', id])).toMatchObject({ code: 0 });
  expect([existsSync(folder), main.read('clash')]).toEqual([false, 'mine']);
});

describe('in a terminal', () => {
  needs('tmux');

  test('--worktree, /worktree and /merge; a worktree that was never used goes with its Session', async () => {
    const { cli, main, willWrite } = await openRepository();
    const terminal = await openTerminal(built, cli, ['--worktree']);
    await terminal.shows(/In the worktree.*full-access · troupe-\w+/s);
    willWrite('made-here');
    terminal.send('Make it');
    await terminal.shows('✓ Done');
    terminal.type('@made');
    await terminal.shows(/› @made\s.*made-here/s);
    terminal.press('C-u');
    terminal.send('/merge');
    await terminal.shows(/commits all that is uncommitted.*made-here.*❯ Leave it as it is/s);
    terminal.press('Enter');
    terminal.send('/jobs');
    await terminal.shows(/no background jobs/i);
    expect(main.git('log', '--all', '--format=%s')).not.toContain('Make it');
    terminal.send('/merge');
    await terminal.shows('Commit and merge');
    terminal.press('Down', 'Enter');
    await terminal.shows(/Merged 1 commit into main.*made-here/s);
    expect(main.read('made-here')).toBe('fresh\n');

    const first = main.git('branch', '--list', '--format=%(refname:short)', 'troupe-*');
    terminal.send('/worktree');
    await terminal.shows(new RegExp(`full-access · (?!${first})troupe-`));
    terminal.send('/quit');
    await terminal.shows('[ended 0');
    expect(main.git('branch', '--list', '--format=%(refname:short)', 'troupe-*')).toBe(first);
  });

  test('`sessions delete` asks about unmerged work', async () => {
    const { cli, connect } = await openRepository();
    await cli.run(['daemon', 'start']);
    const { projects, sessions } = await connect();
    const { projectId } = await projects.register(cli.workDir);
    const { id, worktree } = await sessions.create({ projectId, worktree: true });
    checkout(worktree.root).put('draft', '1');
    for (const [keys, said, stays] of [
      [['Enter'], 'Kept', true],
      [['Down', 'Enter'], 'Deleted', false],
    ] as const) {
      const terminal = await openTerminal(built, cli, ['sessions', 'delete', id], {
        first: /not committed: draft.*Keep/s,
      });
      terminal.press(...keys);
      await terminal.shows(`${said} ${id}`);
      expect(existsSync(worktree.root)).toBe(stays);
    }
  });
});
