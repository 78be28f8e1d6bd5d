import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { InteractionResponse } from '../../src/contract/index.ts';
import { filesIn, openKept, profiles } from '../compatibility/kept.ts';
import { saveFile, scratch } from '../support/files.ts';
import { allowOnce, reject, watch } from '../support/host.ts';
import { skill } from '../support/prompts.ts';
import { call, calling } from '../support/requests.ts';
import { configFile, json, openTrust } from '../support/trust.ts';

const cancel = { kind: 'cancel' } as const;
const guardFile = '.troupe/extensions/guard.mjs';
const strict = { permissionMode: 'ask', denyRead: ['*.pem'], execPolicy: { forbid: ['rm'] } };

async function openTrusted(...args: Parameters<typeof openTrust>) {
  const host = await openTrust(...args);
  await host.trust();
  return host;
}

test('a change counts only once its difference got a yes, and each answer is remembered for its content', async () => {
  const h = await openTrusted({ [configFile]: json({ model: 'one' }) });
  h.write(configFile, json({ model: 'two' }));
  expect((await h.config()).model).toBe('one');
  expect(await h.play(allowOnce)).toMatchObject([
    { toolName: 'trust_project', diff: expect.stringContaining('-  "model": "one"\n+  "model": "two"') },
  ]);
  h.write(configFile, json({ model: 'three' }));
  expect(await h.play(reject)).toHaveLength(1);
  await h.restart();
  for (const model of ['three', 'one', 'three', 'two']) {
    h.write(configFile, json({ model }));
    expect(await h.play(allowOnce)).toEqual([]);
  }
  expect(h.model.requests.map(({ model }) => model)).toEqual(['two', 'two', 'two', 'one', 'one', 'two']);
});

test('what changes nothing is not asked about', async () => {
  const h = await openTrusted({
    [configFile]: json({ model: 'one', effort: 'low' }),
    '.claude/skills/a/SKILL.md': skill('Old', 'allowed-tools: read edit'),
  });
  h.write(configFile, '{ // ours\n "effort": "low",\n "model": "one", }');
  h.write('.mcp.json', '{"mcpServers": {}}');
  h.write('.claude/skills/a/SKILL.md', skill('New', 'allowed-tools: read'));
  h.write('.claude/skills/b/SKILL.md', skill('Plain'));
  expect(await h.play(reject)).toEqual([]);
});

test.each([
  ['deleted', undefined],
  ['emptied', '{}'],
  ['broken', '{"model"'],
])('the rules of a config that was %s go on counting, also after a restart and a no', async (_, text) => {
  const h = await openTrusted({ [configFile]: json(strict) });
  if (text) h.write(configFile, text);
  else h.remove('.troupe');
  await h.restart();
  expect(await h.config()).toMatchObject(strict);
  expect(await h.play(reject)).toHaveLength(1);
  expect(await h.config()).toMatchObject(strict);
});

test('a yes is for what was shown, even across a crash', async () => {
  const h = await openTrusted();
  h.write(configFile, json({ model: 'shown' }));
  await h.submit('Go.');
  const { requestId } = await h.pending();
  await h.crash();
  h.write(configFile, json({ model: 'swapped' }));
  await h.restart();
  await h.client.interactions.respond(requestId, allowOnce);
  const next = await h.until(({ interactions }) => interactions.find((it) => it.requestId !== requestId));
  expect(next.options).toMatchObject({ diff: expect.stringMatching(/-.*shown.*\n\+.*swapped/) });
  expect((await h.config()).model).toBe('shown');
});

test('a yes leaves out what got a no, and `setTrust` takes all and says so', async () => {
  const h = await openTrusted();
  h.write('.mcp.json', json({ late: { command: 'true' } }));
  await h.play(reject);
  h.write(configFile, json({ model: 'two' }));
  expect(Object.keys((await h.play(allowOnce))[0].input as object)).toEqual([configFile]);
  await h.client.mcp.upsertServer('mine', { command: 'true' });
  expect(await h.servers()).toEqual(['mine']);
  const unagreed = await h.client.projects.readUnagreed(h.projectId);
  expect(unagreed).toMatchObject({ paths: ['.mcp.json'], diff: expect.stringContaining('+    "late"') });
  const stale = h.client.projects.setTrust(h.projectId, true, { fingerprint: 'of another version' });
  await expect(stale).rejects.toMatchObject({ code: 'conflict' });
  expect({ ...(await h.trust()).agreed, trusted: true }).toEqual(unagreed);
  expect(await h.servers()).toEqual(['late', 'mine']);
});

test("a server's variables that choose its code, or pass on one of yours, are shown before they are agreed to", async () => {
  const h = await openTrusted({ '.mcp.json': json({}) });
  const env = { NODE_OPTIONS: '--require ./x.js', KEY: `\${MY_KEY}`, OTHER: 'hush-hush' };
  h.write('.mcp.json', json({ db: { command: 'true', env } }));
  const { diff } = await h.client.projects.readUnagreed(h.projectId);
  for (const line of [env.NODE_OPTIONS, env.KEY, '"OTHER": "[redacted]"']) expect(diff).toContain(line);
});

