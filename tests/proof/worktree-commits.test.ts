// A worktree's life from its making to its deleting, with a fault at each of its commits in turn.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, write } from '../checkpoints/project.ts';
import { checkout } from '../support/worktrees.ts';
import { keepCommitsApart } from './each-commit.ts';
import { type CommitFault, Embedded, useMemoryDisk } from './embedded.ts';
import { readStored } from './stored.ts';

keepCommitsApart();

const sessionId = 'tree';
// Harmless to repeat, and it leaves a loose file for the merge to commit.
const commitAll =
  'git add edited; git -c user.name=M -c user.email=m@example.invalid commit -qm work; echo loose > loose';

/** Plays the whole life with a fault at that commit of each step, which is then repeated. Names the steps struck. */
async function play(fault: CommitFault, commit: number, byTools: boolean) {
  const world = await Embedded.start([]);
  const { workDir, projectId } = world.host;
  const main = checkout(workDir);
  const faults = () => world.tally.crashes + world.tally.failedCommits;
  const soon = { interval: 2, timeout: 20_000 };
  try {
    main.put('edited', 'old');
    main.put('mine', 'old');
    main.init();
    main.put('mine', 'not committed');
    let client = await world.host.connect();
    let own: ReturnType<typeof checkout>;
    const listed = async () => (await client.sessions.list()).sessions.find(({ id }) => id === sessionId);
    const folders = () => readdirSync(join(world.homeDir, 'worktrees')).filter((it) => it !== '.unfinished');
    let calls = 0;
    const use = async (call: { name: string; input: object }) =>
      client.runs.await((await client.runs.startTool({ sessionId, inputId: `${calls++}`, ...call })).runId);

    const steps = {
      async create() {
        const settings = { permissionMode: 'full-access' } as const;
        const { worktree } = await client.sessions.create({ projectId, sessionId, settings, worktree: true });
        own = checkout(worktree.root);
      },
      edit: async () => (byTools ? use(write('edited', 'new')) : own.put('edited', 'new')),
      commit: async () => (byTools ? use(bash(commitAll)) : [own.commit(), own.put('loose', 'loose\n')]),
      merge: () => client.sessions.mergeWorktree(sessionId),
      delete: async () => (await listed()) && client.sessions.delete(sessionId),
    };
    /** What must hold after a fault in each step, before anything is repeated. */
    const survives = {
      // No folder or branch that no Session names.
      create: async () => (await listed()) || expect([folders(), main.git('branch')]).toEqual([[], '* main']),
      edit: () => expect(['old', 'new']).toContain(own.read('edited')),
      commit: () => expect(own.read('edited')).toBe('new'),
      async merge() {
        await expect(client.sessions.readWorktree(sessionId)).resolves.not.toHaveProperty('problem');
        expect([own.read('edited'), own.read('loose')]).toEqual(['new', 'loose\n']);
        expect(['old', 'new']).toContain(main.read('edited'));
      },
      delete: async () => (await listed()) || expect(folders()).toEqual([]),
    };

    const struck: string[] = [];
    for (const [name, step] of Object.entries(steps)) {
      const before = faults();
      world.arm(fault, commit);
      let isOver = false;
      const doing = step().finally(() => (isOver = true));
      doing.catch(() => {});
      await expect.poll(() => isOver || faults() > before, soon).toBe(true);
      await world.disarm();
      if (faults() === before) {
        await doing;
        continue;
      }
      struck.push(name);
      await client.disconnect();
      await world.calm();
      client = await world.host.connect();
      await expect.poll(async () => (await listed())?.status ?? 'idle', soon).toBe('idle');
      await survives[name]();
      await step();
    }

    expect(['edited', 'loose', 'mine'].map(main.read)).toEqual(['new', 'loose\n', 'not committed']);
    // Each piece of work is there once, and nothing of the worktree is left.
    expect([main.git('status', '--short'), main.git('rev-list', '--count', 'main')]).toEqual([
      ' M mine',
      '3',
    ]);
    expect([await listed(), folders(), main.git('branch')]).toEqual([undefined, [], '* main']);
    expect(main.git('worktree', 'list')).not.toContain('\n');
    expect([(await readStored(world.homeDir)).damage, world.evidence.faults]).toEqual([[], []]);
    return struck;
  } catch (error) {
    throw new Error(`With "${fault}" at commit ${commit}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}

// A tool call's commits are most of all, and `undo-commits.test.ts` gives them every fault. Here they get one.
test.for<[string, CommitFault, boolean]>([
  ['the Host is lost just before', 'crash before', true],
  ['the Host is lost just after', 'crash after', false],
  ['the disk fails at', 'fail', false],
])('no work in a worktree is lost when %s any commit', { timeout: 240_000 }, async ([, fault, byTools]) => {
  useMemoryDisk();
  const struck: string[] = [];
  for (let commit = 1, more = true; more; commit++) {
    const steps = await play(fault, commit, byTools);
    struck.push(...steps);
    more = steps.length > 0;
  }
  const least = ['create', 'merge', 'delete', ...(byTools ? ['edit', 'commit'] : [])];
  expect(struck).toEqual(expect.arrayContaining(least));
  expect(struck.length).toBeGreaterThan(byTools ? 14 : 4);
});
