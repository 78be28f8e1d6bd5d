// Checkpoints, an undo and a redo, with a fault at each of their commits in turn.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, edit, treeOf, write } from '../checkpoints/project.ts';
import { saveFile } from '../support/files.ts';
import { call } from '../support/requests.ts';
import { keepCommitsApart } from './each-commit.ts';
import { type CommitFault, Embedded, useMemoryDisk } from './embedded.ts';
import { readStored } from './stored.ts';

keepCommitsApart();

const sessionId = 'one';
const calls = [
  edit('one', 'END', 'edited'),
  bash('git branch -D side; mv old new; rm precious; chmod +x one'),
  write('new/deep/file', 'written'),
  call('apply_patch', {
    input:
      '*** Begin Patch\n*** Update File: new/a\n*** Move to: moved\n-old/a\n+patched\n*** Delete File: new/b\n*** Add File: added\n+x\n*** End Patch',
  }),
];

/** Plays until the fault strikes, and checks what the next Host makes of it. Says whether it struck. */
async function play(fault: CommitFault, commit: number) {
  const world = await Embedded.start([sessionId]);
  const { workDir } = world.host;
  const env = { PATH: process.env.PATH, HOME: workDir, GIT_CONFIG_NOSYSTEM: '1' };
  const shell = (line) => String(execFileSync('sh', ['-c', line], { cwd: workDir, env }));
  const state = () => ({ ...treeOf(workDir), side: shell('git branch --list side') });
  const hasStruck = () => world.tally.crashes + world.tally.failedCommits > 0;
  try {
    for (const path of ['old/a', 'old/b', 'precious']) saveFile(join(workDir, path), path);
    shell(
      'git init -q; git -c user.name=A -c user.email=a@b.invalid commit -qm first --allow-empty; git branch side',
    );
    let client = await world.host.connect();
    await client.sessions.updateSettings(sessionId, { permissionMode: 'full-access' });
    await client.sessions.appendNotice(sessionId, { content: 'mark' });
    // Read anew each time, since a boundary is stale once the head has moved.
    const first = async () => (await client.sessions.readHistory(sessionId)).items[0];
    const { id: mark } = await first();
    const head = async () => (await client.sessions.readLineage(sessionId)).head;
    const undo = async (choose?: string[]) =>
      client.sessions.rewindSession(sessionId, {
        historyBoundary: (await first()).historyBoundary,
        expectedHead: await head(),
        restoreFiles: true,
        choose,
      });

    const before = state();
    let [worked, leafId] = [undefined, undefined];
    const steps = [
      ...calls.map((call, at) => async () => {
        const { runId } = await client.runs.startTool({ sessionId, inputId: `${at}`, ...call });
        await client.runs.await(runId);
      }),
      async () => ([worked, leafId] = [state(), await head()]),
      () => undo(),
      () => client.sessions.selectBranch(sessionId, { leafId, restoreFiles: true }),
    ];
    world.arm(fault, commit);
    for (const step of steps) {
      let isOver = false;
      const doing = step().finally(() => (isOver = true));
      doing.catch(() => {});
      await expect.poll(() => isOver || hasStruck(), { interval: 2, timeout: 20_000 }).toBe(true);
      if (hasStruck()) break;
      await doing;
    }
    await client.disconnect();
    await world.calm();
    client = await world.host.connect();
    await expect
      .poll(async () => (await client.sessions.read(sessionId)).status, { interval: 2, timeout: 20_000 })
      .toBe('idle');

    // An undo or a redo is whole, or was never begun: the files are those of the head. No redo deletes a branch.
    if (worked)
      expect(state()).toEqual((await head()) === mark ? before : { ...worked, side: expect.any(String) });
    // Whatever was changed can be undone. After a crash it may have to be chosen.
    if ((await head()) !== mark) {
      const { historyBoundary } = await first();
      const { skipped } = await client.sessions.previewRestore(sessionId, { historyBoundary });
      expect(await undo(skipped.map(({ path }) => path))).toMatchObject({ skipped: [] });
    }
    expect(state()).toEqual(before);
    expect([(await readStored(world.homeDir)).damage, world.evidence.faults]).toEqual([[], []]);
    return hasStruck();
  } catch (error) {
    throw new Error(`With "${fault}" at commit ${commit}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}

test.for<[string, CommitFault]>([
  ['the Host is lost just before', 'crash before'],
  ['the Host is lost just after', 'crash after'],
  ['the disk fails at', 'fail'],
])('no file is lost when %s any commit', { timeout: 240_000 }, async ([, fault]) => {
  useMemoryDisk();
  let commit = 1;
  while (await play(fault, commit)) commit++;
  expect(commit).toBeGreaterThan(12);
});
