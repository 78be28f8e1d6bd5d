import { isDeepStrictEqual as isEqual } from 'node:util';
import { hasEnded } from '../../src/contract/run.ts';
import type { Invariant } from './facts.ts';
import { runOf } from './stored.ts';

/** These hold at every moment, as the others do. */
export const ofAgents: Record<string, Invariant> = {
  *'The tree agrees with its agents'({ stored }) {
    for (const { agent } of stored.agents) {
      const { actorPath, sessionId, status, turn } = agent;
      const context = stored.sessions.find(({ session }) => session.id === sessionId)?.session;
      if (context?.status !== status) yield `${actorPath} is ${status}, and its context ${context?.status}`;
      const phase = runOf(stored, turn?.runId)?.phase;
      if (!turn || turn.phase !== phase) yield `${actorPath} is ${turn?.phase}, and its Run ${phase}`;
    }
    for (const { session } of stored.sessions)
      if (session.agentOf && !stored.agents.some(({ agent }) => agent.sessionId === session.id))
        yield `${session.agentOf.actorPath} is in no tree`;
  },

  *"An agent's work is counted once in its Session"({ stored }) {
    const own = [...stored.requests, ...stored.tool_calls];
    for (const { session } of stored.sessions) {
      for (const { seq, record } of own.filter((it) => session.agentOf && it.sessionId === session.id)) {
        const copy = stored.copies.find(
          (it) => it.sessionId === session.agentOf!.sessionId && it.seq === seq,
        );
        if (!isEqual(copy?.record, record))
          yield `record ${seq} is ${record.state}, and counted as ${copy?.record.state}`;
      }
    }
  },

  *'No acknowledged turn is lost'({ left, stored }) {
    for (const runId of left.turnIds) if (!runOf(stored, runId)) yield `${runId} is gone`;
  },

  *'A workflow agrees with its Run and its steps'({ stored }) {
    for (const { workflow } of stored.workflows) {
      const run = runOf(stored, workflow.runId)!;
      if (workflow.state.replace('paused', 'running') !== run.phase)
        yield `it is ${workflow.state}, and its Run ${run.phase}`;
      for (const { id, state, turn } of workflow.steps) {
        const phase = runOf(stored, turn?.runId)?.phase;
        // Steps are loaded first, so their workflow may have yet to hear of an end.
        const mayDiffer = state === 'running' || (state === 'failed' && id === 'typed');
        if ((state === 'completed') !== (phase === 'completed') && !mayDiffer)
          yield `${id} is ${state}, and its turn ${phase}`;
        if (!hasEnded(run)) continue;
        // A recovery that ends a workflow stops its steps in the same commit, and calls one that is at work unknown.
        const isCutOff = phase === 'stopping' && state === 'unknown';
        if (phase && !hasEnded({ phase }) && !isCutOff) yield `${id} is ${phase} after its workflow`;
        if ((state === 'unknown' || phase === 'unknown') && run.phase !== 'unknown')
          yield `${id} is unknown, and its workflow ${run.phase}`;
        if (run.phase === 'completed' && state !== 'completed') yield `it completed, and ${id} is ${state}`;
      }
    }
    const ended = stored.runs.filter(({ run }) => run.kind === 'workflow' && hasEnded(run));
    const told = stored.entries.filter(
      ({ type, text }) => type === 'notice' && text.startsWith('The workflow'),
    );
    if (told.length !== ended.length)
      yield `${ended.length} have ended, and people were told of ${told.length}`;
  },

  *'A step starts only when it may'({ stored }) {
    for (const { workflow } of stored.workflows) {
      const { definition, steps, agent } = workflow;
      for (const [index, { id, needs = [], approval }] of definition.steps.entries()) {
        if (!steps[index].turn) continue;
        if (steps.some((it) => needs.includes(it.id) && it.state !== 'completed'))
          yield `${id} began too soon`;
        const isAllowed = stored.interactions.some(
          (it) => it.sessionId === agent.sessionId && it.state === 'answered' && it.options.input.step === id,
        );
        if (approval && !isAllowed) yield `${id} was not allowed`;
      }
    }
  },

  *'No step runs again, unless it did not complete and a person asked'({ stored, happened }) {
    const all = stored.workflows.map(({ workflow }) => workflow);
    for (const { runId, steps, resumedAs } of all) {
      const next = all.find((it) => it.runId === resumedAs);
      for (const [index, step] of next ? steps.entries() : []) {
        if (step.state === 'completed' && !isEqual(next!.steps[index], step))
          yield `${step.id} had completed`;
        if (step.state === 'unknown' && !happened.rerunIds.includes(runId)) yield `${step.id} was unknown`;
      }
    }
    const known = all.flatMap(({ agent, steps }) => [
      agent.sessionId,
      ...steps.map(({ turn }) => turn?.sessionId),
    ]);
    for (const { agent } of stored.agents)
      if (agent.spawnedBy === 'host' && !known.includes(agent.sessionId))
        yield `${agent.actorPath} is no step's`;
  },
};
