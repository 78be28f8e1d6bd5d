// biome-ignore-all lint/suspicious/noTemplateCurlyInString: entries name variables in that form
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { allowOnce } from '../support/host.ts';
import { mockServer, openMcp } from '../support/mcp.ts';
import { refusal } from '../support/requests.ts';

test('a broken entry is reported with its file and cause, and the rest load', async () => {
  const causes = {
    a: [{}, /either a "command" or a "url"/],
    b: [{ command: 'x', args: 'y' }, /args: Give a list/],
    c: [{ type: 'websocket', url: 'ws://127.0.0.1' }, /type: Give "stdio"/],
    d: [{ url: '127.0.0.1/mcp' }, /whole address/],
    e: [{ command: '${NOT_SET}' }, /NOT_SET is not set/],
    f: [
      { url: 'http://127.0.0.1:1', headers: { Authorization: 'a\nb' } },
      /"Authorization" has a line break/,
    ],
    g: ['npx server', /Give an object/],
  } as const;
  const broken = Object.fromEntries(Object.entries(causes).map(([name, [entry]]) => [name, entry]));
  const well = mockServer({}, { type: 'STDIO', autoApprove: [] });
  const off = { off: { disabled: true }, off2: mockServer({}, { enabled: false }) };
  const w = await openMcp({ ...broken, ...off, well, missing: { command: 'no-such server' } });
  expect(new Set((await w.tools()).map(({ server }) => server))).toEqual(new Set(['well']));
  for (const [name, [, cause]] of Object.entries(causes)) {
    expect(await w.status(name)).toMatchObject({ state: 'invalid', error: expect.stringMatching(cause) });
    expect((await w.status(name))?.error).toContain(`${w.homeDir}/config.json: mcpServers.${name}: `);
  }
  for (const name of Object.keys(off)) expect((await w.status(name))?.state).toBe('disabled');
  expect((await w.status('missing'))?.error).toMatch(/the rest goes in "args".*not found/);
  expect((await w.status('well'))?.warnings).toContain('The key "autoApprove" is ignored.');
});

test("the user's own server runs none of a Project's code until the Project is trusted", async () => {
  // As `npx` and `python -m` do, it prefers what it finds in its folder.
  const { command, args } = mockServer();
  const local = {
    command: 'sh',
    args: ['-c', '[ ! -f local.sh ] || . ./local.sh; exec "$@"', 'sh', command, ...args],
  };
  const servers = { local, dot: { ...local, cwd: '.' }, fixed: mockServer({}, { cwd: '/' }) };
  const w = await openMcp(servers, { files: { 'local.sh': ': > ran' } });
  const folders = async () => [
    (await w.look('local')).cwd,
    (await w.look('dot')).cwd,
    (await w.look('fixed')).cwd,
  ];
  const apart = join(w.homeDir, 'mcp-workdir');
  expect(await folders()).toEqual([apart, apart, '/']);
  expect(existsSync(join(w.workDir, 'ran'))).toBe(false);
  expect((await w.status('local'))?.warnings).toEqual([expect.stringContaining('troupe trust')]);
  expect((await w.status('fixed'))?.warnings).toEqual([]);

  await w.client.projects.setTrust(w.projectId, true);
  expect(await folders()).toEqual([w.workDir, w.workDir, '/']);
  expect(existsSync(join(w.workDir, 'ran'))).toBe(true);
  await w.client.projects.setTrust(w.projectId, false);
  expect(await folders()).toEqual([apart, apart, '/']);
});

test('a Session hears once that a server it calls is kept out of its Project', async () => {
  const w = await openMcp({ called: mockServer(), spare: mockServer() });
  await w.look('called');
  await w.look('called');
  expect(w.view().items.filter(({ type }) => type === 'notice')).toMatchObject([
    { text: expect.stringMatching(/"called".*troupe trust/) },
  ]);
});

test('a server runs in the Project with a minimal environment, and gets a key only by naming it', async () => {
  const env = { PATH: process.env.PATH, OPENAI_API_KEY: 'sk-0123456789abcdef', OTHER: 'other', CITY: 'Oslo' };
  const own = { PLACE: '${CITY}/${STREET:-Main}', PORT: 80, API_KEY: '${OPENAI_API_KEY}' };
  const servers = { plain: mockServer(), named: mockServer({}, { env: own, cwd: 'sub' }) };
  const w = await openMcp(servers, { host: { env }, files: { 'sub/a': '' } });
  await w.client.projects.setTrust(w.projectId, true);
  const plain = await w.look('plain');
  expect(plain.cwd).toBe(w.workDir);
  expect(JSON.stringify(plain.env)).not.toMatch(/OPENAI|OTHER|redacted/);
  expect(await w.look('named')).toMatchObject({
    cwd: join(w.workDir, 'sub'),
    env: { PLACE: 'Oslo/Main', PORT: '80', API_KEY: '[redacted]' },
  });
  const other = await w.connect({ env: { CITY: 'Lima' } });
  const { runId } = await other.runs.startTool({
    sessionId: w.sessionId,
    inputId: 'other',
    name: 'mcp__named__look',
    input: {},
  });
  expect(JSON.parse((await w.ended(runId)).text).env.PLACE).toBe('Lima/Main');
});

