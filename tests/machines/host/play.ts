import { expect, test } from 'vitest';
import type { AnyStateMachine } from 'xstate';
import type { RemoteActor } from '../../../src/client/index.ts';
import type { Transition } from '../../../src/contract/index.ts';
import { dotted, nameOf, transitionsOf } from '../../../src/machines/chart.ts';
import { type Path, type Step, samplesOf, transitionPaths } from '../../../src/testing/paths/index.ts';
import { machines } from '../../support/machines.ts';
import { eventually, openStage, type Stage } from './stage.ts';

type AnyStep = Omit<Step<AnyStateMachine>, 'event'> & { event: any };

/** One real actor, at the start of a path. */
export interface Performer {
  remote?: RemoteActor<any>;
  /** Where there is no remote actor: asserts that a client sees this snapshot. */
  shows?(snapshot: any): void;
  /** Its transitions, from the path's start. */
  log(): Promise<Transition[]>;
  /** What brings about each event. `next` is the event after it, for which it may have to prepare. */
  causes: Record<string, (event: any, about: { from: any; next: any }) => unknown>;
  /** Every transition that the Host has logged, of any actor. By default, the Session's timeline. */
  wholeLog?(): Promise<Transition[]>;
}

/** How to take a real actor along the paths of its machine. */
export interface Play {
  machine: AnyStateMachine;
  /** Whether a test can bring this event about in this snapshot. */
  canCause?(snapshot: any, event: any): boolean;
  /** The transitions that this leaves out, each with its reason. */
  cannotBeCaused: Record<string, string>;
  /** Whether the real actor goes on by itself after this step. */
  movesOn?(step: AnyStep, from: any): boolean;
  /** Steps for which the Host's log and the path may differ. */
  unlogged?: string[];
  /** The part of the context that does not depend on ids, times and wording. */
  facts?(context: any, value: any): unknown;
  begin(stage: Stage, path: { start: string; events: any[]; steps: AnyStep[] }): Promise<Performer>;
}

/** For an event that the Host brings about by itself, once the cause before it has prepared for it. */
export const follows = () => {};

const line = ({ event, from, to }: Pick<Transition, 'event' | 'from' | 'to'>) => `${from} -${event}-> ${to}`;

/** What the Host would log for these steps: those that changed the state or the context. */
function logOf(steps: AnyStep[]) {
  return steps.flatMap(({ event, state, snapshot }, index) => {
    const before = steps[index - 1];
    const hasChanged = state !== before?.state || snapshot.context !== before.snapshot.context;
    return hasChanged ? [{ event: event.type, from: before?.state ?? '', to: state }] : [];
  });
}

const modelled = new Set(
  Object.values<AnyStateMachine>(machines).flatMap((machine) =>
    transitionPaths(machine).flatMap(({ steps }) => logOf(steps).map((it) => `${machine.id}: ${line(it)}`)),
  ),
);

/** Declares a test for each path of a machine that can be played on a real Host. */
export function playPaths(play: Play) {
  const { machine } = play;
  const samples = samplesOf(machine);
  const paths = transitionPaths(machine, {
    ...samples,
    allows: (snapshot, event) =>
      samples.allows?.(snapshot, event) !== false && play.canCause?.(snapshot, event) !== false,
  });

  test('each transition is played, or listed with the reason why it cannot be', () => {
    const played = paths.flatMap(({ steps }) => steps.flatMap(({ transitions }) => transitions));
    const left = transitionsOf(machine)
      .map(nameOf)
      .filter((name) => !played.includes(name));
    expect(left.sort()).toEqual(Object.keys(play.cannotBeCaused).sort());
  });

  for (const path of paths) {
    // A path that only starts is the beginning of others.
    if (path.steps.length > 1)
      test(`${path.name} (${path.steps.at(-1)!.transitions[0]})`, () => playPath(path, play));
  }
}

async function playPath({ start, steps }: Path<AnyStateMachine>, play: Play) {
  const stage = await openStage();
  const events = steps.slice(1).map(({ event }) => event);
  const {
    remote,
    shows,
    log,
    causes,
    wholeLog = stage.timeline,
  } = await play.begin(stage, { start, events, steps });
  const lines = (log: Parameters<typeof line>[0][]) =>
    log.filter(({ event }) => !play.unlogged?.includes(event)).map(line);
  const seenIn = ({ value, context, tags }: any) => ({
    state: dotted(value),
    tags,
    facts: play.facts?.(context, value),
  });

  for (const [index, step] of steps.entries()) {
    const [from, next] = [steps[index - 1]?.snapshot, steps[index + 1]?.event];
    if (from) {
      const type = step.event.type.replace(/^xstate\.after\.(\w+).*/, 'after $1');
      expect(Object.keys(causes), 'Give the event a cause, or say that it cannot be caused').toContain(type);
      await causes[type](step.event, { from, next });
    }
    const expected = lines(logOf(steps.slice(0, index + 1)));
    const mayMoveOn = (next && causes[next.type] === follows) || play.movesOn?.(step, from);
    await eventually(async () => {
      const logged = lines(await log());
      expect(mayMoveOn ? logged.slice(0, expected.length) : logged).toEqual(expected);
      if (logged.length > expected.length) {
        // It has gone further than the path, and the client must have kept up.
        if (remote && !next) expect(dotted(remote.getSnapshot().value)).toBe(logged.at(-1)!.split('-> ')[1]);
      } else if (remote) expect(seenIn(remote.getSnapshot())).toEqual(seenIn(step.snapshot));
      else shows!(step.snapshot);
    });
  }

  const logged = (await wholeLog()).map((it) => `${it.machine}: ${line(it)}`);
  expect(
    logged.filter((it) => !modelled.has(it)),
    'transitions that no path has',
  ).toEqual([]);
}
