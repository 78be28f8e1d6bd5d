import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { allowOnce, openHost, reject } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { checkout } from '../support/worktrees.ts';

async function openRepository(permissionMode = 'full-access', config = {}) {
  const files = { a: 'one\n', ab: 'one\n', gone: 'one\n', staged: 'one\n' };
  const host = await openHost({ files, config: { permissionMode, ...config } });
  const { client, projectId, sessionId } = host;
  const repo = checkout(host.workDir);
  repo.init();
  repo.git('config', 'user.name', 'Person');
  repo.git('config', 'user.email', 'person@example.invalid');
  const look = async (...paths: string[]) =>
    (await client.projects.diff(projectId)).files
      .filter(({ path }) => paths.includes(path))
      .map(({ path, version }) => ({ path, version }));
  const commit = (files, message = 'Subject', requestId = randomUUID()) =>
    client.sessions.commit(sessionId, { requestId, message, files });
  const hook = (script: string) => {
    repo.put('.git/hooks/pre-commit', `#!/bin/sh\n${script}\n`);
    chmodSync(repo.at('.git/hooks/pre-commit'), 0o755);
  };
  return { ...host, repo, look, commit, hook };
}

test('the chosen files are committed once, whatever their names, and other staged work stays', async () => {
  const { repo, look, commit, hook } = await openRepository();
  const odd = ['a*', "-it's $(touch ran) é\nx", ':(top)x'];
  for (const path of ['a', 'ab', 'staged', ...odd]) repo.put(path, 'two\n');
  repo.git('add', 'staged');
  repo.put('staged', 'three\n');
  rmSync(repo.at('gone'));
  symlinkSync('nowhere', repo.at('link'));
  hook(`git diff --cached --name-only -- 'go*' | sed 's/^/checked /'`);
  const chosen = ['a', 'gone', 'link', ...odd];
  const files = await look(...chosen);
  const message = "It's `done`!\n\n# $HOME stays";

  const made = await commit(files, message, 'once');
  expect(made).toMatchObject({ id: repo.git('rev-parse', 'HEAD'), subject: "It's `done`!" });
  expect(made.output).toContain('checked gone');
  expect(repo.git('log', '-1', '--format=%B')).toBe(message);
  expect(
    repo.git('show', '--format=', '--name-only', '--no-renames', '-z').split('\0').filter(Boolean).sort(),
  ).toEqual(chosen.sort());
  expect([repo.git('status', '--short'), repo.git('show', ':staged')]).toEqual([' M ab\nMM staged', 'two']);
  expect(await commit(files, message, 'once')).toEqual(made);
  await expect(commit(files, message)).rejects.toMatchObject({ details: { reason: 'changed' } });
  expect(repo.git('rev-list', '--count', 'HEAD')).toBe('2');
});

test("git's refusals are told in its own words, and leave everything as it was", async () => {
  const { repo, look, commit, hook } = await openRepository();
  repo.put('new', 'one\n');
  const files = await look('new');
  const before = repo.state();
  async function refused(words: RegExp) {
    await expect(commit(files)).rejects.toThrow(words);
    expect(repo.state()).toEqual(before);
  }
  hook('echo "lint: 3 problems" >&2; exit 1');
  await refused(/^Nothing was committed. Git said:\nlint: 3 problems$/);
  hook('');
  repo.put('.git/MERGE_HEAD', `${repo.git('rev-parse', 'HEAD')}\n`);
  await refused(/during a merge/);
  rmSync(repo.at('.git/MERGE_HEAD'));
  repo.git('config', 'commit.gpgSign', 'true');
  repo.git('config', 'gpg.program', 'false');
  await refused(/failed to sign.*your own terminal/s);
  repo.git('config', 'user.useConfigOnly', 'true');
  repo.git('config', '--unset', 'user.email');
  await refused(/who you are/);
});

test('what a hook stages is not committed unseen, and stays to be looked at', async () => {
  const { repo, look, commit, hook } = await openRepository();
  repo.put('a', 'two\n');
  repo.put('private', 'not chosen\n');
  for (const script of ['git add -A', 'echo tidy > a; git add a']) {
    hook(`echo tidying; ${script}`);
    await expect(commit(await look('a'))).rejects.toThrow(/^Nothing was committed. A hook .*\ntidying$/);
    expect(repo.git('status', '--short')).toBe(' M a\n?? private');
  }
  await commit(await look('a'));
  expect([repo.git('show', 'HEAD:a'), repo.git('status', '--short')]).toEqual(['tidy', '?? private']);
});

test("a repository's first commit can be made, and a name never takes a folder's files along", async () => {
  const { repo, look, commit } = await openRepository();
  repo.git('checkout', '-q', '--orphan', 'fresh');
  await commit(await look('a'));
  expect(repo.git('ls-tree', '-r', '--name-only', 'HEAD')).toBe('a');
  rmSync(repo.at('a'));
  repo.put('a/b', 'one\n');
  await expect(commit(await look('a'))).rejects.toThrow('Git would also commit a/b');
  await expect(commit(await look('a', 'a/b'))).rejects.toThrow('has become a folder: a.');
});

test('a file that changes after it was shown is not committed, even while a prompt waits', async () => {
  const { repo, look, commit, client, pending, until } = await openRepository('ask');
  repo.put('a', 'two\n');
  const shown = await look('a');
  repo.put('a', 'six\n');
  await expect(commit(shown)).rejects.toMatchObject({ details: { reason: 'changed', paths: ['a'] } });

  const refused = commit(await look('a')).catch((error) => error);
  await client.interactions.respond((await pending()).requestId, reject);
  expect(await refused).toMatchObject({ details: { reason: 'not_run' } });
  await until(({ interactions }) => interactions.length === 0);

  const late = commit(await look('a')).catch((error) => error);
  const { requestId } = await pending();
  repo.put('a', 'ten\n');
  await client.interactions.respond(requestId, allowOnce);
  expect(await late).toMatchObject({ details: { reason: 'changed' } });
  expect(repo.git('rev-list', '--count', 'HEAD')).toBe('1');
});

test('a rule against commits holds, and one against something else is not in the way', async () => {
  for (const [rule, commits] of [
    ['git commit', '1'],
    ['git push', '2'],
  ]) {
    const { repo, look, commit } = await openRepository('full-access', { execPolicy: { forbid: [rule] } });
    repo.put('a', 'two\n');
    await commit(await look('a')).catch((error) => expect(error.details.reason).toBe('not_run'));
    expect(repo.git('rev-list', '--count', 'HEAD')).toBe(commits);
  }
});

describe('in the sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test("a hook runs, and what it loads from the Project has only a command's rights", async () => {
    const { repo, look, commit, hook, homeDir } = await openRepository('accept-edits');
    hook('. ./check.sh');
    repo.put('check.sh', `echo checked; touch ${homeDir}/left; git config core.fsmonitor ./check.sh; true\n`);
    expect((await commit(await look('check.sh'))).output).toContain('checked');
    expect(existsSync(`${homeDir}/left`)).toBe(false);
    expect(repo.read('.git/config')).not.toContain('fsmonitor');
  });
});
