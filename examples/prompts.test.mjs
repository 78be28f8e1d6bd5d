// node --test examples/prompts.test.mjs
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { createTestHost } from 'troupe/testing';

const files = {
  'AGENTS.md': 'Indent with tabs.',
  '.agents/skills/ship/SKILL.md': '---\ndescription: Use when releasing\n---\nTag version $ARGUMENTS.',
  '.troupe/commands/explain.md': 'Explain $ARGUMENTS simply.',
};

test('AGENTS.md and the list of skills reach the model, and a slash expands a skill', async (t) => {
  const host = await createTestHost({ files, script: [{ text: 'Tagged.' }] });
  t.after(host.close);

  const { runId = '' } = await host.submit('/ship 1.2');
  await host.client.runs.await(runId);
  const { system, messages } = await host.model.request(1);
  assert.match(system, /Indent with tabs\..*ship: Use when releasing/s);
  assert.match(JSON.stringify(messages), /Tag version 1\.2\./);
  assert.equal(await host.until(({ items }) => items[0]?.text), '/ship 1.2');
});

test('a client executes a command, then has the uncommitted changes reviewed', async (t) => {
  const host = await createTestHost({ files, script: [{ text: 'Like so.' }, { text: 'Nothing is wrong.' }] });
  t.after(host.close);
  const { client, sessionId, model } = host;

  const explained = await client.commands.execute({
    sessionId,
    inputId: 'a',
    name: 'explain',
    args: 'actors',
  });
  await client.runs.await(explained.runId ?? '');
  assert.match(JSON.stringify(model.requests[0]?.messages), /Explain actors simply\./);

  execFileSync('git', ['init', '--quiet'], { cwd: host.workDir });
  const reviewed = await client.review.start({ sessionId, inputId: 'b' });
  await client.runs.await(reviewed.runId ?? '');
  assert.match(JSON.stringify(model.requests[1]?.messages), /\+Indent with tabs\./);
});
