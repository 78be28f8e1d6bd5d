import { readdirSync } from 'node:fs';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { jsonLines, never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);

test('with no terminal, plain troupe says what to do instead, and starts nothing', async () => {
  const cli = createCli(built);
  expect(await cli.run([])).toMatchObject({ code: 2, stderr: expect.stringContaining('troupe -p "prompt"') });
  expect(readdirSync(cli.homeDir)).toEqual([]);
});

test("the demo really fixes its test, and leaves the user's home alone", async () => {
  const cli = createCli(built, {});
  cli.configure('broken');
  const { code, stdout } = await cli.run(['demo'], {
    env: { TROUPE_PERMISSION_MODE: 'plan', TMPDIR: cli.workDir },
  });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /scripted.*requesting.*usingTools.*✖ three teas.*\* item\.quantity.*✔ three teas.*completed/s,
  );
  expect(readdirSync(cli.homeDir)).toEqual(['config.json']);
  expect(readdirSync(cli.workDir)).toEqual([]);
});

test('the demo fails when its test does', async () => {
  const cli = createCli(built);
  // The test finds no Node: neither on PATH, nor where the demo has its own.
  cli.write('no-node.cjs', `process.execPath = ${JSON.stringify(`${cli.workDir}/node`)};`);
  const env = { PATH: cli.workDir, NODE_OPTIONS: `-r ${cli.workDir}/no-node.cjs` };
  const { code, stdout } = await cli.run(['demo'], { env });
  expect(code).toBe(1);
  expect(stdout).not.toContain('Both tests pass');
});

