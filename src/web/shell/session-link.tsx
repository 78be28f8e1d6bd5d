import { type ReactNode, useEffect, useState } from 'react';
import type { Session } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { useDevice } from './device-context.tsx';
import { titleOf } from './lists.ts';
import { hrefOf, useRoute } from './route.ts';

const minuteMs = 60_000;

export function SessionLink({ session, place }: { session: Session; place?: string }): ReactNode {
  const route = useRoute();
  const { id: device } = useDevice();
  return (
    <a
      className="session-link"
      href={hrefOf({ device, session: session.id, inspector: route.inspector })}
      title={session.title}
      aria-current={route.session === session.id ? 'page' : undefined}
    >
      <span className="shell-clip">{titleOf(session)}</span>
      {session.worktree && (
        <span className="muted session-branch" title={session.worktree.branch}>
          <Icon name="branch" />
        </span>
      )}
      {place && <small className="shell-clip">{visible(place)}</small>}
      {session.status === 'idle' ? <Age at={session.updatedAt} /> : <StatusMark {...session} />}
    </a>
  );
}

/** The two differ in shape and in words, and not only in colour. */
export function StatusMark({ status, isPaused }: Pick<Session, 'status' | 'isPaused'>): ReactNode {
  if (status === 'idle') return null;
  if (isPaused) return <small className="muted">Paused</small>;
  if (status === 'waiting') return <span className="mark-waiting">Needs you</span>;
  return <span className="mark-working" role="img" aria-label="Working" title="Working" />;
}

export function Age({ at }: { at: number }): ReactNode {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), minuteMs);
    return () => clearInterval(timer);
  }, []);
  const date = new Date(at);
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {ageOf(Math.floor((now - at) / minuteMs))}
    </time>
  );
}

function ageOf(minutes: number): string {
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes}m`;
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}
