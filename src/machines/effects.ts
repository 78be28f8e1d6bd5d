import {
  type AnyActorRef,
  type CallbackActorLogic,
  type EventObject,
  fromCallback,
  fromPromise,
  type PromiseActorLogic,
} from 'xstate';

// The machines are pure. They name their effects with these blanks, and the Host provides the real ones.

/** An action that takes `Params`. */
export function action<Params = undefined>(): (args: unknown, params: Params) => void {
  return () => {};
}

/** Work that lasts as long as its state, and ends it by sending an event. */
export function work<Input = unknown>(): CallbackActorLogic<EventObject, Input> {
  return fromCallback<EventObject, Input>(() => {});
}

/**
 * Work that one state made ready for the next, such as a call that the gate cleared. It holds what no row
 * can, so it travels in the event between the two, and never in the context.
 */
export type NextWork = (signal: AbortSignal) => Promise<EventObject | undefined>;

/** The `input` of a state that is entered by an event with `next`. */
export function nextWork({ event }: { event: EventObject & { next?: NextWork } }): NextWork {
  return event.next ?? (() => Promise.reject(new Error(`The event ${event.type} brought no work.`)));
}

/** What invoked work threw, as the params of an `onError` guard or action. */
export const thrown = ({ event }: { event: { error?: unknown } }): unknown => event.error;

/** Work that begins in the tick of its transition, and ends its state with its result. */
export function task<Output = void, Input = unknown>(): PromiseActorLogic<Output, Input> {
  return fromPromise<Output, Input>(() => new Promise(() => {}));
}

/** Late news is normal, as when work ends after a Stop. XState would warn of an event to an ended actor. */
export function sendIfActive<Ref extends AnyActorRef>(actor: Ref, event: Parameters<Ref['send']>[0]): void {
  if (actor.getSnapshot().status === 'active') actor.send(event);
}
