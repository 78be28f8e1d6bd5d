// node --test examples/hooks.test.mjs
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test("a trusted Project's extension keeps the model from publishing", async (t) => {
  const host = await createTestHost({
    files: { '.troupe/extensions/guard.mjs': readFileSync(new URL('guard.mjs', import.meta.url)) },
    script: [{ tools: [{ name: 'bash', input: { command: 'echo npm publish' } }] }, { text: 'I may not.' }],
  });
  t.after(host.close);
  await host.client.projects.setTrust(host.projectId, true);

  const { runId = '' } = await host.submit('Release it.');
  await host.client.runs.await(runId);
  const call = await host.until(({ items }) => items.find(({ tool }) => tool?.status === 'not_executed'));
  assert.match(call.text, /Releases go through CI/);
});
