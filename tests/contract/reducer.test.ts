import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { createView, reduceView } from '../../src/contract/reducer.ts';

const item = (id: string, text = id, more = {}) => ({
  id,
  type: 'user',
  text,
  totalLength: text.length,
  at: 0,
  ...more,
});
const start = (id: string) => ({ type: 'message_start', id, itemType: 'assistant', runId: 'run', at: 0 });
const delta = (id: string, text: string) => ({ type: 'message_delta', id, text });
const added = (entry, more = {}) => ({ type: 'entry_added', id: entry.id, item: entry, ...more });
const run = (runId: string, phase: string, state: unknown = phase) => ({
  type: 'run_changed',
  run: { runId, phase, state, since: 5 },
});

function frozen<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || Object.isFrozen(value)) return value;
  for (const inner of Object.values(value)) frozen(inner);
  return Object.freeze(value);
}

const first = createView({
  session: { id: 'session' },
  settings: {},
  head: 'b',
  items: [item('a'), item('b', '', { type: 'tool', tool: { status: 'executing' } })],
  queue: [],
  interactions: [],
  runs: [],
  agents: [],
});
/** Every view is frozen, so a reducer that changed one would throw. */
const fold = (view, ...events) =>
  events.reduce((before, event) => reduceView(frozen(before), frozen(event)), view);

test.each([
  [start('c'), ['items']],
  [{ type: 'tool_progress', id: 'b', text: '50%' }, ['items']],
  [{ type: 'entry_changed', id: 'b', item: item('b') }, ['items']],
  [added(item('c')), ['head', 'items']],
  [{ type: 'session_changed', session: { id: 'session', title: 'New' } }, ['session']],
  [{ type: 'settings_changed', settings: { effort: 'low' } }, ['settings']],
  [{ type: 'input_changed', input: { inputId: 'i', state: 'queued' } }, ['queue']],
  [{ type: 'input_changed', input: { inputId: 'i', state: 'dropped' } }, []],
  [run('r', 'running', { running: 'preparing' }), ['runs', 'activity']],
  [delta('unknown', 'x'), []],
  [{ type: 'from_a_newer_host' }, []],
])('%j replaces only %j', (event, parts) => {
  const next = fold(first, event);
  expect(Object.keys(first).filter((part) => next[part] !== first[part])).toEqual(parts);
  expect(next.items[0]).toBe(first.items[0]);
});

test('a streaming item stays last, keeps its text as an entry, or is discarded', () => {
  const streaming = fold(first, start('c'), delta('c', 'He'), added(item('notice')), delta('c', 'llo'));
  expect(streaming.items.slice(2)).toMatchObject([
    { id: 'notice' },
    { text: 'Hello', totalLength: 5, streaming: true },
  ]);
  const final = item('c', 'Hello', { type: 'assistant' });
  expect(fold(streaming, added({ ...final, text: '' }, { streamed: true })).items.at(-1)).toEqual(final);
  expect(fold(streaming, { type: 'message_discarded', id: 'c' }).items.map(({ id }) => id)).toEqual([
    'a',
    'b',
    'notice',
  ]);
});

test('the activity follows the active Run and what it waits for', () => {
  const asked = (state: string) => ({
    type: 'interaction_changed',
    interaction: { requestId: 'q', state, createdAt: 9 },
  });
  const events = [
    run('r', 'running', { running: 'usingTools' }),
    asked('pending'),
    asked('answered'),
    run('r', 'stopping'),
    run('r', 'interrupted'),
  ];
  expect(events.map((_, index) => fold(first, ...events.slice(0, index + 1)).activity)).toEqual([
    { state: 'usingTools', runId: 'r', since: 5 },
    { state: 'waiting', runId: 'r', since: 9 },
    { state: 'usingTools', runId: 'r', since: 5 },
    { state: 'stopping', runId: 'r', since: 5 },
    { state: 'idle' },
  ]);
  const { runs } = fold(first, ...Array.from({ length: 12 }, (_, index) => run(`${index}`, 'completed')));
  expect([runs.length, runs[0].runId]).toEqual([limits.viewRuns, '2']);
});

test('however text streams, a view holds a well-formed start of it, within its bounds', () => {
  const piece = fc
    .tuple(fc.constantFrom('a', '😀'), fc.oneof(fc.nat(3), fc.nat(20_000)))
    .map(([text, times]) => text.repeat(times));
  const property = fc.property(
    fc.array(fc.array(piece, { maxLength: 6 }), { minLength: 1, maxLength: 20, size: 'max' }),
    (replies) => {
      let view = first;
      for (const [index, pieces] of replies.entries()) {
        view = fold(view, start(`${index}`), ...pieces.map((text) => delta(`${index}`, text)));
        const [{ text, totalLength }, whole] = [view.items.at(-1), pieces.join('')];
        expect([totalLength, whole.startsWith(text), text.isWellFormed()]).toEqual([
          whole.length,
          true,
          true,
        ]);
        expect(Math.min(whole.length, limits.itemLength) - text.length).toBeOneOf([0, 1]);
        expect(view.items.reduce((sum, it) => sum + it.text.length, 0)).toBeLessThanOrEqual(
          limits.viewLength,
        );
      }
    },
  );
  fc.assert(property, { seed: 1, numRuns: 50 });
});
