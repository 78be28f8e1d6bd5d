// biome-ignore-all lint/suspicious/noTemplateCurlyInString: that is how these files name a variable
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hidden } from '../../src/host/config/hide.ts';
import { readEntry, resolveEntry } from '../../src/host/features/mcp/entry.ts';
import { shownOf } from '../../src/host/features/mcp/imported/choose.ts';
import { codexServers } from '../../src/host/features/mcp/imported/codex.ts';
import { openCodeRules } from '../../src/host/features/moving-in/opencode-rules.ts';
import { saveFile } from '../support/files.ts';
import { allowOnce, reject } from '../support/host.ts';
import { mockServer } from '../support/mcp.ts';
import { call, calling } from '../support/requests.ts';
import { json, openTrust } from '../support/trust.ts';

const { command, args } = mockServer();
const secret = 'very-secret-value-1';
const toml = (name: string, more = '') =>
  `[mcp_servers.${name}]\ncommand = ${json([command]).slice(1, -1)}\nargs = ${json(args)}\n${more}\n`;
const local = (more = {}) => ({ type: 'local', command: [command, ...args], ...more });

async function open(...given: Parameters<typeof openTrust>) {
  const w = await openTrust(...given);
  const { client, projectId } = w;
  return {
    ...w,
    asked: async (response = allowOnce) =>
      (await w.play(response))
        .filter(({ subject }) => subject === 'mcp_servers')
        .flatMap(({ input }) => Object(input).servers),
    report: async () =>
      (await client.host.diagnose({ projectId }))
        .filter(({ name }) => name.endsWith('in force'))
        .map(({ name, detail }) => `${name}:\n${detail}`)
        .join('\n'),
    async envOf(server: string) {
      await client.mcp.listTools({ projectId });
      await client.sessions.updateSettings(w.sessionId, { permissionMode: 'full-access' });
      const start = {
        sessionId: w.sessionId,
        inputId: randomUUID(),
        name: `mcp__${server}__look`,
        input: {},
      };
      const { runId } = await client.runs.startTool(start);
      const item = await w.until(({ items }) =>
        items.find((it) => it.runId === runId && it.tool?.status === 'completed'),
      );
      return JSON.parse(item.text).env;
    },
  };
}
const names = (servers: { name: string }[]) => servers.map(({ name }) => name).sort();

test('a Run that asks about servers goes on when they are answered elsewhere', async () => {
  const w = await open({ '../.codex/config.toml': toml('codex') });
  const { client, projectId } = w;
  const { runId } = await w.submit('Go.');
  await w.pending();
  const ids = (await client.mcp.listOffers({ projectId })).map(({ id }) => id);
  await client.mcp.answerOffers({ projectId, ids, accept: false });
  expect(await client.runs.await(runId!)).toMatchObject({ phase: 'completed' });
  expect(await client.interactions.list({})).toEqual([]);
});

