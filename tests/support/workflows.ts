import { randomUUID } from 'node:crypto';
import type { Params, WorkflowDefinition } from '../../src/contract/index.ts';
import type { Reply, TestHostOptions } from '../../src/testing/index.ts';
import { openTroupe } from './agents.ts';

export const step = (id: string, more = {}) => ({ id, prompt: `Do ${id}.`, ...more });

/** A test Host whose model has a list of replies for each step of a workflow named `w`. */
export async function openWorkflows(scripts: Record<string, Reply[]>, options: TestHostOptions = {}) {
  const byPath = Object.entries(scripts).map(([id, replies]) => [
    id.startsWith('/') ? id : `/root/w/${id}`,
    replies,
  ]);
  const host = await openTroupe(Object.fromEntries(byPath), options);
  const { client, sessionId } = host;
  const begin = async (params: Partial<Params<'workflows.start'>>, from = client) =>
    (await from.workflows.start({ sessionId, requestId: randomUUID(), ...params })).runId;
  return {
    ...host,
    begin,
    start: (steps: WorkflowDefinition['steps'], more = {}, from = client) =>
      begin({ definition: { name: 'w', steps, ...more } }, from),
    /** Each step's state, by id. */
    states: async (runId: string) =>
      Object.fromEntries((await client.workflows.get(runId)).steps.map(({ id, state }) => [id, state])),
  };
}
