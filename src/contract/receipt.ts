import { z } from 'zod';
import { fileStatus } from './changes.ts';
import { count } from './common.ts';

const receiptFile = z.object({
  /** Relative to the Session's folder, or absolute outside it. */
  path: z.string(),
  status: fileStatus,
  /** Somebody else may have changed it while a call ran. */
  unsure: z.boolean().optional(),
});
export type ReceiptFile = z.infer<typeof receiptFile>;

const receiptCommand = z.object({
  /** With secrets struck. The middle of a long one is cut. */
  command: z.string(),
  /** Where it began, if not in the Session's folder. */
  workdir: z.string().optional(),
  /** `null` where it has none, and `ending` says why. */
  exitCode: z.int().nullable(),
  /** An outside agent runs its own commands, so the Host has only its report of their ends. */
  ending: z
    .enum(['timed_out', 'stopped', 'killed', 'running', 'unknown', 'reported_done', 'reported_failed'])
    .optional(),
  /** Another call changed files after it began. */
  stale: z.boolean(),
  /** No such change was seen, but there may have been one. */
  mayBeStale: z.boolean().optional(),
  /** It was started as a job. */
  background: z.boolean().optional(),
  /** The tests, builds or linters in it. Two commands with the same `check` and `workdir` check the same. */
  check: z.string().optional(),
  /** The Host ran it, as a check that the Run had to pass. */
  required: z.boolean().optional(),
  /** The exit code need not be that of its check, as in `npm test | tail`. */
  masked: z.boolean().optional(),
  /** Set where one of the Run's agents ran it. */
  actorPath: z.string().optional(),
});
export type ReceiptCommand = z.infer<typeof receiptCommand>;

const denial = z.object({
  toolName: z.string(),
  /** The call's item, which is in an agent's Session where there is an `actorPath`. */
  itemId: z.string(),
  /** What it would have acted on. */
  title: z.string(),
  reason: z.string(),
  actorPath: z.string().optional(),
});
export type Denial = z.infer<typeof denial>;

/** What a Run and its agents did, by the Host's own records, as it stood when the Run ended. */
export const receipt = z.object({
  files: z.array(receiptFile),
  /** How many more changed than are listed. */
  moreFiles: count.optional(),
  /** Files may have changed unseen: there was no checkpoint, or a call's end was not seen. */
  filesUnknown: z.boolean().optional(),
  /** In the order that they began. */
  commands: z.array(receiptCommand),
  /** How many earlier ones are left out. */
  moreCommands: count.optional(),
  /** The first calls and connections that the gate, a rule, a hook or a person refused, or that nobody approved. */
  denied: z.array(denial).optional(),
  moreDenied: count.optional(),
});
export type Receipt = z.infer<typeof receipt>;

/** The last run of each check, in the order that they began. */
export function latestChecks(commands: ReceiptCommand[]): ReceiptCommand[] {
  const latest = new Map(commands.map((it) => [JSON.stringify([it.check, it.workdir]), it]));
  const kept = new Set(latest.values());
  return commands.filter((it) => it.check !== undefined && kept.has(it));
}

/** It is known not to have passed. One that was stopped, or whose end is hidden, is only not known to. */
export function isFailure({ exitCode, ending }: ReceiptCommand): boolean {
  return Boolean(exitCode) || ending === 'timed_out' || ending === 'killed' || ending === 'reported_failed';
}
