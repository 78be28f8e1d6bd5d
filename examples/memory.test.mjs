// node --test examples/memory.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test('what the model wants remembered joins the prompt once a person approves it', async (t) => {
  const text = 'The staging port is 4711.';
  const host = await createTestHost({
    script: [{ tools: [{ name: 'remember', input: { text } }] }, { text: 'Proposed.' }, { text: '4711.' }],
  });
  t.after(host.close);
  const { client, model } = host;
  const memory = client.memory.forProject(host.projectId);

  await client.runs.await((await host.submit('Remember that staging is on 4711.')).runId ?? '');
  assert.deepEqual(await memory.list(), []);

  const [proposal] = await memory.listProposals();
  assert.equal(proposal?.text, text);
  await memory.approveProposal(proposal.fingerprint);

  await client.runs.await((await host.submit('Which port?')).runId ?? '');
  assert.ok(model.requests[2]?.system.includes(text));
});
