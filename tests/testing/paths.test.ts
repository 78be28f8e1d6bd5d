import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { assign, createMachine, isMachineSnapshot } from 'xstate';
import { inputMachine, interactionMachine, runMachine } from '../../src/machines/index.ts';
import { samplesOf, standIn, statePaths, transitionPaths } from '../../src/testing/paths/index.ts';

test('there is a path to each state, from each start that leads there', () => {
  expect(statePaths(inputMachine).map(({ name }) => name)).toEqual([
    'after_run: queued.waiting',
    'after_run: submitted',
    'after_run: withdrawn',
    'after_run: queued.parked',
    'steer: queued.waiting',
    'steer: submitted',
    'steer: dropped',
  ]);
});

test('each step has a real snapshot, and names the transitions that it took', () => {
  const { steps, snapshot } = statePaths(runMachine).find(
    ({ name }) => name === 'inputs: running.backingOff',
  )!;
  expect(steps.map(({ event, transitions }) => [event.type, ...transitions])).toEqual([
    ['xstate.init', 'running.starting: always → running.preparing'],
    ['context.prepared', 'running.preparing: context.prepared → running.requesting'],
    ['request.failed', 'running.requesting: request.failed [canRetry] → running.backingOff'],
  ]);
  expect(steps.every((step) => isMachineSnapshot(step.snapshot) && step.snapshot.status === 'active')).toBe(
    true,
  );
  expect([snapshot.hasTag('active'), snapshot.context.retry?.reason]).toEqual([true, 'Too many requests.']);
});

test("the samples can be given a user's own starts", () => {
  const samples = samplesOf(interactionMachine);
  const options = { questions: [{ question: 'Why? '.repeat(500) }] };
  const starts = { long: { ...samples.starts.question, kind: 'question', options } as const };
  const paths = statePaths(interactionMachine, { ...samples, starts });
  expect(paths.map(({ state }) => state)).toEqual([
    'pending',
    'answered',
    'cancelled',
    'expired',
    'abandoned',
  ]);
  expect(paths[1].snapshot.context.options).toEqual(options);
});

test('another machine needs samples of its own, whose bounds end the search', () => {
  const counter = createMachine({
    id: 'counter',
    context: { count: 0 },
    initial: 'on',
    states: {
      on: {
        on: { tick: { actions: assign({ count: ({ context }) => context.count + 1 }) } },
        after: { 10: 'off' },
      },
      off: {},
    },
  });
  expect(() => statePaths(counter)).toThrow('There are no samples for the machine "counter"');
  const paths = transitionPaths(counter, {
    starts: { zero: undefined },
    events: () => [{ type: 'tick' }],
    allows: ({ context }) => context.count < 3,
  });
  expect(paths.map(({ name }) => name)).toEqual([
    'zero: on',
    'zero: on, tick → on',
    'zero: on, after 10 → off',
  ]);
});

test('a stand-in tells its subscribers, until it is closed', () => {
  const [first, second, third] = statePaths(inputMachine).map(({ snapshot }) => snapshot);
  const actor = standIn(first);
  const heard: unknown[] = [];
  actor.subscribe({ next: ({ value }) => heard.push(value), complete: () => heard.push('closed') });
  actor.show(second);
  actor.close();
  actor.show(third);
  expect([heard, actor.getSnapshot()]).toEqual([['submitted', 'closed'], second]);
});

test('troupe/testing/paths bundles for a browser, with no Host in it', async () => {
  const entryPoints = ['src/testing/paths/index.ts'];
  const { metafile } = await build({
    entryPoints,
    bundle: true,
    platform: 'browser',
    write: false,
    metafile: true,
  });
  const rooms = new Set(
    Object.keys(metafile.inputs).map((path) => /(?:^src|node_modules)\/([^/]+)/.exec(path)?.[1]),
  );
  expect([...rooms].sort()).toEqual(['client', 'contract', 'machines', 'testing', 'xstate', 'zod']);
});
