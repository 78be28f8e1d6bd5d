import { Mirror, type RemoteActor } from '../../client/remote-actor.ts';

export interface StandIn<Snapshot> extends RemoteActor<Snapshot> {
  /** Moves it to another snapshot, and tells its subscribers. */
  show(snapshot: Snapshot): void;
}

/** Takes the place of what `client.actors` gives, in a screen under test. */
export function standIn<Snapshot>(snapshot: Snapshot): StandIn<Snapshot> {
  const mirror = new Mirror(snapshot);
  return { ...mirror.actor(() => mirror.complete()), show: (next) => mirror.publish(next) };
}
