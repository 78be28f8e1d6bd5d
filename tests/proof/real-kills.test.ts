import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { profileTransport } from '../../src/client/profile-transport.ts';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { profilePaths } from '../../src/transport/profile.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { gate } from '../support/host.ts';
import { type MockReply, startMockModel, textOf } from '../support/mock-model.ts';
import { startDaemon } from './daemon.ts';
import { Evidence, marksIn } from './evidence.ts';
import { faults, timeoutMs } from './host-faults.ts';
import { checkInvariants } from './invariants.ts';
import { agentStep, direct, perform, proofSize, Tally, userCount, userStep, weighted } from './schedule.ts';
import { settle } from './settle.ts';
import { readStored } from './stored.ts';
import { User, type World } from './user.ts';

const built = useBuild();

const step = fc.oneof({ arbitrary: userStep, weight: 7 }, { arbitrary: agentStep, weight: 3 });
const round = fc.record({
  killAfterMs: fc.integer({ min: 20, max: 900 }),
  /** How far into that time the round's other fault strikes. */
  faultAt: fc.double({ min: 0, max: 0.9, noNaN: true }),
  steps: fc.array(fc.tuple(step, fc.nat(20)), { minLength: 100, maxLength: 100 }),
  replies: fc.array(
    weighted({ text: 2, stall: 1, outage: 1, cut: 1, command: 5, long: 2, job: 2, agent: 2 }),
    {
      minLength: 60,
      maxLength: 60,
    },
  ),
});
type Round = typeof round extends fc.Arbitrary<infer Value> ? Value : never;

/** Each command adds its mark to a file. A lasting one notes its processes, unless the kill is over. */
function replyOf(kind: Round['replies'][number], evidence: Evidence): MockReply {
  const effect = `echo ${evidence.mark('effect')} >> effects`;
  const lasting = `${effect}; [ -e calm ] || { sleep 60 & echo $$ $! >> pids; wait; }`;
  const bash = (...inputs: object[]) => ({ tools: inputs.map((input) => ({ name: 'bash', input })) });
  return {
    text: {},
    stall: { hold: sleep(700) },
    outage: { status: 503, headers: { 'retry-after': '0' } },
    cut: { cut: true },
    command: bash(
      { command: effect, timeoutMs },
      { command: `echo ${evidence.mark('effect')} >> effects; sleep 0.05`, timeoutMs },
    ),
    long: bash({ command: lasting }),
    job: bash({ command: lasting, background: true }),
    agent: { tools: [{ name: 'agent_spawn', input: { taskName: 'own', objective: 'Help.' } }] },
  }[kind];
}

