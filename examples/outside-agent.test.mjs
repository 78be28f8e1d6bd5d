// node --test examples/outside-agent.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { createTestHost } from 'troupe/testing';

test('a client registers an outside agent, and gives it two turns', async (t) => {
  const host = await createTestHost();
  t.after(host.close);
  const { client, sessionId } = host;

  const script = fileURLToPath(new URL('echo-agent.mjs', import.meta.url));
  await client.registrations.upsert({ registrationId: 'echo', command: process.execPath, args: [script] });

  const task = { requestId: 'first', taskName: 'greet', objective: 'Hello', registrationId: 'echo' };
  const { actorPath, runId } = await client.agents.spawn(sessionId, task);
  await client.runs.await(runId);
  const next = await client.agents.followup(sessionId, {
    requestId: 'second',
    actorPath,
    objective: 'Again',
  });
  assert.equal((await client.runs.await(next.runId)).result?.text, '2: Again');
  assert.equal((await client.statistics.read(sessionId)).coverage, 'partial');
});
