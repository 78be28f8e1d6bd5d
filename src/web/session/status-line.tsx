import { type ReactNode, useEffect, useState } from 'react';
import { localTime, roughDuration } from '../../contract/duration.ts';
import { explain } from '../../contract/explain.ts';
import type { View } from '../../contract/index.ts';
import { counted } from '../../contract/text.ts';
import { visible } from './text/visible.ts';

export function StatusLine({
  view,
  isLive,
  fault,
}: {
  view: View;
  isLive: boolean;
  fault?: string;
}): ReactNode {
  const { state, since, text } = explain(view, localTime);
  const retryAt = view.runs.at(-1)?.retry?.at;
  // An idle Session's agents may be at work, or asking.
  const look = view.session.isPaused ? 'paused' : state === 'idle' ? view.session.status : state;
  const sign = isLive
    ? { idle: '●', paused: '‖', waiting: '◆', backingOff: '↻', awaitingReset: '◷' }[look as string]
    : '⚠';
  return (
    <div className={`status status-${isLive ? look : 'lost'}`}>
      <span className={sign ? 'sign' : 'spinner'} aria-hidden>
        {sign}
      </span>
      <span role="status" aria-label="Activity">
        {visible(isLive ? text : (fault ?? 'Not connected. The work may have gone on.'))}
      </span>
      {isLive && state !== 'idle' && <Clock since={since} until={retryAt} />}
      {isLive && view.jobs && (
        <span className="hint" title={visible(view.jobs.map(({ command }) => command).join('\n'))}>
          {counted(view.jobs.length, 'job')} running (/jobs)
        </span>
      )}
    </div>
  );
}

/** Outside the live region, which would read out every second. */
function Clock({ since, until }: { since: number; until?: number }): ReactNode {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <span role="timer">
      {until ? `in ${roughDuration(until - Date.now())}` : roughDuration(Date.now() - since)}
    </span>
  );
}
