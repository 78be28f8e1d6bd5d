import {
  type AnyEventObject,
  type AnyMachineSnapshot,
  type AnyStateMachine,
  createActor,
  getNextTransitions,
  type SnapshotFrom,
} from 'xstate';
import { getShortestPaths } from 'xstate/graph';
import { dotted, eventName, nameOf } from '../../machines/chart.ts';
import type { SampleEvent, Samples } from './sample.ts';
import { samplesOf } from './samples.ts';

export interface Step<Machine extends AnyStateMachine> {
  /** The first step's is `xstate.init`. */
  event: SampleEvent<Machine>;
  /** Where the event led, as a dotted path. */
  state: string;
  snapshot: SnapshotFrom<Machine>;
  /** The names of the transitions that it took. */
  transitions: string[];
}

/** A way through a machine from its start. `state` and `snapshot` are those of its last step. */
export interface Path<Machine extends AnyStateMachine> extends Pick<Step<Machine>, 'state' | 'snapshot'> {
  /** For a test's title. */
  name: string;
  /** Which of the samples' `starts` it begins with. */
  start: string;
  steps: Step<Machine>[];
}

type AnySamples = Samples<AnyStateMachine>;

/** A shortest way from one of the starts to a snapshot. */
interface Route {
  start: string;
  events: AnyEventObject[];
  snapshot: AnyMachineSnapshot;
}

/** A shortest path to each state that the machine can rest in, from each of its starts. */
export function statePaths<Machine extends AnyStateMachine>(
  machine: Machine,
  samples: Samples<Machine> = samplesOf(machine),
): Path<Machine>[] {
  const given = samples as AnySamples;
  const name = ({ start, snapshot }: Route): string => `${start}: ${dotted(snapshot.value)}`;
  return firstOfEach(routesOf(machine, given), name).map((route) => ({
    ...walk(machine, given, route.start, route.events),
    name: name(route),
  }));
}

/** A path for each transition, from each state in which it can be taken. */
export function transitionPaths<Machine extends AnyStateMachine>(
  machine: Machine,
  samples: Samples<Machine> = samplesOf(machine),
): Path<Machine>[] {
  const given = samples as AnySamples;
  const edges = routesOf(machine, given).flatMap(({ start, events, snapshot }) => [
    ...(events.length === 0 ? [{ start, events, key: start }] : []),
    ...eventsIn(snapshot, given).map((event) => {
      const first = machine.getTransitionData(snapshot, event);
      const path = [...events, event];
      // A state that decides at once may send one transition on in several ways.
      const goesOn = first.some(({ target }) => target?.some(({ always }) => always?.length));
      const taken = goesOn ? walk(machine, given, start, path).steps.at(-1)?.transitions : first.map(nameOf);
      return { start, events: path, key: `${dotted(snapshot.value)} ${taken}` };
    }),
  ]);
  return firstOfEach(edges, ({ key }) => key).map(({ start, events }) => walk(machine, given, start, events));
}

function routesOf(machine: AnyStateMachine, samples: AnySamples): Route[] {
  return Object.entries(samples.starts).flatMap(([start, input]) =>
    getShortestPaths(machine, { input, events: (snapshot) => eventsIn(snapshot, samples) })
      .sort((a, b) => a.weight - b.weight)
      .map(({ state, steps }) => ({
        start,
        events: steps.slice(1).map(({ event }) => event),
        snapshot: state,
      })),
  );
}

/** The samples that the snapshot takes, and its timers. */
export function eventsIn(snapshot: AnyMachineSnapshot, samples: AnySamples): AnyEventObject[] {
  if (snapshot.status !== 'active') return [];
  const timers = getNextTransitions(snapshot)
    .filter(({ eventType }) => eventType.startsWith('xstate.after.'))
    .map(({ eventType }) => ({ type: eventType }));
  return [...samples.events(snapshot), ...timers].filter(
    (event) =>
      samples.allows?.(snapshot, event) !== false &&
      snapshot.machine.getTransitionData(snapshot, event).length > 0,
  );
}

/** Only an actor tells which transitions it took. Its effects are blanks, and its clock stands still. */
function walk<Machine extends AnyStateMachine>(
  machine: Machine,
  samples: AnySamples,
  start: string,
  events: AnyEventObject[],
): Path<Machine> {
  const taken: string[] = [];
  const actor = createActor<AnyStateMachine>(machine, {
    input: samples.starts[start],
    clock: { setTimeout() {}, clearTimeout() {} },
    inspect(seen) {
      if (seen.type === '@xstate.microstep') taken.push(...seen._transitions.map(nameOf));
    },
  });
  const steps = [{ type: 'xstate.init' }, ...events].map((event, index) => {
    if (index === 0) actor.start();
    else actor.send(event);
    const snapshot = actor.getSnapshot();
    return { event, state: dotted(snapshot.value), snapshot, transitions: taken.splice(0) } as Step<Machine>;
  });
  actor.stop();
  const { state, snapshot } = steps.at(-1) as Step<Machine>;
  const causes = ['', ...events.map(({ type }) => `${eventName(type)} → `)];
  const story = steps.map((step, index) => causes[index] + step.state);
  return { name: `${start}: ${story.join(', ')}`, start, steps, state, snapshot };
}

function firstOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Item[] {
  const first = new Map<string, Item>();
  for (const item of items) if (!first.has(keyOf(item))) first.set(keyOf(item), item);
  return [...first.values()];
}
