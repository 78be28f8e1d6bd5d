import type { AnyActorRef } from 'xstate';

/** Late news is normal, as when work ends after a Stop. XState would warn of an event to an ended actor. */
export function sendIfActive<Ref extends AnyActorRef>(actor: Ref, event: Parameters<Ref['send']>[0]): void {
  if (actor.getSnapshot().status === 'active') actor.send(event);
}
