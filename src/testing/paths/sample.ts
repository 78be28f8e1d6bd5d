import type { AnyStateMachine, EventFromLogic, InputFrom, SnapshotFrom } from 'xstate';

/** One of the machine's events, or one of XState's own: the start, a timer or the end of a promise. */
export type SampleEvent<Machine extends AnyStateMachine> =
  EventFromLogic<Machine> | { type: `xstate.${string}`; output?: unknown; error?: unknown };

/** What paths are made of. */
export interface Samples<Machine extends AnyStateMachine> {
  /** The machine's inputs, by name. */
  starts: Record<string, InputFrom<Machine>>;
  /** What may happen next. Timers are added, and what the snapshot does not take is left out. */
  events(snapshot: SnapshotFrom<Machine>): SampleEvent<Machine>[];
  /** The bounds. A counter that can grow for ever needs one, or the search never ends. */
  allows?(snapshot: SnapshotFrom<Machine>, event: SampleEvent<Machine>): boolean;
}

export const sessionId = 'session-1';
export const runId = 'run-1';
export const at = Date.UTC(2030, 0, 1);
