import { expect, test } from 'vitest';
import { readTrace } from '../../src/client/read-trace.ts';
import { duration } from '../../src/contract/duration.ts';
import { flatten, spansOf, treeOf } from '../../src/contract/trace.ts';
import { allowOnce, openHost } from '../support/host.ts';

const outline = (tree) =>
  flatten(tree).map(({ node, depth }) => `${depth} ${node.machine} ${node.state} ${node.label ?? ''}`.trim());

async function askingHost() {
  const host = await openHost({ config: { permissionMode: 'ask' } });
  host.model.script({ tools: [{ name: 'write', input: { path: 'a.txt', content: 'a' } }] });
  const { runId } = await host.submit('Write\n  a file');
  return { ...host, runId: runId!, asked: await host.pending() };
}

test('a trace gives the tree and the spans, and reads on from its cursor', async () => {
  const { client, model, sessionId, runId, asked } = await askingHost();
  const before = await readTrace(client, runId);
  const waiting = [
    '0 session busy.waiting',
    '1 input submitted Write a file',
    '1 run running.usingTools Write a file',
    '2 toolCall prepared.asking write a.txt',
    '3 interaction pending Allow write?',
  ];
  expect(outline(treeOf(before, sessionId))).toEqual(waiting);
  expect(await readTrace(client, runId, before)).toBe(before);

  model.script({ text: 'ok' });
  await client.interactions.respond(asked.requestId, allowOnce);
  await client.runs.await(runId);
  const after = await readTrace(client, runId, before);
  expect(after).toEqual(await readTrace(client, runId));
  expect(outline(treeOf(after, sessionId, before.transitions.length))).toEqual(waiting);
  expect(outline(treeOf(after, sessionId, 1))).toEqual([
    '0 session idle',
    '1 input queued.waiting Write a file',
  ]);
  expect(spansOf(after).map(({ label }) => label)).toEqual([
    'Model request',
    'Allow write?',
    'write a.txt',
    'Model request',
  ]);
});

test('the traces of all Runs are the whole timeline, each step once, however they are paged', async () => {
  const { client, model, sessionId, runId, submit, say, until } = await askingHost();
  model.script({ text: 'ok' }, { text: 'ok' });
  await submit('Later', { delivery: 'after_run' });
  await client.runs.stop(runId);
  await client.runs.await(runId);
  expect(outline(treeOf(await readTrace(client, runId), sessionId))).toContain('1 input queued.parked Later');
  await client.inputs.resume(sessionId);
  await until(({ runs }) => runs[1]?.phase === 'completed');
  await client.runs.await(
    (await client.runs.startTool({ sessionId, inputId: 't', name: 'glob', input: { pattern: '*' } })).runId,
  );
  await say('Last', { inputId: sessionId });

  const first = await client.inspect.runs(sessionId, { limit: 3 });
  const rest = await client.inspect.runs(sessionId, { cursor: first.nextCursor });
  const runs = [...first.runs, ...rest.runs];
  expect(runs.map(({ label }) => label)).toEqual(['Last', 'glob *', 'Later', 'Write a file']);
  expect(rest.nextCursor).toBeUndefined();

  const steps = [];
  for (const run of runs.toReversed()) {
    let page: any;
    do {
      page = await client.inspect.trace(run.runId, { cursor: page?.cursor, limit: 4 });
      steps.push(...page.transitions);
    } while (page.more);
  }
  expect(steps).toEqual((await client.inspect.timeline({ sessionId })).transitions);
  expect(outline(treeOf(await readTrace(client, runs[2].runId), sessionId))).toContain(
    '1 input submitted Later',
  );
  expect(spansOf(await readTrace(client, runId))[1]).toMatchObject({ kind: 'wait', outcome: 'abandoned' });
  await expect(client.inspect.trace('nope')).rejects.toMatchObject({ code: 'not_found' });
  await expect(client.inspect.trace(runId, { cursor: first.nextCursor })).rejects.toMatchObject({
    code: 'invalid_params',
  });
});

test('a duration never rounds up to a whole of the next unit', () => {
  expect([-5, 999, 999.6, 59_940, 59_990, 3_599_900].map(duration)).toEqual([
    '0 ms',
    '999 ms',
    '1.0 s',
    '59.9 s',
    '1 min 0 s',
    '1 h 0 min',
  ]);
});
