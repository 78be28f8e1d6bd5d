// A switch of branches that takes many commits, with a fault at each of them in turn.
import { expect, test } from 'vitest';
import { withLimits } from '../support/limits.ts';
import { type CommitFault, commitFaults, Embedded, useMemoryDisk } from './embedded.ts';
import { readStored } from './stored.ts';

const sessionId = 'one';

/** Says whether the fault struck. */
async function play(fault: CommitFault, commit: number, restoreFiles: boolean) {
  const world = await Embedded.start([sessionId]);
  const hasStruck = () => world.tally.crashes + world.tally.failedCommits > 0;
  try {
    let client = await world.host.connect();
    const read = () => client.sessions.readHistory(sessionId);
    const note = async (texts: string) => {
      for (const content of texts) await client.sessions.appendNotice(sessionId, { content });
    };
    await note('sabc');
    const ids = (await read()).items.map(({ id }) => id);
    await client.sessions.selectBranch(sessionId, { leafId: ids[0] });
    await note('xyz');

    world.arm(fault, commit);
    let [isOver, isAcknowledged] = [false, false];
    void client.sessions
      .selectBranch(sessionId, { leafId: ids[3], restoreFiles })
      .then(() => (isAcknowledged = true))
      .catch(() => {})
      .finally(() => (isOver = true));
    await expect.poll(() => isOver || hasStruck(), { interval: 2, timeout: 20_000 }).toBe(true);
    await client.disconnect();
    await world.calm();

    // The very first read finds one branch or the other, whole.
    client = await world.host.connect();
    const { items, status, revision } = await read();
    const branch = items.map(({ text }) => text).join('');
    const wasNotBegun = !isAcknowledged && branch === 'sxyz';
    expect([branch, status, revision]).toEqual(
      wasNotBegun ? ['sxyz', 'resolved', 1] : ['sabc', 'resolved', 2],
    );
    expect((await client.sessions.read(sessionId)).status).toBe('idle');
    await note('n');
    const { branches } = await client.sessions.readLineage(sessionId);
    expect(branches.map(({ text, length }) => text + length)).toEqual(['n5', wasNotBegun ? 'c4' : 'z4']);
    expect([(await readStored(world.homeDir)).damage, world.evidence.faults]).toEqual([[], []]);
    return hasStruck();
  } catch (error) {
    throw new Error(`With "${fault}" at commit ${commit}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}

test.for<[CommitFault, boolean]>([
  ...commitFaults.map((fault): [CommitFault, boolean] => [fault, false]),
  ['crash after', true],
])(
  'a far move is whole or not begun after "%s" at any commit (files: %s)',
  { timeout: 120_000 },
  async ([fault, restoreFiles]) => {
    useMemoryDisk();
    withLimits({ stepRows: 2 });
    let commit = 1;
    while (await play(fault, commit, restoreFiles)) commit++;
    // The plan, and three steps of two entries.
    expect(commit).toBeGreaterThan(4);
  },
);
