import { z } from 'zod';
import { id, paging, time } from '../common.ts';
import { runPhase } from '../run.ts';
import { requestRecord, statistics, tokenUse, toolRecord } from '../statistics.ts';
import { activity } from '../view.ts';
import { ofRun, read } from './declare.ts';
import { ofSession } from './sessions.ts';

/** One step of one actor. States are dotted paths; `from` is empty at the actor's start. */
export const transition = z.object({
  machine: z.string(),
  actorId: id,
  event: z.string(),
  from: z.string(),
  to: z.string(),
  at: time,
  /** At the actor's start: what it is about, in a line. */
  label: z.string().optional(),
  /** At the actor's start: the actor that it works for, unless that is the Session. */
  parentId: id.optional(),
});
export type Transition = z.infer<typeof transition>;

const tracedActor = transition.pick({ machine: true, actorId: true, label: true, parentId: true });
export type TracedActor = z.infer<typeof tracedActor>;

const hostActor = tracedActor.extend({ state: z.string() });
export type HostActor = z.infer<typeof hostActor>;

const listedRun = z.object({
  runId: id,
  label: z.string(),
  phase: runPhase,
  startedAt: time,
  endedAt: time.optional(),
});
export type ListedRun = z.infer<typeof listedRun>;

const nextCursor = z.string().optional();
const pageOfSession = { args: ['sessionId'], params: { sessionId: id, ...paging } } as const;

export const inspectionMethods = {
  'inspect.timeline': read({
    doc: "The transitions of a Session's actors, oldest first.",
    params: { sessionId: id, actorId: id.optional(), ...paging },
    result: z.object({ transitions: z.array(transition), nextCursor }),
  }),
  'inspect.runs': read({
    doc: "A Session's Runs, newest first.",
    ...pageOfSession,
    result: z.object({ runs: z.array(listedRun), nextCursor }),
  }),
  'inspect.trace': read({
    doc: "One Run's part of the timeline, which lasts until the next Run begins, and the actors in it. The last page's `cursor` later gives what has happened since.",
    args: ['runId'],
    params: { runId: id, ...paging },
    result: z.object({
      transitions: z.array(transition),
      actors: z.array(tracedActor),
      cursor: z.string(),
      more: z.boolean(),
    }),
  }),
  'inspect.explain': read({
    doc: 'What a Session is waiting for, and since when.',
    lock: 'session',
    ...ofSession,
    result: activity.extend({ since: time, text: z.string() }),
  }),
  'inspect.hostActors': read({
    doc: "The states of the actors that serve a Session and are in no timeline: the Host, the Session's load, its sandbox, its processes, and the latest calls of an outside agent's turn. It loads nothing.",
    ...ofSession,
    result: z.object({ actors: z.array(hostActor) }),
  }),
  'statistics.read': read({
    doc: "A Session's usage and context pressure.",
    ...ofSession,
    result: statistics,
  }),
  'statistics.readTokens': read({
    doc: "Where a Session's tokens went: by tool, result, file, MCP server and agent, and when the cache missed and why.",
    lock: 'session',
    ...ofSession,
    result: tokenUse,
  }),
  'statistics.readRun': read({
    doc: 'The usage and cost of one Run so far, with those of the agents that work for it.',
    ...ofRun,
    result: statistics.pick({ usage: true, cost: true }),
  }),
  'statistics.readRequests': read({
    doc: 'Each attempt on the wire, oldest first.',
    ...pageOfSession,
    result: z.object({ records: z.array(requestRecord), nextCursor }),
  }),
  'statistics.readTools': read({
    doc: 'Each tool call, oldest first.',
    ...pageOfSession,
    result: z.object({ records: z.array(toolRecord), nextCursor }),
  }),
};
