import { randomUUID } from 'node:crypto';
import type { ModelRequest, Reply, TestHostOptions } from '../../src/testing/index.ts';
import { openHost } from './host.ts';

/** Whose request it is: an agent's path, or `/root`. */
const askerOf = ({ system }: ModelRequest) => /You are the agent (\S+),/.exec(system)?.[1] ?? '/root';

/** A test Host whose model has a list of replies for each actor path, since agents ask in no fixed order. */
export async function openTroupe(scripts: Record<string, Reply[]>, options: TestHostOptions = {}) {
  const host = await openHost({ ...options, script: (request) => scripts[askerOf(request)]?.shift() });
  const { client, sessionId, model } = host;
  const requestsOf = (path: string) => model.requests.filter((request) => askerOf(request) === path);
  return {
    ...host,
    requestsOf,
    /** Waits for an actor's request of that number, from 1. */
    async asked(path: string, number = 1) {
      while (requestsOf(path).length < number) await model.request(model.requests.length + 1);
      return requestsOf(path)[number - 1];
    },
    spawn: (taskName: string, from = client) =>
      from.agents.spawn(sessionId, { requestId: randomUUID(), taskName, objective: `Do ${taskName}.` }),
    /** The phase of each agent's latest turn, by path. */
    phases: async () =>
      Object.fromEntries(
        (await client.agents.tree(sessionId)).agents.map((it) => [it.actorPath, it.turn?.phase]),
      ),
  };
}
