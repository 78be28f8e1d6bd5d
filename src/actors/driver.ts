import {
  type Actor,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  type CallbackActorLogic,
  type ContextFrom,
  createActor,
  type EventObject,
  fromCallback,
  type InputFrom,
  type SnapshotFrom,
} from 'xstate';
import type { StateValue } from '../contract/common.ts';
import { limits } from '../contract/limits.ts';
import type { Transition } from '../contract/methods/inspection.ts';
import { oneLine } from '../contract/text.ts';
import { dotted } from '../machines/chart.ts';
import { type Clock, withoutPauses } from './clock.ts';
import type { Journal } from './journal.ts';

/** Where an actor's transitions are logged, and who hears if it throws. */
export interface Supervisor {
  clock: Clock;
  note(transition: Transition): void;
  onThrow(error: unknown): void;
}

/** The supervisor of all that lives in a Session. */
export interface SessionSupervisor extends Supervisor {
  journal: Journal;
}

/** A new actor starts from input. A loaded one starts from its row, with none of its work running. */
export type ActorStart<Machine extends AnyStateMachine> =
  { input: InputFrom<Machine> } | { value: StateValue; context: ContextFrom<Machine> };

interface EffectArgs {
  system: object;
}

/**
 * Gives a machine's effects to the `Owner` of each of its actors. `provide` rebuilds a whole machine,
 * which costs more than a turn does, so it is done once and the effects look their owner up.
 */
export class Driver<Owner> {
  readonly #driven = new WeakMap<object, { owner: Owner; supervisor: Supervisor; due: (() => void)[] }>();

  /** An action. It runs once its transition is logged, so the log has each cause before its effects. */
  act<Params>(effect: (owner: Owner, params: Params) => void): (call: EffectArgs, params: Params) => void {
    return ({ system }, params) => {
      const driven = this.#driven.get(system);
      driven?.due.push(() => effect(driven.owner, params));
    };
  }

  /** Work that ends its state with an event. `signal` aborts if the state is left first. */
  work<Input = unknown>(
    perform: (owner: Owner, signal: AbortSignal, input: Input) => Promise<EventObject | undefined>,
  ): CallbackActorLogic<EventObject, Input> {
    return fromCallback<EventObject, Input>((call) => {
      let controller: AbortController | undefined = new AbortController();
      const { signal } = controller;
      // The work starts a microtask later, so that the transition that began it stages its rows first.
      void Promise.resolve().then(async () => {
        const driven = this.#driven.get(call.system);
        if (!driven || signal.aborted) return;
        try {
          const event = await perform(driven.owner, signal, call.input);
          controller = undefined;
          if (event) call.sendBack(event);
        } catch (error) {
          // Otherwise its state would never end, and the rejection would end an embedder's process.
          driven.supervisor.onThrow(error);
        }
      });
      return () => controller?.abort();
    });
  }

  /** An actor that is yet to be started. `onChange` stages its rows, in step with each transition. */
  create<Machine extends AnyStateMachine>(
    owner: Owner,
    machine: Machine,
    options: {
      supervisor: Supervisor;
      actorId: string;
      /** Logged with its start, for the inspector's tree. */
      label?: string;
      parentId?: string;
      /** For its timers, in place of the supervisor's. */
      clock?: Clock;
      origin: ActorStart<Machine>;
      onChange(snapshot: SnapshotFrom<Machine>): void;
    },
  ): Actor<Machine> {
    const { supervisor, actorId, label, parentId, origin, onChange } = options;
    const clock = options.clock ?? withoutPauses(supervisor.clock);
    const due: (() => void)[] = [];
    let event = 'xstate.init';
    // The log needs each event's type. Wrapping `transition` gets it without XState's `inspect`, which would
    // allocate forty objects a turn.
    const heard: AnyStateMachine = Object.create(machine);
    heard.transition = (snapshot, taken, scope) => {
      event = taken.type;
      return machine.transition(snapshot, taken, scope);
    };
    const actor = createActor(
      heard,
      'input' in origin ? { clock, input: origin.input } : { clock, snapshot: machine.resolveState(origin) },
    );
    let previous: AnyMachineSnapshot | undefined = 'input' in origin ? undefined : actor.getSnapshot();
    actor.subscribe({
      next(next: AnyMachineSnapshot) {
        const [from, to] = [previous ? dotted(previous.value) : '', dotted(next.value)];
        const hasChanged = from !== to || next.context !== previous?.context;
        const about = !previous &&
          label !== undefined && { label: oneLine(label, limits.labelLength), parentId };
        previous = next;
        try {
          if (hasChanged)
            supervisor.note({ machine: machine.id, actorId, event, from, to, at: clock.now(), ...about });
          for (const effect of due.splice(0)) effect();
          if (hasChanged) onChange(next as SnapshotFrom<Machine>);
        } catch (error) {
          supervisor.onThrow(error);
        }
      },
      // Without this XState rethrows from a timer, which would end the Host.
      error: (error) => supervisor.onThrow(error),
    });
    this.#driven.set(actor.system, { owner, supervisor, due });
    return actor as Actor<Machine>;
  }
}

/** The top-level state, which is the contract's word for it. */
export function topState<Value extends StateValue>(value: Value): Value extends string ? Value : keyof Value {
  return (typeof value === 'string' ? value : Object.keys(value)[0]) as never;
}
