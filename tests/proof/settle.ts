import { deepStrictEqual, ok, strictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual as isEqual } from 'node:util';
import type { Agent } from '../../src/contract/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { checkInvariants } from './invariants.ts';
import { User, type World } from './user.ts';

/** Far longer than anything takes that is not stuck. */
const patienceMs = 25_000;

export async function until(what: string, isDone: () => unknown, show: () => unknown = () => '') {
  const deadline = performance.now() + patienceMs;
  for (let pauseMs = 1; !(await isDone()); pauseMs = Math.min(pauseMs * 1.2, 25)) {
    if (performance.now() > deadline) throw new Error(`Never came true: ${what}. ${JSON.stringify(show())}`);
    await sleep(pauseMs);
  }
}

/** With the faults over, a newcomer sees the work through. These are the invariants that take time. */
export async function settle(world: World, users: User[]) {
  for (const user of users) user.return();
  const newcomer = await User.arrive(world);
  try {
    // A call that is still on its way could start work in a Session that the newcomer has found idle.
    await until('Every earlier call is answered', async () => {
      for (const sessionId of world.sessionIds) await finishWork(world, newcomer, sessionId);
      return users.every(({ calls }) => calls.size === 0);
    });
    for (const sessionId of world.sessionIds) {
      await finishWork(world, newcomer, sessionId);
      await finishWorkflows(world, newcomer, sessionId);
      const accepted = await newcomer.submit(sessionId, 'immediate');
      strictEqual(accepted?.state, 'submitted', 'Every Session takes a new Input');
      const { phase, error } = await newcomer.client.runs.await(accepted.runId!);
      strictEqual(phase, 'completed', `Every Session takes a new Input: ${error?.message}`);
    }
    const everyone = [newcomer, ...users];
    await until('Every call is answered', () => everyone.every(({ calls }) => calls.size === 0));
    await until('No Exit stays pending', async () => {
      const exits = await Promise.all(users.map(({ client }) => client.lifecycle.listPendingExits()));
      return exits.flat().every(({ cleanup }) => cleanup.state !== 'pending');
    });
    await until(
      "Clients' views are equal",
      () => users.every(({ views }) => isEqual(views, newcomer.views)),
      () => everyone.map(({ views }) => [...views.values()]),
    );

    const stored = await checkInvariants(world.homeDir, world.evidence);
    for (const [sessionId, { items }] of newcomer.views) {
      const entries = stored.entries
        .filter((it) => it.sessionId === sessionId)
        .sort((a, b) => a.depth - b.depth);
      const show = ({ id, text }) => ({ id, text });
      deepStrictEqual(
        items.map(show),
        entries.slice(-limits.viewItems).map(show),
        'A view shows what is stored',
      );
    }
    const open = [
      ...stored.runs.filter(({ run }) => run.phase === 'running' || run.phase === 'stopping'),
      ...stored.inputs.filter(({ input }) => input.state === 'queued'),
      ...stored.interactions.filter(({ state }) => state === 'pending'),
    ];
    deepStrictEqual(open, [], 'No Run, Input or Interaction is stuck');
    return stored;
  } finally {
    await newcomer.client.disconnect();
  }
}

/** Whatever befell a workflow, a person can carry it through, but for the step whose schema no reply meets. */
async function finishWorkflows(world: World, user: User, sessionId: string) {
  const { workflows } = user.client;
  for (const { runId, state } of (await workflows.list({ sessionId })).workflows) {
    if (state === 'completed') continue;
    const again = await user.resumeWorkflow(sessionId, true, runId);
    ok(again, `Every workflow can be carried on: this one was ${state}. ${user.lastRefusal}`);
    await finishWork(world, user, sessionId);
    const { steps } = await workflows.get(again.runId);
    const left = steps.filter(({ id, state }) => state !== (id === 'typed' ? 'failed' : 'completed'));
    deepStrictEqual(left, [], 'Every workflow can be carried on');
  }
}

/** Does only what a person would: answers, resumes and waits. It stops nothing. */
function finishWork(world: World, user: User, sessionId: string) {
  const view = () => user.views.get(sessionId)!;
  const isIdle = async () => {
    const { queue, interactions, runs, agents, session } = view();
    const paused = agents.find(({ workflow }) => workflow?.state === 'paused')?.workflow;
    if (interactions.length > 0) await user.answer(sessionId);
    else if (runs.at(-1)?.retry) await world.skipWait(runs.at(-1)!.retry!.waitMs);
    else if (queue.some(({ parked }) => parked)) await user.resume(sessionId);
    else if (paused) await user.resumeWorkflow(sessionId, false, paused.runId);
    else if (agents.some(({ status }) => status === 'working')) await skipBackoffs(world, user, agents);
    return session.status === 'idle' && queue.length === 0;
  };
  return until('No Run is stuck', isIdle, () => ({ ...view(), items: undefined }));
}

async function skipBackoffs(world: World, { client }: User, agents: Agent[]) {
  for (const { turn } of agents.filter(({ status }) => status === 'working')) {
    const { retry } = await client.runs.read(turn!.runId);
    if (retry) await world.skipWait(retry.waitMs);
  }
}