/** One profile, killed again and again. Each round has new Sessions, and the invariants cover them all. */
async function killRepeatedly(seeds: number[], tally: Tally) {
  let replies: Round['replies'] = [];
  /** An agent asks under its Session's model, and is stored before it does. */
  async function contextOf(rootId: string, actorPath: string) {
    const { agents } = await readStored(homeDir);
    const row = agents.find((it) => it.sessionId === rootId && it.agent.actorPath === actorPath);
    if (!row) evidence.faults.push(`${actorPath} asked before it was stored`);
    return row?.agent.sessionId ?? rootId;
  }
  const model = await startMockModel(({ model: rootId, messages }) => {
    const said = messages.filter(({ role }) => role === 'user').flatMap((it) => marksIn(textOf(it), 'input'));
    const actorPath = /You are the agent (\S+),/.exec(textOf(messages[0]))?.[1];
    const asker = actorPath ? contextOf(rootId, actorPath) : Promise.resolve(rootId);
    const noted = asker.then((sessionId) => evidence.requests.push({ sessionId, inputIds: said }));
    const reply = { text: evidence.mark('reply'), ...replyOf(replies.shift() ?? 'text', evidence) };
    const finish = ([sessionId]: [string, ...unknown[]]) =>
      reply.status ?? reply.cut ?? evidence.replies.push({ sessionId, text: reply.text });
    return { ...reply, hold: Promise.all([asker, noted, reply.hold]).then(finish) };
  });
  onTestFinished(() => model.close());
  const local = { protocol: 'openai-chat', baseUrl: model.url };
  // With no sandbox, which would end the commands by itself and leave no orphans to find.
  const cli = createCli(built, {
    provider: 'local',
    providers: { local },
    sandbox: 'off',
    timeouts: { idleMs: timeoutMs },
  });
  const { homeDir, workDir } = cli;
  cli.write('effects', '');
  const evidence = new Evidence(() => cli.read('effects'));
  evidence.faults = model.faults;
  const paths = profilePaths({ homeDir, profile: 'default' });
  const socket = profileTransport(paths);
  let daemon = await startDaemon(cli, built);

  async function play({ killAfterMs, faultAt, steps, ...plan }: Round, seed: number) {
    const fault = faults[seed % faults.length]!;
    let down: ReturnType<typeof gate> | undefined;
    const world: World = {
      homeDir,
      evidence,
      sessionIds: [`free-${seed}`, `asking-${seed}`],
      transport: { open: (receiver) => Promise.resolve(down).then(() => socket.open(receiver)) },
      executing: () => [],
      skipWait: async () => {},
    };
    const owner = await connectClient({ transport: socket });
    const { projectId } = await owner.projects.register(workDir);
    for (const [index, sessionId] of world.sessionIds.entries()) {
      // The model's name tells the mock which Session is asking.
      const settings = { model: sessionId, permissionMode: index ? 'ask' : 'full-access' } as const;
      await owner.sessions.create({ projectId, sessionId, settings });
    }
    await owner.disconnect();
    const users = await Promise.all(Array.from({ length: userCount }, () => User.arrive(world)));
    try {
      cli.write('pids', '');
      rmSync(join(workDir, 'calm'), { force: true });
      replies = [...plan.replies];
      await Promise.all(world.sessionIds.map((sessionId, index) => users[index].submit(sessionId)));
      await users[2].startWorkflow(world.sessionIds[seed % 2]);
      const left = [...steps];
      const workFor = async (ms: number) => {
        for (const until = performance.now() + ms; left.length > 0 && performance.now() < until; ) {
          const [step, pauseMs] = left.shift()!;
          if ('directs' in step) direct(step, users, world.sessionIds);
          else perform(step, users, world.sessionIds);
          await sleep(pauseMs);
        }
      };
      await workFor(killAfterMs * faultAt);
      await fault.strike({ cli, built, paths, daemon, workFor, seed });
      tally.add(fault.name);
      await workFor(killAfterMs * (1 - faultAt));
      down = gate();
      daemon.child.kill('SIGKILL');
      expect((await daemon.done).code).toBe(fault.exitCode ?? 'SIGKILL');
      cli.write('calm', '');
      replies = [];

      const alive = () => (cli.read('pids').match(/\d+/g) ?? []).filter((pid) => startTimeOf(Number(pid)));
      tally.add('orphans left by a kill', alive().length);
      const remains = await checkInvariants(homeDir, evidence);
      tally.add(
        'kills in mid-Run',
        Number(remains.runs.some(({ run }) => ['running', 'stopping'].includes(run.phase))),
      );
      daemon = await startDaemon(cli, built);
      expect(alive(), 'Orphans are ended').toEqual([]);
      await checkInvariants(homeDir, evidence, remains);
      down.open();
      const stored = await settle(world, users);
      if (fault.isPause) {
        const late = [...stored.requests, ...stored.entries].filter(
          (it) => world.sessionIds.includes(it.sessionId) && /timed out|"timeout"/i.test(JSON.stringify(it)),
        );
        expect(late, 'A pause times nothing out').toEqual([]);
      }
      return stored;
    } finally {
      await Promise.all(users.map(({ client }) => client.disconnect()));
    }
  }

  for (const seed of seeds) {
    const stored = await play(fc.sample(round, { seed, numRuns: 1, unbiased: true })[0], seed).catch(
      (cause) => {
        const replay = `PROOF_SEED=${seed} PROOF_KILLS=1 npx vitest run real-kills`;
        throw new Error(`Replay: ${replay}\n${cause.message}`, { cause });
      },
    );
    tally.add('kills');
    if (seed === seeds.at(-1)) tally.addStored(stored);
  }
  daemon.child.kill('SIGTERM');
  expect((await daemon.done).code).toBe(0);
}

const { seed: firstSeed, count, isSoak } = proofSize('PROOF_KILLS', 4, 200);
/** The check reads the whole store, so a profile is not used for ever. */
const killsPerProfile = 10;

test(`${count} kills of a daemon under load break no invariant`, {
  timeout: isSoak ? 0 : 180_000,
}, async () => {
  const tally = new Tally();
  const seeds = Array.from({ length: count }, (_, index) => firstSeed + index);
  while (seeds.length > 0) {
    await killRepeatedly(seeds.splice(0, killsPerProfile), tally);
    if (isSoak) process.stdout.write(`Kill ${tally.counts.kills} of ${count}\n`);
  }
  if (isSoak) process.stdout.write(`${count} kills from seed ${firstSeed}\n${tally}\n`);
  expect(tally.counts.kills).toBe(count);
  expect(tally.counts['workflow steps completed']).toBeGreaterThan(0);
});
