import { expect, test } from 'vitest';
import { readTrace } from '../../src/client/read-trace.ts';
import { regionsOf, spansOf } from '../../src/contract/trace.ts';
import { openWorkflows, step } from '../support/workflows.ts';

test("each of a workflow's steps has a span, which ends when and as the step does", async () => {
  const { client, start } = await openWorkflows({
    a: [{ text: 'A' }],
    b: [{ text: 'No' }, { text: 'No' }, { text: 'No' }],
  });
  const runId = await start([
    step('a'),
    step('b', { needs: ['a'], outputSchema: { type: 'array' } }),
    step('c', { needs: ['b'] }),
  ]);
  await client.runs.await(runId);
  const { actors, transitions } = await readTrace(client, runId);
  // The test Host's clock stands still.
  const trace = { actors, transitions: transitions.map((it, at) => ({ ...it, at })) };
  const spans = spansOf(trace).filter(({ machine }) => machine === 'workflow');
  const at = (event: string) => trace.transitions.findLast((it) => it.event === event)?.at;
  expect(spans.map(({ label, endedAt, outcome }) => [label, endedAt, outcome])).toEqual([
    ['Step a', at('step.a.completed'), undefined],
    ['Step b', at('step.b.misfit'), 'failed'],
  ]);
});

test('regions are paired by name, in whatever order a state lists them', () => {
  expect(regionsOf({ from: 'steps.a.ready,flow.paused', to: 'flow.paused,steps.a.skipped' })).toEqual([
    { region: 'flow', from: 'flow.paused', to: 'flow.paused' },
    { region: 'a', from: 'steps.a.ready', to: 'steps.a.skipped' },
  ]);
});
