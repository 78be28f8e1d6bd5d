import { existsSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { KeptOutputs } from '../../src/tools/kept-outputs.ts';
import { bash, gateHost, rejected, unasked } from '../actors/permissions-world.ts';
import { saveFile } from '../support/files.ts';
import { needs } from '../support/needs.ts';
import { call } from '../support/requests.ts';
import { sandboxHost } from './sandbox-world.ts';
import { workbench } from './workbench.ts';

const long = 'seq 20000';
const pathIn = ({ text }: { text: string }) =>
  /\/[^\s\]]+/.exec(text)?.[0] ?? expect.fail(text.slice(0, 200));
const numbers = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => `${first + index}\n`).join('');
const allowing = { execPolicy: { allow: ['seq', 'cat'] } };

test('the result says just which lines are left out, and only its Session opens the file unasked', async () => {
  const host = await gateHost(allowing);
  const result = await host.attempt(bash(long));
  const path = pathIn(result);
  const [first = 0, last = 0] = /lines (\d+)-(\d+)/.exec(result.text)!.slice(1).map(Number);
  expect(result.text).toBe(
    `[Too long to show: 20,001 lines, with lines ${first}-${last} left out here. Read or grep the rest in ${path}]\n` +
      `${numbers(1, first - 1)}[… lines ${first}-${last} left out …]\n${numbers(last + 1, 20_000)}[Exit code 0.]`,
  );
  expect(readFileSync(path, 'utf8')).toBe(`${numbers(1, 20_000)}[Exit code 0.]`);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await host.attempt(bash(long))).text).toBe(result.text);

  await host.restart();
  const { sessions } = host.client;
  const { sessionId } = host;
  for (const permissionMode of ['ask', 'plan'] as const) {
    await sessions.updateSettings(sessionId, { permissionMode });
    for (const opening of [
      call('read', { path, offset: 9999, limit: 1 }),
      call('grep', { path, pattern: '^9999$' }),
      bash(`cat ${path}`),
    ].slice(0, permissionMode === 'plan' ? 3 : 2)) {
      expect(await host.attempt(opening)).toMatchObject({
        ...unasked,
        text: expect.stringContaining('9999'),
      });
    }
  }
  const other = await sessions.create({ projectId: host.projectId });
  expect(await host.attempt(call('read', { path }), undefined, other.id)).toMatchObject(rejected);
  await sessions.delete(sessionId);
  expect(existsSync(dirname(path))).toBe(false);
});

test('a fork, and a fork of that, open the files that their history names', async () => {
  const host = await gateHost(allowing);
  const path = pathIn(await host.attempt(bash(long)));
  const { sessions } = host.client;
  let id = host.sessionId;
  for (const _ of [1, 2]) {
    const { historyBoundary } = (await sessions.readHistory(id)).items.at(-1);
    ({ id } = await sessions.forkSession(id, { historyBoundary }));
    expect(await host.attempt(call('read', { path, limit: 1 }), undefined, id)).toMatchObject(unasked);
  }
});

test('no secret is in the file, and none is shown in part where the result is cut', async () => {
  const host = await gateHost(allowing);
  const secret = 'q7Zp4Lw9Xk2Vb8Nc5Rt1';
  saveFile(join(host.workDir, '.env'), `API_TOKEN=${secret}\n`);
  saveFile(join(host.workDir, 'log'), `${secret} `.repeat(9000));
  const result = await host.attempt(bash('cat log'));
  for (const text of [result.text, readFileSync(pathIn(result), 'utf8')]) expect(text).not.toMatch(/q7Z|Rt1/);
});

test('a link in place of the file or of its folder is neither written nor read through', async () => {
  const host = await gateHost(allowing);
  const path = pathIn(await host.attempt(bash(long)));
  const elsewhere = join(host.workDir, '../elsewhere');
  saveFile(join(elsewhere, 'mine'), 'mine');
  rmSync(path);
  symlinkSync(join(elsewhere, 'mine'), path);
  expect(await host.attempt(call('read', { path }))).toMatchObject(rejected);
  await host.attempt(bash(long));
  expect(readFileSync(path, 'utf8')).toMatch(/^1\n2\n/);

  rmSync(dirname(path), { recursive: true });
  symlinkSync(elsewhere, dirname(path));
  expect((await host.attempt(bash(long))).text).toMatch(/^\[Too long.*could not be kept.*\n1\n2\n/);
  expect([readdirSync(elsewhere), readFileSync(join(elsewhere, 'mine'), 'utf8')]).toEqual([['mine'], 'mine']);
});

test("past the bound the oldest files go, an earlier Host's too", async () => {
  const root = join(workbench().homeDir, 'outputs');
  const text = (letter: string) => letter.repeat(100_000);
  const old = await new KeptOutputs(root).keep('one', text('a'));
  const outputs = new KeptOutputs(root, 250_000);
  const paths = [old, await outputs.keep('two', text('b')), await outputs.keep('two', text('c'))];
  expect(paths.map(existsSync)).toEqual([false, true, true]);
});

describe('in the sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test('a job that began before the first long result can read it', async () => {
    const host = await sandboxHost();
    const { text } = await host.run(
      'until test -s go; do sleep 0.02; done; sed -n 9999p $(cat go)',
      undefined,
      { background: true },
    );
    saveFile(join(host.workDir, 'go'), pathIn(await host.run(long)));
    const jobId = /jobId "(.+?)"/.exec(text)![1];
    expect((await host.attempt(call('job_output', { jobId, waitMs: 20_000 }))).text).toMatch(/^9999$/m);
  });

  test("a command reads its Session's files, and can neither change them nor see another's", async () => {
    const host = await sandboxHost();
    const path = pathIn(await host.run(long));
    expect((await host.run(`sed -n 9999p ${path}`)).text).toBe('9999\n[Exit code 0.]');
    expect((await host.run(`test -w ${path} || test -w ${dirname(path)}`)).isError).toBe(true);
    const other = await host.client.sessions.create({ projectId: host.projectId });
    expect((await host.attempt(bash(`test -e ${path}`), undefined, other.id)).isError).toBe(true);
  });
});
