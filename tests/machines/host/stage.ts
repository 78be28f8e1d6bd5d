import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, vi } from 'vitest';
import type { ProductClient } from '../../../src/client/index.ts';
import type { Transition } from '../../../src/contract/index.ts';
import { gate, openHost } from '../../support/host.ts';

export const eventually = <Value>(probe: () => Value) => vi.waitFor(probe, { timeout: 15_000, interval: 4 });

/** Work that takes no notice of a Stop, and ends when the test says how. */
function heldWork(ending: unknown) {
  const held: ((outcome: unknown) => void)[] = [];
  let isOver = false;
  const begun = () => eventually(() => expect(held, 'work in flight').not.toHaveLength(0));
  return {
    hold: (): any => (isOver ? ending : new Promise((resolve) => held.push(resolve))),
    begun,
    async end(outcome = ending) {
      await begun();
      held.shift()!(outcome);
    },
    endAll({ forGood = false } = {}) {
      isOver = forGood;
      for (const end of held.splice(0)) end(ending);
    },
  };
}

export const says = (text: string) => ({ parts: [{ type: 'assistant', text }] });
export const calls = (...tools: object[]) => ({ parts: tools.map((tool) => ({ type: 'tool', ...tool })) });
export const fails = { failure: { kind: 'auth', message: 'Refused.', retryable: false } };
export const holdTool = { name: 'hold', input: {} };
export const lentTool = { name: 'lent', input: {} };
export const askTool = { name: 'ask_user', input: { questions: [{ question: 'Which database?' }] } };

/** A real Host in which nothing moves until it is told to: the model, the tools, the clock and the disk. */
export async function openStage() {
  const [model, tool] = [heldWork(says('Done.')), heldWork('Done.')];
  const disk = { before: undefined as (() => unknown) | undefined };
  const exitLog: Transition[] = [];
  const descriptor = { description: 'Holds.', inputSchema: { type: 'object' } };
  const provider = { send: model.hold, model: 'held', contextWindow: 40_000 };
  const host = await openHost({
    config: { provider: 'held', sandbox: 'off' },
    host: {
      providers: {
        held: provider,
        spare: provider,
        keyless: { ...provider, apiKeyEnv: 'NO_SUCH_KEY' },
        modelless: { send: model.hold },
      },
      tools: [{ name: holdTool.name, ...descriptor, run: tool.hold }],
      log: { info: ({ transition }: any) => transition && exitLog.push(transition), error() {} },
      commitHook: async (commit) => {
        await disk.before?.();
        return commit();
      },
    },
  } as never);
  const { client, sessionId } = host;
  const pauses: { open(): void }[] = [];
  onTestFinished(() => {
    for (const pause of pauses) pause.open();
    for (const work of [model, tool]) work.endAll({ forGood: true });
  });

  return {
    ...host,
    model,
    tool,
    disk,
    exitLog,
    set: (settings: object) => client.sessions.updateSettings(sessionId, settings),
    /** Starts a Run, and waits until its request is in flight. */
    async work(from: ProductClient = client) {
      const { runId } = await host.submit('Work.', {}, from);
      await model.begun();
      return runId!;
    },
    /** Holds every commit until it is opened. `reached` is when the first one waits. */
    pauseDisk() {
      const [pause, reached] = [gate(), gate()];
      pauses.push(pause);
      disk.before = () => {
        reached.open();
        return pause;
      };
      return { open: pause.open, reached };
    },
    /** A client that can ask for an Exit. */
    leaver: () => host.connect({ clientInfo: { instanceId: randomUUID(), instanceSecret: randomUUID() } }),
    /** A client whose Runs are bound to a lease, which lends them a tool. */
    async lender() {
      let revoke!: () => Promise<unknown>;
      let lease: { id: string } | undefined;
      const lender = await host.connect({
        async authorizeExecution(_, { hostTools }) {
          lease ??= await hostTools.register([{ name: lentTool.name, ...descriptor }], { lent: tool.hold });
          revoke = () => hostTools.revoke(lease!.id);
          return { hostTools: { leaseId: lease.id } };
        },
      });
      return Object.assign(lender, { revoke: () => revoke() });
    },
    async loseHost(reader: ProductClient = client) {
      await host.crash();
      for (const work of [model, tool]) work.endAll();
      await host.restart();
      await reader.host.status();
    },
    async timeline(actorId?: string, reader: ProductClient = client) {
      const all: Transition[] = [];
      let cursor: string | undefined;
      do {
        const page = await reader.inspect.timeline({ sessionId, actorId, cursor });
        all.push(...page.transitions);
        cursor = page.nextCursor;
      } while (cursor);
      return all;
    },
  };
}

export type Stage = Awaited<ReturnType<typeof openStage>>;
