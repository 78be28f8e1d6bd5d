// node --test examples/agent.test.mjs
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test('an edit waits for approval, even through a crash', async (t) => {
  const edit = { name: 'edit', input: { path: 'greeting.txt', oldText: 'Helo', newText: 'Hello' } };
  const host = await createTestHost({
    config: { permissionMode: 'ask' },
    files: { 'greeting.txt': 'Helo, world' },
    script: [{ tools: [edit] }, { text: 'Fixed the typo.' }],
  });
  t.after(host.close);

  await host.submit('Fix the typo.');
  const { requestId, runId } = await host.until((view) => view.interactions[0]);
  await host.crash();
  await host.restart();
  await host.client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });

  assert.equal((await host.client.runs.await(runId)).result?.text, 'Fixed the typo.');
  assert.equal(await readFile(join(host.workDir, 'greeting.txt'), 'utf8'), 'Hello, world');
  assert.equal(host.model.requests[1]?.messages.at(-1)?.role, 'tool');
});

test('a rate limit is waited out', async (t) => {
  const host = await createTestHost({
    script: [{ error: { kind: 'rate_limit', retryable: true, retryAfterMs: 30_000 } }, { text: 'At last.' }],
  });
  t.after(host.close);

  await host.submit('Hello');
  await host.until((view) => view.activity.state === 'backingOff');
  await host.clock.advance(30_000);

  await host.until((view) => view.runs[0]?.phase === 'completed');
  assert.equal(host.model.requests.length, 2);
});

test('a Stop keeps the text so far', async (t) => {
  const host = await createTestHost({ script: [{ text: 'Once upon a', hold: true }] });
  t.after(host.close);

  const { runId = '' } = await host.submit('Tell a story.');
  await host.until((view) => view.items.some((item) => item.streaming));
  await host.client.runs.stop(runId);

  assert.equal((await host.client.runs.await(runId)).phase, 'interrupted');
  assert.equal(await host.until((view) => view.items.at(-1)?.text), 'Once upon a');
});
