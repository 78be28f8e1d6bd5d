import { type ReactNode, useEffect, useRef } from 'react';
import type { RunPhase } from '../../contract/run.ts';
import type { Session } from '../../contract/session.ts';
import { type OpenDevice, useDevice, useIsConnected, WithDevice } from './device-context.tsx';
import { useDevices } from './devices/registry.ts';
import { titleOf } from './lists.ts';
import { usePreference } from './preferences.ts';
import { openSession } from './route.ts';

const endings: Partial<Record<RunPhase, string>> = {
  completed: 'The turn completed.',
  failed: 'The turn failed.',
  interrupted: 'The turn was interrupted.',
  unknown: 'The turn ended, and its outcome is unknown.',
};

/** Names the tab, after a mark: how many Sessions of any Device wait for a person, else whether any works. */
export function useTitle(name: string | undefined): void {
  const busy = useDevices().flatMap(({ listing }) => listing?.busy ?? []);
  const isConnected = useIsConnected();
  const waiting = busy.filter(({ status }) => status === 'waiting').length;
  const activity = waiting > 0 ? `(${waiting}) ` : busy.length > 0 ? '● ' : '';
  const title = `${isConnected ? activity : '⚠ '}${name ? `${name} · ` : ''}Troupe`;
  useEffect(() => {
    document.title = title;
    return () => {
      document.title = 'Troupe';
    };
  }, [title]);
}

/** Notifies a person who is looking elsewhere, if they asked for that. */
export function Attention(): ReactNode {
  const devices = useDevices();
  const [notify] = usePreference('notify');
  if (!notify) return null;
  return devices.map((device) => (
    <WithDevice key={device.id} device={device}>
      <Notifier />
    </WithDevice>
  ));
}

function Notifier(): null {
  const device = useDevice();
  const last = useRef(device.busy);
  useEffect(() => {
    const before = last.current;
    last.current = device.busy;
    // A Session may be deleted by now, and a phone may refuse. Neither is worth an alarm.
    if (!document.hasFocus()) notifyOfChanges(device, before).catch(console.warn);
  }, [device]);
  return null;
}

async function notifyOfChanges({ id: deviceId, client, busy }: OpenDevice, before: Session[]): Promise<void> {
  function show(session: Session, body: string): void {
    // With one tag, several tabs make one notification.
    const tag = `${session.id} ${session.updatedAt} ${body}`;
    new Notification(titleOf(session), { body, tag }).onclick = () => {
      focus();
      openSession(deviceId, session.id);
    };
  }
  for (const session of busy) {
    const waited = before.some(({ id, status }) => id === session.id && status === 'waiting');
    if (session.status === 'waiting' && !waited) show(session, 'It is waiting for your answer.');
  }
  for (const session of before) {
    if (!session.runId && !busy.some(({ id }) => id === session.id))
      show(session, 'Its agents and workflows have ended.');
    if (!session.runId || busy.some(({ runId }) => runId === session.runId)) continue;
    const ending = endings[(await client.runs.read(session.runId)).phase];
    if (ending) show(session, ending);
  }
}
