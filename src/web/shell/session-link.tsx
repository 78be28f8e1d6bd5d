import { type ReactNode, useEffect, useRef, useState } from 'react';
import type { Session } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { useDevice } from './device-context.tsx';
import { titleOf } from './lists.ts';
import { hrefOf, useRoute } from './route.ts';

const minuteMs = 60_000;

interface SessionLinkProps {
  session: Session;
  /** Its list. Where another there would look the same, each says when it was begun. */
  among: Session[];
  place?: string;
}

export function SessionLink({ session, among, place }: SessionLinkProps): ReactNode {
  const route = useRoute();
  const { id: device, unseenIds } = useDevice();
  const isOpen = route.session === session.id;
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (isOpen) link.current?.scrollIntoView({ block: 'nearest' });
  }, [isOpen]);
  const lookOf = (it: Session): string => `${it.projectId} ${!it.forkedFrom} ${it.title}`;
  const hasTwin = among.some((it) => it.id !== session.id && lookOf(it) === lookOf(session));
  return (
    <a
      ref={link}
      className="session-link"
      href={hrefOf({ device, session: session.id, inspector: route.inspector })}
      title={session.title}
      aria-current={isOpen ? 'page' : undefined}
    >
      <span className="shell-clip">{titleOf(session)}</span>
      {session.forkedFrom && <small>fork</small>}
      {session.worktree && (
        <span className="muted session-branch" title={session.worktree.branch}>
          <Icon name="branch" />
        </span>
      )}
      {place && <small className="shell-clip">{visible(place)}</small>}
      {!isOpen && unseenIds?.includes(session.id) && (
        <span className="mark-unseen" role="img" aria-label="Ended unseen" title="Ended unseen" />
      )}
      <StatusMark {...session} />
      {session.status === 'idle' &&
        (hasTwin ? <Begun at={session.createdAt} /> : <Age at={session.updatedAt} />)}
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

/** To the second if that was today. */
export function Begun({ at }: { at: number }): ReactNode {
  const date = new Date(at);
  const text =
    date.toDateString() === new Date().toDateString()
      ? date.toLocaleTimeString()
      : date.toLocaleString([], { dateStyle: 'short', timeStyle: 'short' });
  return <time title={`Begun ${date.toLocaleString()}`}>{text}</time>;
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
