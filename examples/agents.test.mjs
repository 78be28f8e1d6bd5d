// node --test examples/agents.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test('the model hands a search to an agent, and a client asks that agent for more', async (t) => {
  const spawn = { taskName: 'dates', objective: 'Where are dates parsed?', tools: ['grep', 'read'] };
  const host = await createTestHost({
    script: [
      { tools: [{ name: 'agent_spawn', input: spawn }] },
      { text: 'In src/dates.js.' },
      { text: 'My agent found them in src/dates.js.' },
      { text: 'With Date.parse.' },
    ],
  });
  t.after(host.close);
  const { client, sessionId } = host;

  const { runId = '' } = await host.submit('Find the date parsing.');
  await client.runs.await(runId);
  assert.equal(host.model.requests[1]?.tools.length, 2);

  const actorPath = '/root/dates';
  await client.agents.followup(sessionId, { requestId: 'how', actorPath, objective: 'How?' });
  const { outputs } = await client.agents.wait(sessionId, { actorPaths: [actorPath] });
  assert.equal(outputs[0]?.text, 'With Date.parse.');
});
