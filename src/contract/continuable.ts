import type { Item } from './item.ts';
import { hasEnded, type RunSummary } from './run.ts';
import type { View } from './view.ts';

type Seen = Pick<View, 'session' | 'runs' | 'items'>;

/** Why `runs.continue` would refuse that Run of the Session, with the way out; or nothing, if it would not. */
export function whyNotContinue(
  { session, runs, items }: Seen,
  runId: string | undefined,
): string | undefined {
  const run = runs.at(-1);
  if (session.agentOf) return "An agent's turn can't be continued. Follow up on the agent instead.";
  if (!run) return 'This Session has no turn to continue.';
  if (run.runId !== runId) return "Only a Session's latest turn can be continued.";
  if (!hasEnded(run)) return 'The latest turn is still active. Wait for it, or stop it.';
  if (run.phase === 'completed') return 'The latest turn has completed, so there is nothing to continue.';
  if (run.kind !== 'inputs') {
    return `The latest turn was a ${run.kind === 'tool' ? 'tool call' : run.kind} that you started. Start it again.`;
  }
  if (run.error?.kind === 'hook' && run.iterations === 0)
    return 'A hook ended the latest turn before it began. Send a new message.';
  const isOnBranch = items.some((item) => item.runId === runId);
  return isOnBranch ? undefined : 'The latest turn is no longer on the active branch. Send a new message.';
}

/** Whether a Run has ended, and these items reach that end. After a fork or a rewind into it, they don't. */
export function endsAmong(items: Item[], run: RunSummary): boolean {
  if (!hasEnded(run)) return false;
  if (run.headAtEnd) return items.some(({ id }) => id === run.headAtEnd);
  // Release 0.1.0 did not record it, but an error was always a Run's last entry.
  return !run.error || items.some(({ type, runId }) => type === 'error' && runId === run.runId);
}

/** The latest Run, if it ended on the active branch. */
export function lastEnd({ runs, items }: Pick<View, 'runs' | 'items'>): RunSummary | undefined {
  const run = runs.at(-1);
  return run && endsAmong(items, run) ? run : undefined;
}

/** The Run on which a screen offers Continue. */
export function continuableRun(view: Seen): RunSummary | undefined {
  const run = lastEnd(view);
  return whyNotContinue(view, run?.runId) ? undefined : run;
}
