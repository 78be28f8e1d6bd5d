// node --test examples/learning.test.mjs
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test('the model drafts a skill from a Session, and a person trusts it', async (t) => {
  const skill = '---\nname: release\ndescription: How to cut a release.\n---\nTag it, then push the tag.';
  const host = await createTestHost({ script: [{ text: 'Tagged and pushed.' }, { text: skill }] });
  t.after(host.close);
  const { client, sessionId } = host;
  await client.runs.await((await host.submit('Release 1.2.')).runId ?? '');

  const { lessonId, runId } = await client.learning.review({ sessionId, requestId: 'first' });
  await client.runs.await(runId);
  const { state, draft } = await client.learning.get(lessonId);
  assert.equal(state, 'ready');
  assert.ok(draft);

  // Show `draft.text` to a person here.
  const { path = '' } = await client.learning.trust(lessonId, { fingerprint: draft.fingerprint });
  assert.equal(await readFile(path, 'utf8'), draft.text);
});
