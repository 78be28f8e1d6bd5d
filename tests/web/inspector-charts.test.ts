import ELK from 'elkjs/lib/elk.bundled.js';
import { expect, test } from 'vitest';
import { createActor, createMachine } from 'xstate';
import { dotted, statesOf, transitionsOf } from '../../src/machines/chart.ts';
import { graphOf, isIn } from '../../src/web/inspector/chart/graph.ts';
import { layOut } from '../../src/web/inspector/chart/layout.ts';
import { marksOf } from '../../src/web/inspector/chart/marks.ts';
import { machines } from '../../src/web/inspector/machines.ts';
import { machines as exported } from '../support/machines.ts';

const region = () => ({
  initial: 'todo',
  states: { todo: { on: { 'step.*': 'done' } }, done: { type: 'final' as const } },
});
/** As a workflow would be built, with what Troupe's own machines lack. */
const built = createMachine({
  id: 'built',
  initial: 'fanOut',
  on: { cancelled: '.over' },
  states: {
    fanOut: {
      type: 'parallel',
      states: { lint: region(), 'a region with a very long name': region(), watch: {} },
      onDone: 'over',
    },
    over: { type: 'final' },
  },
});

const contains = (a, b) =>
  a.x <= b.x && a.y <= b.y && a.x + a.width >= b.x + b.width && a.y + a.height >= b.y + b.height;
const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const touches = (box, { x, y }) => overlap(box, { x: x - 1, y: y - 1, width: 2, height: 2 });

test.each([...Object.values(exported), built].map((machine) => [machine.id, machine]))(
  'the %s chart has every state and transition, and nothing covers anything',
  async (_, machine) => {
    const layout = await layOut(new ELK(), graphOf(machine));
    const boxes = new Map(layout.states.map(({ state, box }) => [state, box]));
    for (const state of statesOf(machine).slice(1)) {
      expect(boxes.get(state)?.width, state.id).toBeGreaterThan(state.key.length * 9);
      expect(contains(boxes.get(state.parent!) ?? layout, boxes.get(state)), state.id).toBe(true);
    }
    const solid = [
      ...layout.states.filter(({ state }) => Object.keys(state.states).length === 0),
      ...layout.labels,
    ];
    expect(solid.filter((a) => solid.some((b) => a !== b && overlap(a.box, b.box)))).toEqual([]);

    for (const { source, target: [target] = [], eventType } of transitionsOf(machine)) {
      if (!target || target === source) continue;
      const { edge, points } = layout.edges.find(
        ({ edge }) => !edge.isInitial && edge.source === source && edge.target === target,
      )!;
      expect(
        [touches(boxes.get(source), points[0]), touches(boxes.get(target), points.at(-1)!)],
        edge.id,
      ).toEqual([true, true]);
      const label = layout.labels.find(({ edges }) => edges.includes(edge));
      expect(label?.lines.map(({ event }) => event)).toContain(eventType);
    }
  },
);

test('the table names each machine as the log does', () => {
  for (const [name, { machine }] of Object.entries(machines)) expect(machine.id).toBe(name);
});

const ends = (taken) => [...taken.keys()].map(({ source, target }) => `${source.key} ${target.key}`);

test('a step marks the states that it passed through, and one that stays marks nothing', () => {
  const graph = graphOf(exported.runMachine);
  const start = { from: '', event: 'xstate.init', to: 'running.usingTools' };
  const stay = { from: start.to, event: 'tool.ended', to: start.to };
  const marks = marksOf(graph, [start, stay]);
  expect(ends(marks.last)).toEqual(['run running', 'running starting', 'starting usingTools']);
  expect([...marks.visited].map(({ key }) => key).sort()).toEqual(['running', 'starting', 'usingTools']);
  expect(ends(marksOf(graph, [start, { ...stay, event: 'stop.requested', to: 'stopping' }]).last)).toEqual([
    'running stopping',
  ]);
});

test('each parallel region is lit, and takes its own edge', () => {
  const graph = graphOf(built);
  const actor = createActor(built).start();
  const from = dotted(actor.getSnapshot().value);
  actor.send({ type: 'step.ended' });
  const to = dotted(actor.getSnapshot().value);
  const leaves = graph.states.filter((state) => isIn(to, state) && Object.keys(state.states).length === 0);
  expect(leaves.map(({ key }) => key)).toEqual(['done', 'done', 'watch']);
  expect(ends(marksOf(graph, [{ from, event: 'step.ended', to }]).last)).toEqual(['todo done', 'todo done']);
});
