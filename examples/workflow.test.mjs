// node --test examples/workflow.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

const audit = `
description: Find bugs, and fix them once a person agrees
args:
  folder: src
steps:
  - id: find
    prompt: List the bugs in {{args.folder}}.
    tools: [read, grep, glob]
    outputSchema: { type: array, items: { type: string } }
  - id: fix
    prompt: Fix those bugs.
    needs: [find]
    approval: May I change the code?
`;

test('a workflow file finds bugs, waits for a person, and fixes them', async (t) => {
  const host = await createTestHost({
    files: { '.troupe/workflows/audit.yaml': audit },
    script: [{ text: '["An off-by-one in page.js"]' }, { text: 'Fixed it.' }],
  });
  t.after(host.close);
  const { client, sessionId } = host;
  await client.sessions.observe(sessionId, ({ interactions: [asked] }) => {
    if (asked)
      client.interactions.respond(asked.requestId, { kind: 'permission', decision: { type: 'allow_once' } });
  });

  const { runId } = await client.workflows.start({
    sessionId,
    requestId: 'a1',
    name: 'audit',
    args: { folder: 'lib' },
  });
  assert.equal((await client.runs.await(runId)).result?.text, 'Fixed it.');

  const { steps } = await client.workflows.get(runId);
  assert.deepEqual(steps[0]?.output, ['An off-by-one in page.js']);
  assert.match(JSON.stringify(host.model.requests[1]?.messages), /off-by-one/);
});
