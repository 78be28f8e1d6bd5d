import type { ReactNode } from 'react';

const signs: Record<string, string> = {
  completed: '✓',
  failed: '✕',
  rejected: '✕',
  interrupted: '■',
  unknown: '?',
  skipped: '⊘',
  waiting: '◆',
  asking: '◆',
  paused: '‖',
};

/** An agent's, a workflow's or a step's state, with the signs that a Run's end has. */
export function State({ state }: { state: string }): ReactNode {
  const isMoving = state === 'running' || state === 'stopping';
  return (
    <span className="work-state" data-state={state}>
      <span className={isMoving ? 'spinner' : 'sign'} aria-hidden>
        {isMoving || (signs[state] ?? '○')}
      </span>
      {state}
    </span>
  );
}