test("the three agents' servers start only once agreed to, each with its own variables", async () => {
  const w = await open(
    {
      '../.codex/config.toml': `\ufeff# Mine\r\napproval_policy = "never"\r\n${toml('codex', 'env = { A = "${HOME}" }\nenv_vars = ["HOME", "UNSET"]\nenabled_tools = ["look"]\nrequired = true')}${toml('own')}${toml('off', 'enabled = false')}`,
      '../.config/opencode/opencode.jsonc': `// Mine\n${json({ theme: 'x', mcp: { open: local({ environment: { A: '{env:HOME}/x', B: '{file:b.txt}' } }) } })}`,
      '../.config/opencode/b.txt': 'from a file\n',
    },
    { config: { mcpServers: { own: { disabled: true } } } },
  );
  const home = join(w.workDir, '..');
  const claude = {
    oauthAccount: { token: 'a-login-of-claude-code' },
    mcpServers: { user: mockServer({}, { env: { API_KEY: secret, A: '${NONE:-x}' } }), muted: mockServer() },
    projects: {
      [w.workDir]: {
        mcpServers: { here: mockServer() },
        disabledMcpServers: ['muted'],
        enabledMcpjsonServers: ['a'],
      },
      '/elsewhere': { mcpServers: { far: mockServer() } },
    },
  };
  w.write('../.claude.json', `\ufeff${json(claude)}`);
  expect(await w.servers()).toEqual(['own']);

  const shown = await w.asked();
  expect(names(shown)).toEqual(['codex', 'here', 'open', 'user']);
  expect(shown.find(({ name }) => name === 'open').starts).toMatchObject({
    command,
    isGiven: ['{env:HOME}', '{file:b.txt}'],
  });
  expect(await w.asked()).toEqual([]);
  expect(await w.envOf('user')).toMatchObject({ A: 'x' });
  expect(await w.envOf('open')).toMatchObject({ A: `${home}/x`, B: 'from a file' });
  expect(await w.envOf('codex')).toMatchObject({ A: '${HOME}', HOME: home });
  expect(await w.client.mcp.listTools({ projectId: w.projectId, name: 'codex' })).toHaveLength(1);

  const report = await w.report();
  for (const line of [
    /^in force:.*~\/.claude.json: the MCP server here, the MCP server user\n.*not in force/s,
    /approval_policy. It does not hold here. Set "permissionMode"/,
    /server own. Troupe's own entry/,
    /server off. It is turned off/,
    /server muted. It is turned off/,
    /codex's "required". Troupe ignores/,
    /theme. Troupe has no such setting/,
    /enabledMcpjsonServers. Trust decides/,
  ])
    expect(report).toMatch(line);

  await w.restart();
  expect(await w.servers()).toEqual(['codex', 'here', 'open', 'own', 'user']);
  const stored = readdirSync(w.homeDir, { recursive: true, withFileTypes: true })
    .filter((it) => it.isFile() && !it.name.includes('lock'))
    .map((it) => readFileSync(join(it.parentPath, it.name), 'latin1'));
  expect(stored.filter((it) => it.includes(secret) || it.includes('a-login-of'))).toEqual([]);
}, 60_000);

test('a no is remembered, a change asks again, and an earlier version does not come back unasked', async () => {
  const w = await open({ '../.codex/config.toml': toml('s') });
  expect(names(await w.asked(reject))).toEqual(['s']);
  expect([await w.asked(), await w.servers()]).toEqual([[], []]);
  const scope = { projectId: w.projectId };
  const ids = (await w.client.mcp.listOffers(scope)).map(({ id }) => id);
  await w.client.mcp.answerOffers({ ...scope, ids, accept: true });
  w.write('../.codex/config.toml', `# A comment\n${toml('s')}`);
  expect(await w.servers()).toEqual(['s']);

  w.write('../.codex/config.toml', toml('s', 'cwd = "/"'));
  expect(await w.servers()).toEqual([]);
  await expect(w.client.mcp.answerOffers({ ...scope, ids, accept: true })).rejects.toThrow('has changed');
  // What changes while the question is open is not what was agreed to.

  const asked = await w.play(allowOnce, () => w.write('../.codex/config.toml', toml('s', `cwd = "/tmp"`)));
  expect(asked.map(({ input }) => Object(input).servers[0].starts.cwd)).toEqual(['/', '/tmp']);
  w.write('../.codex/config.toml', toml('s'));
  expect(await w.servers()).toEqual([]);
}, 30_000);

test("a Project's own need its trust too, and with nobody to ask there is one notice", async () => {
  const w = await open({
    'opencode.json': json({ mcp: { servers: { a: local() } } }),
    '.codex/config.toml': toml('b'),
  });
  expect(await w.asked()).toEqual([]);
  expect(await w.report()).toContain('opencode.json: the MCP server a. This Project is not trusted.');
  await w.trust();
  for (const text of ['One.', 'Two.']) {
    const { runId } = await w.client.inputs.submit({
      sessionId: w.sessionId,
      inputId: randomUUID(),
      text,
      unattended: true,
    });
    await w.client.runs.await(runId as string);
  }
  await w.until(({ items }) => items.some(({ text }) => text === 'Two.'));
  expect(w.notices().filter((it) => it.includes('until you agree: b (Codex), a (OpenCode)'))).toHaveLength(1);
  expect(await w.servers()).toEqual([]);
  const ids = (await w.client.mcp.listOffers({ projectId: w.projectId })).map(({ id }) => id);
  await w.client.mcp.answerOffers({ projectId: w.projectId, ids, accept: true });
  expect(await w.servers()).toEqual(['a', 'b']);
  await w.trust(false);
  expect(await w.servers()).toEqual([]);
}, 30_000);