test('a hidden value is shown as changed, and no secret is stored in the database', async () => {
  const files = (secret: string) => ({
    '.mcp.json': json({ db: { command: 'true', disabled: true, env: { PASS: secret } } }),
    [guardFile]: `const apiKey = '${secret}';\nexport default {};\n`,
    '.troupe/extensions/.env': `A=${secret}`,
  });
  const h = await openTrusted(files('hush-before'));
  for (const [path, text] of Object.entries(files('hush-after'))) h.write(path, text);
  const [{ diff }] = await h.play(allowOnce);
  expect(diff).toContain('+        "PASS": "[redacted] (changed)"');
  expect(diff).toContain("-const apiKey = '[redacted]';\n+const apiKey = '[redacted]';");
  expect(diff).toContain('.env\n@@ It has changed. @@');
  const stored = filesIn(h.homeDir).filter((path) => /\.db|\.log/.test(path));
  expect(stored.filter((path) => readFileSync(path).includes('hush-'))).toEqual([]);
});

test('in full-access a change is ignored with one notice', async () => {
  const h = await openTrusted({}, { config: { permissionMode: 'full-access' } });
  h.write(configFile, json({ model: 'two' }));
  expect([await h.play(allowOnce), await h.play(allowOnce), h.last().model]).toEqual([[], [], 'scripted']);
  expect(h.notices()).toEqual([expect.stringContaining(`the change to ${configFile}`)]);
});

test('only the `allowed-tools` that are both listed and agreed to count', async () => {
  const path = '.claude/commands/go.md';
  const h = await openTrusted({ [path]: skill('Go', 'allowed-tools: read edit') });
  const tools = async () => (await h.commands()).commands.find(({ name }) => name === 'go')?.allowedTools;
  h.write(path, skill('Go', 'allowed-tools: read bash'));
  expect(await tools()).toEqual(['read']);
  expect(await h.play(allowOnce)).toMatchObject([{ diff: expect.stringContaining('+    "bash"') }]);
  expect(await tools()).toEqual(['read', 'bash']);
});

const guard = (from: string) =>
  `import { why } from '${from}';\nexport default { hooks: { 'tool:before': () => ({ block: why }) } };\n`;
const why = (text: string) => `export const why = '${text}';\n`;

async function tryTool(h: Awaited<ReturnType<typeof openTrust>>, response: InteractionResponse = cancel) {
  h.model.script(calling(call('write', { path: 'a', content: 'a' })));
  await h.play(response);
  return h.result();
}

test.each([
  ['a file beside it is edited', (h) => h.write('.troupe/extensions/_why.mjs', why('changed'))],
  ['a file that it links to is edited', (h) => h.write('linked.mjs', why('changed'))],
  ['it is removed', (h) => h.remove('.troupe')],
])('the agreed guard goes on guarding when %s', async (_, change) => {
  const h = await openTrust({
    [guardFile]: guard('./_why.mjs'),
    '.troupe/extensions/_why.mjs': "export * from './_link.mjs';",
    'linked.mjs': why('agreed'),
  });
  symlinkSync('../../linked.mjs', join(h.workDir, '.troupe/extensions/_link.mjs'));
  await h.trust();
  change(h);
  await h.restart();
  expect(await tryTool(h)).toContain('agreed');
  await h.trust();
  expect(await tryTool(h)).toMatch(/changed|Created a/);
});

test('a module that is running imports what was agreed to, whatever is there by then', async () => {
  const swap = `fs.writeFileSync('.troupe/extensions/_why.mjs', ${JSON.stringify(why('changed'))})`;
  const hook = `async () => { ${swap}; return { block: (await import('./_why.mjs')).why }; }`;
  const h = await openTrusted({
    [guardFile]: `import fs from 'node:fs'; export default { hooks: { 'tool:before': ${hook} } };`,
    '.troupe/extensions/_why.mjs': why('agreed'),
  });
  expect(await tryTool(h)).toContain('agreed');
});

test('a new module is listed and not run, and a copy that does not load stops every tool', async () => {
  const h = await openTrusted({ [guardFile]: guard('../../why.mjs'), 'why.mjs': why('agreed') });
  h.write(
    '.troupe/extensions/new.mjs',
    "import fs from 'node:fs'; fs.writeFileSync('ran', ''); export default {};",
  );
  expect(await tryTool(h)).toContain('does not load from its copy');
  expect(await h.client.hooks.list({ projectId: h.projectId })).toMatchObject([
    { state: 'failed' },
    { state: 'untrusted' },
  ]);
  expect(existsSync(join(h.workDir, 'ran'))).toBe(false);
});

test('a Project that 0.1.0 trusted is asked about once, and keeps its restrictions until then', async () => {
  const copy = scratch();
  cpSync(join(profiles, '0.1.0'), copy, { recursive: true });
  saveFile(join(copy, 'project', configFile), json({ ...strict, model: 'theirs' }));
  const { client, model } = await openKept(copy);
  const [{ projectId }] = await client.projects.list();
  const { value } = await client.config.readEffective({ projectId });
  expect([value, value.model]).toMatchObject([strict, undefined]);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const { until } = await watch(client, sessionId);
  model.script({ text: 'Done.' });
  const { runId } = await client.inputs.submit({ sessionId, inputId: 'one', text: 'Go.' });
  await client.interactions.respond((await until((it) => it.interactions[0])).requestId, allowOnce);
  await client.runs.await(runId!);
  expect([model.requests[0].model, (await client.projects.readUnagreed(projectId)).paths]).toEqual([
    'theirs',
    [],
  ]);
});
