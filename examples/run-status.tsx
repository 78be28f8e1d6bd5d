import { useSelector } from '@xstate/react';
import type { ReactElement } from 'react';
import type { RemoteActor, RunSnapshot } from 'troupe/client';

function labelOf(run: RunSnapshot): string {
  const { retry, result, error } = run.context;
  if (run.matches({ running: 'backingOff' })) return `Trying again soon. ${retry?.reason}`;
  if (run.matches({ running: 'usingTools' })) return 'Using tools…';
  if (run.matches({ running: 'compacting' })) return 'Making room…';
  if (run.matches({ running: 'waiting' })) return 'Waiting for you.';
  if (run.matches('running')) return 'Thinking…';
  if (run.matches('stopping')) return 'Stopping…';
  if (run.matches('completed')) return result?.text || 'Done.';
  if (run.matches('interrupted')) return 'Stopped.';
  return `${run.matches('failed') ? 'Failed' : 'Outcome unknown'}. ${error?.message}`;
}

/** A status line with a Stop button. `run` comes from `await client.actors.run(runId)`. */
export function RunStatus({ run, onStop }: { run: RemoteActor<RunSnapshot>; onStop(): void }): ReactElement {
  const label = useSelector(run, labelOf);
  const canStop = useSelector(run, (snapshot) => snapshot.matches('running'));
  return (
    <p>
      <output>{label}</output>
      {canStop && (
        <button type="button" onClick={onStop}>
          Stop
        </button>
      )}
    </p>
  );
}
