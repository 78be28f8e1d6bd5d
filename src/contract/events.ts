import { z } from 'zod';
import { agent } from './agent.ts';
import { count, id, time } from './common.ts';
import { inputSummary } from './input.ts';
import { interaction } from './interaction.ts';
import { item } from './item.ts';
import { job } from './job.ts';
import { link } from './link.ts';
import { runSummary } from './run.ts';
import { session } from './session.ts';
import { settings } from './settings.ts';

function event<const Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), seq: count, id, at: time, ...shape });
}

/** Stored before it is sent. Where it concerns an entry, `id` is the entry's. */
export const durableEvent = z.discriminatedUnion('type', [
  event('entry_added', {
    parentId: id.nullable(),
    item,
    /** The item's text was sent as deltas, so the wire leaves it empty here. */
    streamed: z.boolean().optional(),
  }),
  event('entry_changed', { item }),
  /** A rewind, or a change of branch. `items` are the view's new ones; a replay leaves them out. */
  event('head_moved', { head: id.nullable(), items: z.array(item).optional() }),
  event('session_changed', { session }),
  event('settings_changed', { settings }),
  event('input_changed', { input: inputSummary }),
  event('run_changed', { run: runSummary }),
  event('interaction_changed', { interaction }),
  event('agent_changed', { agent }),
]);
export type DurableEvent = z.infer<typeof durableEvent>;

/** Never stored. `id` is that of the entry it concerns, or will become. */
const transientEvent = z.discriminatedUnion('type', [
  event('message_start', { itemType: z.enum(['assistant', 'thinking']), runId: id }),
  event('message_delta', { text: z.string() }),
  /** The attempt that streamed it failed, and another takes its place. */
  event('message_discarded', {}),
  /** The end of a tool's output so far. */
  event('tool_progress', { text: z.string() }),
  event('links_changed', { links: z.array(link) }),
  event('jobs_changed', { jobs: z.array(job) }),
]);
export type TransientEvent = z.infer<typeof transientEvent>;

/** A Session numbers all its events, of both kinds, with one `seq`. */
export const sessionEvent = z.union([durableEvent, transientEvent]);
export type SessionEvent = DurableEvent | TransientEvent;

const transientTypes = new Set<string>(transientEvent.options.map((option) => option.shape.type.value));

export function isDurable(event: SessionEvent): event is DurableEvent {
  return !transientTypes.has(event.type);
}

/** How far a client has read. */
export const anchor = z.object({
  /** Opaque. It changes whenever the Session is loaded, since a transient event's number may then recur. */
  epoch: z.string(),
  streamSeq: count,
  persistentSeq: count,
});
export type Anchor = z.infer<typeof anchor>;