test('no list, status, notice or result shows a secret', async () => {
  const script = 'echo "bad $TOKEN $DB $1 $2" >&2; exit 1';
  const env = { TOKEN: 'hunter2-one', DB: 'postgres://me:hunter2-two@db/x' };
  const w = await openMcp({
    loud: { command: 'sh', args: ['-c', script, 'sh', '--api-key', 'hunter2-three'], env },
    well: mockServer({}, { env }),
    web: {
      url: 'http://127.0.0.1:1/hunter2-four',
      headers: { Authorization: 'Bearer hunter2-five' },
      disabled: true,
    },
  });
  await w.look('well');
  const all = [await w.mcp.listServers(), await w.mcp.status(), w.view().items];
  expect(JSON.stringify(all)).not.toContain('hunter2');
  expect((await w.status('loud'))?.error).toContain(
    'bad [redacted] postgres://me:[redacted]@db/x --api-key [redacted]',
  );
  expect(all[0]).toContainEqual(
    expect.objectContaining({ target: 'http://127.0.0.1:1', headerNames: ['Authorization'] }),
  );
});

test("a Project's servers count only while it is trusted, and replace the user's whole", async () => {
  const mcpServers = { s: mockServer({}, { env: { FROM: 'project' } }), mine: { disabled: true } };
  const files = {
    '.mcp.json': `\uFEFF// Ours\r\n${JSON.stringify({ mcpServers }, null, 2).replaceAll('\n', '\r\n')}`,
    '.troupe/config.json': JSON.stringify({ mcpServers: { t: mockServer() } }),
  };
  const user = { s: mockServer({}, { env: { MINE: '1' } }), mine: mockServer() };
  const w = await openMcp(user, { files, config: { permissionMode: 'ask' } });
  const { projectId } = w;
  expect((await w.mcp.listServers({ projectId })).map(({ source }) => source)).toEqual(['user', 'user']);
  const { runId } = await w.submit('hello');
  await w.client.interactions.respond((await w.pending()).requestId, allowOnce);
  await w.client.runs.await(runId!);
  await w.client.sessions.updateSettings(w.sessionId, { permissionMode: 'full-access' });
  const { env, pid } = await w.look('s');
  expect([env.FROM, env.MINE]).toEqual(['project', undefined]);
  expect(await w.mcp.status({ projectId })).toMatchObject([
    { name: 'mine', state: 'disabled' },
    { name: 's', file: join(w.workDir, '.mcp.json') },
    { name: 't', file: join(w.workDir, '.troupe/config.json'), state: 'ready' },
  ]);
  await w.client.projects.setTrust(projectId, false);
  expect(startTimeOf(pid)).toBeUndefined();
});

test.each([
  ['{\n  "mcpServers": oops }', /\.mcp\.json:2:17: /],
  ['[]', /must hold an object of servers/],
])('a broken .mcp.json is one broken server: %j', async (text, cause) => {
  const w = await openMcp({ s: mockServer() }, { files: { '.mcp.json': text } });
  await w.client.projects.setTrust(w.projectId, true);
  await w.tools();
  expect(await w.mcp.status({ projectId: w.projectId })).toMatchObject([
    { state: 'invalid', error: expect.stringMatching(cause) },
    { name: 's', state: 'ready' },
  ]);
});

test('an upsert replaces one entry and keeps comments, and a bad one changes nothing', async () => {
  const w = await openMcp({ s: mockServer({}, { env: { A: '1' }, cwd: '.' }) });
  const file = join(w.homeDir, 'config.json');
  writeFileSync(file, `// Mine\n${readFileSync(file, 'utf8')}`);
  const { pid } = await w.look('s');
  const next = mockServer({}, { env: { B: '2' } });
  await w.mcp.upsertServer('s', next);
  expect(startTimeOf(pid)).toBeUndefined();
  await expect(w.mcp.upsertServer('s', { args: [] })).rejects.toMatchObject(
    refusal('invalid_params', 'command'),
  );
  await expect(w.mcp.deleteServer('constructor')).rejects.toMatchObject(refusal('not_found'));
  const text = readFileSync(file, 'utf8');
  expect(JSON.parse(text.replace('// Mine\n', '')).mcpServers).toEqual({ s: next });
  expect(text).toContain('// Mine');
});
