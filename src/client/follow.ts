import type { AnyMachineSnapshot } from 'xstate';
import { hasCode } from '../contract/errors.ts';
import type { SessionEvent } from '../contract/events.ts';
import { backoffMs } from '../machines/connection.ts';
import type { ClientCore } from './core.ts';
import type { FeedListener } from './feed.ts';
import { Mirror, type RemoteActor } from './remote-actor.ts';

/** How to follow one of the Host's actors through its Session's events. */
export interface Subject<Stored, Snapshot> {
  read(): Promise<Stored>;
  sessionOf(record: Stored): string;
  /** The record as an event gives it, or `read` where the event has only part of it. */
  recordIn(event: SessionEvent): Stored | 'read' | undefined;
  snapshotOf(record: Stored): Snapshot;
}

/** A remote actor. It lets go of its Session by itself once it is done. */
export async function follow<Stored, Snapshot extends AnyMachineSnapshot>(
  core: ClientCore,
  subject: Subject<Stored, Snapshot>,
): Promise<RemoteActor<Snapshot>> {
  const first = await subject.read();
  const snapshot = subject.snapshotOf(first);
  const mirror = new Mirror(snapshot);
  if (snapshot.status === 'done') {
    mirror.complete();
    return mirror.actor(() => {});
  }

  const feed = core.feed(subject.sessionOf(first));
  let shown = outline(snapshot);
  // Whatever comes later supersedes a read that is still on its way.
  let turn = 0;
  let retry: ReturnType<typeof setTimeout> | undefined;

  function show(record: Stored): void {
    turn++;
    const next = subject.snapshotOf(record);
    const text = outline(next);
    if (text === shown) return;
    shown = text;
    mirror.publish(next);
    if (next.status === 'done') close();
  }

  async function reread(failures = 0): Promise<void> {
    const mine = ++turn;
    clearTimeout(retry);
    try {
      const record = await subject.read();
      if (mine === turn) show(record);
    } catch (error) {
      if (mine !== turn) return;
      if (hasCode(error, 'not_found')) close();
      else retry = setTimeout(() => void reread(failures + 1), backoffMs(failures));
    }
  }

  function close(): void {
    turn++;
    clearTimeout(retry);
    feed.leave(listener);
    mirror.complete();
  }

  const listener: FeedListener = {
    replay: 'none',
    onUpdate({ events, mode }) {
      // A view leaves out what has ended, and a resync may skip events.
      const changes = mode ? (['read'] as const) : events.map((event) => subject.recordIn(event));
      for (const change of changes) {
        if (change === 'read') void reread();
        else if (change) show(change);
      }
    },
    onStatus: (status) => status === 'closed' && close(),
  };
  await feed.join(listener);
  return mirror.actor(close);
}

function outline({ value, context }: AnyMachineSnapshot): string {
  return JSON.stringify([value, context]);
}
