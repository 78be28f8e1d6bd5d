import type { ReactNode } from 'react';
import { useDevice } from '../shell/device-context.tsx';
import { hrefOf } from '../shell/route.ts';

/** Where and when the model wrote something. */
export function Origin({ sessionId, at }: { sessionId: string; at: number }): ReactNode {
  const { id: device } = useDevice();
  return (
    <small className="muted">
      From <a href={hrefOf({ device, session: sessionId })}>a Session</a>,{' '}
      {new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' })}
    </small>
  );
}
