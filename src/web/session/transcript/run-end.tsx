import type { ReactNode } from 'react';
import { roughDuration } from '../../../contract/duration.ts';
import type { RunPhase, RunSummary } from '../../../contract/index.ts';
import { usePane } from '../pane.ts';
import { ContinueButton, RetryButton } from './actions.tsx';
import { hasMoves } from './moves.ts';
import { RunFault } from './run-fault.tsx';

const ends: Partial<Record<RunPhase, { sign: string; title: string; advice?: string }>> = {
  completed: { sign: '✓', title: 'Completed' },
  failed: { sign: '✕', title: 'Failed' },
  interrupted: { sign: '■', title: 'Interrupted', advice: 'It was stopped, and its work has ended.' },
  unknown: {
    sign: '?',
    title: 'Outcome unknown',
    advice: 'Look at the Changes before you go on.',
  },
};

/** Each end has its own sign, words and frame, so that none is told by colour alone. */
export function RunEnd({ run, canContinue }: { run: RunSummary; canContinue: boolean }): ReactNode {
  const pane = usePane();
  const end = ends[run.phase];
  if (!end) return null;
  const asked =
    run.phase === 'failed' &&
    pane.branch
      .getSnapshot()
      .items.findLast((it) => it.type === 'user' && it.runId === run.runId && hasMoves(pane, it));
  return (
    <div className={`run-end run-${run.phase}`}>
      <span className="sign" aria-hidden>
        {end.sign}
      </span>
      <div>
        {/* A command's Run completes even where the command fails, which its card tells. */}
        <b>{run.kind === 'tool' && run.phase === 'completed' ? 'Ended' : end.title}</b>
        {run.phase === 'completed' && ` in ${roughDuration(Math.max(1000, run.since - run.startedAt))}`}
        {run.error && <RunFault error={run.error} />}
        {end.advice && <p>{end.advice}</p>}
      </div>
      {canContinue && <ContinueButton runId={run.runId} />}
      {asked && <RetryButton item={asked} />}
    </div>
  );
}
