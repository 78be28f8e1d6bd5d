import { z } from 'zod';
import { agent } from './agent.ts';
import { id, time } from './common.ts';
import { inputSummary } from './input.ts';
import { interaction } from './interaction.ts';
import { item } from './item.ts';
import { job } from './job.ts';
import { link } from './link.ts';
import { runSummary } from './run.ts';
import { session } from './session.ts';
import { settings } from './settings.ts';

/** What the Session is doing, for a status line. */
export const activity = z.object({
  state: z.enum([
    'idle',
    'preparing',
    'requesting',
    'backingOff',
    'awaitingReset',
    'usingTools',
    'checking',
    'askingHooks',
    'compacting',
    'conducting',
    'waiting',
    'stopping',
  ]),
  runId: id.optional(),
  since: time.optional(),
});
export type Activity = z.infer<typeof activity>;

/** What a screen shows of a Session. */
export const view = z.object({
  session,
  settings,
  head: id.nullable(),
  /** The newest items, oldest first. Those still streaming come last. */
  items: z.array(item),
  queue: z.array(inputSummary),
  /** The pending ones. */
  interactions: z.array(interaction),
  /** The newest Runs, oldest first. */
  runs: z.array(runSummary),
  /** The active agents and the newest idle ones, oldest first. */
  agents: z.array(agent),
  /** The ports of its sandboxed jobs, where it has any. */
  links: z.array(link).optional(),
  /** Its running background jobs, with its agents', where it has any. */
  jobs: z.array(job).optional(),
  activity,
});
export type View = z.infer<typeof view>;