test('a broken file is reported with its place and none of its text, and the others still load', async () => {
  const w = await open({
    '../.claude.json': `{\n"key": "${secret}" oops}`,
    '../.codex/config.toml': `a = 1\nkey = ${secret}`,
    '../.config/opencode/opencode.json': json({ mcp: { good: local(), bad: { type: 'remote' }, odd: 1 } }),
  });
  const report = await w.report();
  expect(report).toMatch(/claude.json: its MCP servers. It is not JSON, from line 2/);
  expect(report).toMatch(/config.toml: the whole file. Line 2, column 7/);
  expect(report).toMatch(/server bad. A server of type http needs a "url"/);
  expect(report).not.toContain(secret);
  expect(names(await w.client.mcp.listOffers({}))).toEqual(['good']);

  saveFile(
    join(w.workDir, 'remote.toml'),
    '[mcp_servers.r]\nurl = "https://a.test"\nbearer_token_env_var = "T"\ntool_timeout_sec = 1.5\nscopes = ["a", "b"]\noauth.client_id = "me"\nhttp_headers = { A = "1" }\nenv_http_headers = { B = "B", C = "UNSET" }',
  );
  const entry = readEntry(codexServers(join(w.workDir, 'remote.toml'), 'user', w).servers[0]?.entry);
  const spec = resolveEntry(entry, { T: secret, B: '2' }, 'braces');
  expect(spec.headers).toEqual({ A: '1', B: '2', Authorization: `Bearer ${secret}` });
  expect(spec).toMatchObject({
    timeoutMs: 1500,
    oauth: { clientId: 'me', scopes: 'a b' },
    secrets: [secret],
    ignoredKeys: [],
  });
  expect(() => resolveEntry(entry, {}, 'braces')).toThrow('The variable T is not set.');
});

test('what is shown of an entry has no secret, and all that would run', () => {
  const key = 'a1'.repeat(16);
  const entry = {
    command: 'npx',
    args: ['mcp-remote', `https://a.test/s/${key}/mcp`, '-H', `X: Bearer ${key}`],
  };
  expect(shownOf({ agent: 'Codex', name: 's', file: '', level: 'user', entry }, [])).toEqual({
    command: 'npx',
    args: ['mcp-remote', `https://a.test/s/${hidden}/mcp`, '-H', `X: Bearer ${hidden}`],
  });
});

test.each([
  [{ permission: { bash: { '*': 'ask', 'git *': 'allow', 'rm *': 'deny' } } }, ['Bash(rm *)'], []],
  [
    { permission: { bash: { 'rm *': 'deny', 'git *': 'allow' }, webfetch: 'ask' } },
    ['Bash(rm *)'],
    ['WebFetch'],
  ],
  [{ permission: { read: { '*.env.*': 'deny', '*.env.example': 'allow' } } }, [], ['Read(*.env.*)']],
  [{ permission: { edit: { 'a/*.md': 'deny', '$HOME/b/*': 'Ask' } } }, ['Edit(a/**/*.md)'], ['Edit(~/b/**)']],
  [{ permission: 'ask' }, [], ['*']],
  [
    { tools: { 'my_db*': false, my_db_drop: false, write: false } },
    ['mcp__my_db__*', 'mcp__my_db__drop', 'Write'],
    [],
  ],
])("OpenCode's %j", (config, deny, ask) => {
  expect(openCodeRules(config, ['my', 'my_db']).permissions).toEqual({ deny, ask });
});

test("OpenCode's deny holds in an untrusted Project, and what does not hold is said", async () => {
  const permission = { read: { 'private/*': 'deny' }, external_directory: 'deny' };
  const w = await open(
    { 'opencode.json': json({ permission }), 'private/a/plan': 'The plan.' },
    { script: [calling(call('read', { path: 'private/a/plan' })), { text: 'ok' }] },
  );
  await w.play(allowOnce);
  expect(w.result()).toContain('forbids this in every mode');
  expect(await w.report()).toContain('permission.external_directory. It does not hold here.');
});

test("the report names the servers of a Project's .mcp.json, before and after they are agreed to", async () => {
  const w = await open();
  const mcpServers = { demo: { command, args }, off: { command, args, disabled: true } };
  saveFile(join(w.workDir, '.mcp.json'), json({ mcpServers }));
  expect(await w.report()).toMatch(/^not in force:\n.mcp.json: the MCP server demo. You have not agreed/);
  await w.trust();
  expect(await w.report()).toBe(
    'in force:\n.mcp.json: the MCP server demo\nnot in force:\n.mcp.json: the MCP server off. It is turned off.',
  );
});