test('a piped key is used until logout, and is never printed', async () => {
  const { cli, model } = await createWorld({ providers: { local: { apiKeyEnv: 'LOCAL_KEY' } } });
  const login = await cli.run(['auth', 'login', 'local'], { stdin: '\uFEFFpiped-secret\r\n' });
  const list = await cli.run(['auth', 'list']);
  expect(login.code).toBe(0);
  expect(list.stdout).toMatch(/local \(chosen\) +logged in/);
  await cli.run(['-p', 'go']);
  expect(model.requests[0].headers.authorization).toBe('Bearer piped-secret');

  const asArgument = await cli.run(['auth', 'login', 'local', 'piped-secret']);
  expect(asArgument.code).toBe(2);
  expect(JSON.stringify([login, list, asArgument, await cli.run(['daemon', 'logs'])])).not.toContain(
    'piped-secret',
  );
  expect((await cli.run(['auth', 'logout', 'local'])).code).toBe(0);
  expect(await cli.run(['-p', 'go'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('LOCAL_KEY'),
  });
});

test('the daemon starts, restarts and stops, by profile, and a busy one only by force', async () => {
  const { cli, model } = await createWorld();
  const status = async (...args: string[]) =>
    JSON.parse((await cli.run([...args, 'daemon', 'status', '--json'])).stdout);
  expect((await cli.run(['daemon', 'start', '--profile', 'work'])).code).toBe(0);
  expect(await status()).toEqual({ running: false, profile: 'default' });
  const before = await status('--profile', 'work');
  expect(before).toMatchObject({ running: true, busy: false, pid: cli.host('work').pid });
  expect(JSON.stringify(before)).not.toContain(cli.host('work').token);
  await cli.run(['daemon', 'restart', '--profile', 'work']);
  expect(cli.host('work').hostId).not.toBe(before.hostId);

  const host = cli.start(['daemon', 'start', '--foreground']);
  await host.shows('listening');
  model.script({ text: 'working', hold: never });
  const job = cli.start(['-p', 'go']);
  await job.shows('working');
  expect(await cli.run(['daemon', 'stop'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('force'),
  });
  expect((await cli.run(['daemon', 'stop', '--force'])).code).toBe(0);
  expect([(await host.done).code, (await job.done).code]).toEqual([0, 130]);
  expect((await cli.run(['daemon', 'logs'])).stdout).toContain('stopped');
}, 60_000);

test('doctor passes a sound set-up, and names a fault even where no Host can start', async () => {
  const { cli } = await createWorld();
  expect(await cli.run(['doctor'])).toMatchObject({ code: 0, stdout: expect.stringContaining('sandbox') });

  cli.write('file', '');
  const { code, stdout } = await cli.run(['doctor', '--json'], {
    env: { TROUPE_HOME: `${cli.workDir}/file` },
  });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toContainEqual({
    name: 'home',
    state: 'error',
    detail: expect.stringContaining('ENOTDIR'),
  });
});

test('show and export give every entry whole and in order', async () => {
  const { cli, model, connect } = await createWorld();
  const long = 'é😀'.repeat(limits.textPageLength / 2);
  const content = '```\n'.repeat(limits.itemDetailLength);
  model.script({ text: long, tools: [{ name: 'write', input: { path: 'big', content } }] });
  const [{ sessionId }] = jsonLines(await cli.run(['-p', 'A \x1b[2J *title*', '--json']));
  const client = await connect();
  const notices = Array.from({ length: 2 * limits.pageRecords + 1 }, (_, n) => `notice ${n}`);
  for (const notice of notices) await client.sessions.appendNotice(sessionId, { content: notice });

  const { session, items, receipts } = JSON.parse(
    (await cli.run(['sessions', 'export', sessionId, '--format', 'json'])).stdout,
  );
  expect(session.id).toBe(sessionId);
  expect(items.slice(3).map(({ text }) => text)).toEqual(['ok', ...notices]);
  expect([items[1].text === long, items[2].tool.input.content === content]).toEqual([true, true]);
  expect(items[2].tool.diff.match(/^\+```$/gm)).toHaveLength(limits.itemDetailLength);

  const markdown = (await cli.run(['sessions', 'export', sessionId])).stdout;
  expect(markdown.split('\n')[0]).toContain('\\*title\\*');
  expect(receipts[items[2].runId].files).toMatchObject([{ status: 'added' }]);
  expect(markdown.includes('\n## Receipt\n\n1 file changed · no command ran\n\n- added ')).toBe(true);
  expect(markdown.includes('\n````diff\n')).toBe(true);
  for (const text of [markdown, (await cli.run(['sessions', 'show', sessionId])).stdout]) {
    expect([text.includes(long), text.slice(-20).includes(notices.at(-1)), text.includes('\x1b')]).toEqual([
      true,
      true,
      false,
    ]);
  }
}, 60_000);

test('a Markdown export keeps each message as text, whatever it holds', async () => {
  const { cli, model } = await createWorld();
  const reply = '<img src=x onerror=alert(1)> ![](http://127.0.0.1/pixel)\n\n## You\n\n~~~\n````js\nunclosed';
  model.script({ text: reply });
  const [{ sessionId }] = jsonLines(await cli.run(['-p', '<b>hi</b>\n===', '--json']));

  const blocks = marked.lexer((await cli.run(['sessions', 'export', sessionId])).stdout);
  expect(blocks.flatMap(({ type, text }) => (type === 'space' ? [] : [[type, text]])).slice(2)).toEqual([
    ['heading', 'You'],
    ['code', '<b>hi</b>\n==='],
    ['heading', 'Assistant'],
    ['code', reply],
  ]);
});

test('prune shows what takes room, and deletes only what was chosen and agreed to', async () => {
  const { cli, connect } = await createWorld();
  await cli.run(['daemon', 'start']);
  const client = await connect();
  const { projectId } = await client.projects.register(cli.workDir);
  const [kept, old] = [
    await client.sessions.create({ projectId }),
    await client.sessions.create({ projectId }),
  ];
  await client.sessions.archive(old.id);
  const prune = (...flags: string[]) => cli.run(['sessions', 'prune', ...flags]);

  expect((await prune()).stdout).toMatch(new RegExp(`iB +conversations .*iB free.*${kept.id}`, 's'));
  expect((await prune('--archived')).code).toBe(2);
  expect(JSON.parse((await prune('--older-than', '1', '-y', '--json')).stdout).deleted).toEqual([]);
  expect((await prune('--archived', '--yes')).stderr).toContain('Deleted 1 Session');
  expect((await client.host.readDiskUse()).sessions.map(({ id }) => id)).toEqual([kept.id]);
  expect((await cli.run(['backup', 'copy'])).stdout).toBe(`${cli.workDir}/copy\n`);
});

test('Sessions are listed, found and deleted', async () => {
  const { cli } = await createWorld();
  const [{ sessionId: here }] = jsonLines(await cli.run(['-p', 'a "needle" OR* \x1b[2J', '--json']));
  const [{ sessionId: elsewhere }] = jsonLines(
    await cli.run(['-p', 'another needle', '--json'], { cwd: cli.root }),
  );
  const ids = async (...args: string[]) =>
    JSON.parse((await cli.run(['sessions', ...args, '--json'])).stdout).map((row) => row.sessionId ?? row.id);

  expect(await ids('list')).toEqual([elsewhere, here]);
  expect(await ids('list', '--here')).toEqual([here]);
  expect(await ids('search', 'needle', '--session', elsewhere)).toEqual([elsewhere]);
  for (const args of [['list'], ['search', '"needle"', 'OR*']]) {
    const { stdout } = await cli.run(['sessions', ...args]);
    expect(stdout).toContain(here);
    expect(stdout).not.toContain('\x1b');
  }

  expect((await cli.run(['sessions', 'delete', here, 'mistyped'])).code).toBe(2);
  expect((await cli.run(['sessions', 'delete', elsewhere])).code).toBe(0);
  expect(await ids('search', 'needle')).toEqual([here]);
}, 60_000);
