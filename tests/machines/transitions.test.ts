import { describe, expect, test } from 'vitest';
import { type AnyStateMachine, createMachine } from 'xstate';
import { nameOf, statesOf, transitionsOf } from '../../src/machines/chart.ts';
import { statePaths, transitionPaths } from '../../src/testing/paths/index.ts';
import { machines } from '../support/machines.ts';

function uncovered(machine: AnyStateMachine) {
  const taken = transitionPaths(machine).flatMap(({ steps }) => steps.flatMap((step) => step.transitions));
  return transitionsOf(machine)
    .map(nameOf)
    .filter((name) => !taken.includes(name));
}

describe.each(Object.entries<AnyStateMachine>(machines))('%s', (_, machine) => {
  test('some path takes each transition', () => {
    const advice = 'Add a sample event in src/testing/paths, or remove what can never be taken';
    expect(uncovered(machine), advice).toEqual([]);
  });

  test('no two transitions share a name, so that none hides behind another', () => {
    const names = transitionsOf(machine).map(nameOf);
    expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
  });

  test('some path ends in each state that can be seen', () => {
    const snapshots = statePaths(machine).map(({ snapshot }) => snapshot);
    const unseen = statesOf(machine).filter(
      ({ path, always }) => path.length > 0 && !always && !snapshots.some((it) => it.matches(path.join('.'))),
    );
    expect(unseen.map(({ id }) => id)).toEqual([]);
  });
});

describe('a chart that someone alters', () => {
  function inputMachineWith(change: object) {
    const { config, implementations } = machines.inputMachine as AnyStateMachine;
    const { queued } = config.states!;
    const states = { ...queued.states, parked: { ...queued.states!.parked, ...change } };
    return createMachine({ ...config, states: { ...config.states, queued: { ...queued, states } } }, {
      ...implementations,
      guards: { ...implementations.guards, never: () => false },
    } as never);
  }

  test.each([
    [
      'a new event',
      { on: { 'queue.resumed': 'waiting', 'queue.cleared': '#input.dropped' } },
      'queued.parked: queue.cleared → dropped',
    ],
    [
      'a branch that no sample meets',
      { on: { 'queue.resumed': [{ guard: 'isSteer', target: '#input.dropped' }, 'waiting'] } },
      'queued.parked: queue.resumed [isSteer] → dropped',
    ],
    [
      'a branch behind one that always wins',
      { on: { 'queue.resumed': ['waiting', '#input.dropped'] } },
      'queued.parked: queue.resumed → dropped',
    ],
    [
      'a timer that never passes its guard',
      { after: { 5000: { guard: 'never', target: 'waiting' } } },
      'queued.parked: after 5000 [never] → queued.waiting',
    ],
    [
      'an `always` that never does',
      { always: { guard: 'never', target: 'waiting' } },
      'queued.parked: always [never] → queued.waiting',
    ],
  ])('is told of %s, by name', (_, change, name) => {
    expect(uncovered(inputMachineWith(change))).toEqual([name]);
  });
});
