import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { openHost } from '../support/host.ts';
import { call, calling, refusal, resultsIn } from '../support/requests.ts';

test('one directory has one id, however it is spelled, in a race and after a restart', async () => {
  const { client, workDir, restart } = await openHost({ files: { 'my app/a': '' } });
  const dir = join(workDir, 'my app');
  symlinkSync(dir, join(workDir, 'link'));
  const spellings = [dir, `${dir}/`, `${dir}/../my app/.`, join(workDir, 'link')];
  const [first, ...others] = await Promise.all(spellings.map((path) => client.projects.register(path)));
  expect(first).toMatchObject({ workDir: dir, displayName: 'my app' });
  expect(first.projectId).not.toContain('my app');
  expect(others).toEqual([first, first, first]);
  await restart();
  expect((await client.projects.list()).map((it) => it.workDir).sort()).toEqual([workDir, dir]);
  expect(await client.projects.register(dir)).toEqual(first);
});

test('what is no directory is refused by name', async () => {
  const { client, workDir } = await openHost({ files: { file: '' } });
  for (const path of [join(workDir, 'file'), join(workDir, 'missing'), 'relative', `${workDir}/a\0b`]) {
    for (const ask of [client.projects.register, client.projects.listDirectories]) {
      await expect(ask(path)).rejects.toMatchObject(refusal('invalid_params', path));
    }
  }
  expect(await client.projects.list()).toHaveLength(1);
});

test('a listing has directories and links to them, and starts at the home folder', async () => {
  const { client, workDir } = await openHost({ files: { 'b/x': '', 'a/x': '', file: '' } });
  symlinkSync('a', join(workDir, 'c'));
  symlinkSync('nowhere', join(workDir, 'd'));
  expect(await client.projects.listDirectories(workDir)).toEqual({
    path: workDir,
    parentPath: dirname(workDir),
    entries: ['a', 'b', 'c'].map((name) => ({ name, path: join(workDir, name) })),
  });
  expect((await client.projects.listDirectories()).path).toBe(dirname(workDir));
  expect(await client.projects.listDirectories('/')).not.toHaveProperty('parentPath');
});

test('a Project is removed only when it has no Session, and its files stay', async () => {
  const { client, projectId, sessionId, workDir } = await openHost({ files: { kept: '' } });
  await client.sessions.archive(sessionId);
  await expect(client.projects.remove(projectId)).rejects.toMatchObject(refusal('conflict', 'archived'));
  await client.sessions.delete(sessionId);
  await client.projects.remove(projectId);
  expect(await client.projects.list()).toEqual([]);
  expect(existsSync(join(workDir, 'kept'))).toBe(true);
  await expect(client.projects.remove(projectId)).rejects.toMatchObject(refusal('not_found'));
  await expect(client.sessions.create({ projectId })).rejects.toMatchObject(refusal('not_found'));
});

test('of a removal and a new Session, one wins', async () => {
  const { client, workDir } = await openHost();
  mkdirSync(join(workDir, 'other'));
  const { projectId } = await client.projects.register(join(workDir, 'other'));
  const ends = await Promise.allSettled([
    client.sessions.create({ projectId }),
    client.projects.remove(projectId),
  ]);
  expect(ends.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('a client cannot choose where a Session works', async () => {
  const { client, projectId, workDir, homeDir } = await openHost({
    config: { permissionMode: 'full-access' },
  });
  await expect(client.sessions.create({ projectId, workDir: homeDir, cwd: homeDir })).rejects.toThrow(
    /Unknown param "workDir".*Unknown param "cwd"/s,
  );
  const { id: sessionId } = await client.sessions.create({ projectId });
  const { runId } = await client.runs.startTool({
    sessionId,
    inputId: 'a',
    ...call('bash', { command: 'pwd' }),
  });
  expect((await client.runs.await(runId)).result.text.split('\n')[0]).toBe(workDir);
});

test('a command in a Project whose folder has gone says so', async () => {
  const { say, model, workDir } = await openHost({
    script: ({ messages }) => {
      rmSync(workDir, { recursive: true, force: true });
      return messages.length === 1 ? calling(call('bash', { command: 'ls' })) : { text: 'It is gone.' };
    },
    config: { permissionMode: 'full-access' },
  });
  expect((await say('look')).phase).toBe('completed');
  expect(resultsIn(model.requests[1])).toMatchObject([
    { isError: true, text: expect.stringContaining(workDir) },
  ]);
});

test('among many files an exact name comes first, any query is safe, and a bare @ lists anew', async () => {
  const many = Array.from({ length: limits.findFilesKeptFrom }, (_, at) => [`lib/a.ts${at}`, '']);
  const files = { ...Object.fromEntries(many), 'x/y/z/A.ts': '', 'x/[id] (2).tsx': '' };
  const { client, workDir } = await openHost({ files });
  const { projectId } = await client.projects.register(workDir);
  const find = async (query) => (await client.projects.findFiles(projectId, { query, limit: 1 })).paths;
  expect(await find('a.ts')).toEqual(['x/y/z/A.ts']);
  expect(await find('./x/[id] (2).tsx')).toEqual(['x/[id] (2).tsx']);
  expect(await find('4077 lats')).toEqual(['lib/a.ts4077']);
  for (const odd of ['\\', '^]-*', '0\0l', '7'.repeat(100)]) expect(await find(odd)).toEqual([]);
  writeFileSync(join(workDir, 'new.md'), '');
  expect([await find(''), await find('new.md')]).toEqual([['new.md'], ['new.md']]);
});

test('files are found by a fuzzy query, less the ignored ones, and never more than asked for', async () => {
  const files = { '.gitignore': 'out\n', 'out/parser.js': '', 'src/parser.ts': '', 'src/my é.ts': '', z: '' };
  const { client, workDir } = await openHost({ files });
  const { projectId } = await client.projects.register(workDir);
  const find = async (query, limit?) => (await client.projects.findFiles(projectId, { query, limit })).paths;
  expect(await find('SPars')).toEqual(['src/parser.ts']);
  expect(await find('my é')).toEqual(['src/my é.ts']);
  expect(await find('--help')).toEqual([]);
  expect(await find('', 2)).toEqual(['.gitignore', 'z']);
  rmSync(workDir, { recursive: true });
  await expect(find('')).rejects.toMatchObject(refusal('not_found', workDir));
});
