// node --test examples/config.test.mjs
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

test('a patch names its source, and reaches the next request with no restart', async (t) => {
  const host = await createTestHost({ script: [{ text: 'Done.' }] });
  t.after(host.close);
  const { config, runs } = host.client;
  const effort = async () => (await config.readEffective()).entries.find(({ key }) => key === 'effort');
  assert.equal((await effort())?.source, 'default');

  const { path, restartNeeded } = await config.patch({ effort: 'high' });
  assert.deepEqual(restartNeeded, []);
  assert.deepEqual(await effort(), { key: 'effort', value: 'high', source: 'user', from: path });

  const { runId = '' } = await host.submit('Think hard.');
  await runs.await(runId);
  assert.equal(host.model.requests[0]?.effort, 'high');
});
