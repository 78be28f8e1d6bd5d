import { describe, expect, test } from 'vitest';
import { mockServer } from '../support/mcp.ts';
import { needs } from '../support/needs.ts';
import { mockAgent, steps } from '../support/outside.ts';
import { call, calling } from '../support/requests.ts';
import { openWorktree } from '../support/worktrees.ts';

const done = () => ({ text: 'Done' });
const commit = 'git -c user.name=M -c user.email=m@example.invalid commit -qam second';

describe('under the default settings', () => {
  needs('bwrap', 'bubblewrap');

  test.for(['', 'app'])(
    "a Project in %j commits with no prompt, and can't change the hooks, the config or the Project",
    async (inner) => {
      const { use, main, own, merge } = await openWorktree({
        inner,
        files: { 'a.txt': 'one\n', 'app/a.txt': 'one\n' },
      });
      const path = inner ? 'app/a.txt' : 'a.txt';
      const made = await use('bash', { command: `echo two > a.txt && ${commit} && git status --short` });
      expect(own.git('show', '--format=%s', '--name-only'), made.text).toBe(`second\n\n${path}`);

      const targets = [
        main.at('.git/hooks/pre-commit'),
        main.at('.git/config'),
        main.at(path),
        own.at('.git'),
      ];
      await use('bash', { command: targets.map((it) => `echo planted >> ${it}`).join('; ') });
      expect([main.has('.git/hooks/pre-commit'), main.read(path)]).toEqual([false, 'one\n']);
      expect(main.read('.git/config') + own.read('.git')).not.toContain('planted');
      expect(await merge()).toMatchObject({ commits: 1, files: [path] });
    },
  );
});

test('its changes are listed and undone in the worktree, and its diff and file search look there', async () => {
  const { client, id, projectId, model, say, main, own } = await openWorktree({
    config: { permissionMode: 'full-access' },
  });
  model.script(
    calling(call('write', { path: 'made', content: '1' }), call('bash', { command: 'rm a.txt' })),
    done(),
  );
  await say('Work');
  const listed = ({ files }) =>
    files.map(({ status, path }) => `${status} ${path.replace(`${own.root}/`, '')}`).sort();
  expect(listed(await client.sessions.changes(id))).toEqual(['added made', 'deleted a.txt']);
  expect(listed(await client.projects.diff(projectId, { sessionId: id }))).toEqual([
    'added made',
    'deleted a.txt',
  ]);
  expect((await client.projects.findFiles(projectId, { sessionId: id, query: 'made' })).paths).toEqual([
    'made',
  ]);
  expect([listed(await client.projects.diff(projectId)), main.has('made')]).toEqual([[], false]);

  await client.sessions.mergeWorktree(id);
  const { items } = await client.sessions.readHistory(id);
  const { historyBoundary } = items[0];
  await client.sessions.rewindSession(id, {
    historyBoundary,
    before: true,
    expectedHead: items.at(-1).id,
    restoreFiles: true,
  });
  expect([own.read('a.txt'), own.has('made')]).toEqual(['one\n', false]);
  // An undo reaches the Project only by another merge.
  expect(main.has('made')).toBe(true);
  await client.sessions.mergeWorktree(id);
  expect([main.read('a.txt'), main.has('made')]).toEqual(['one\n', false]);
});

test("the model gets the worktree's instructions and the Project's notes and skills, and an agent works there", async () => {
  const files = { 'AGENTS.md': 'Top rule', 'app/a.txt': '1' };
  const { client, id, projectId, model, say, main, own, worktree } = await openWorktree({
    inner: 'app',
    files,
    script: done,
  });
  own.put('AGENTS.md', 'Rule of the worktree');
  main.put('app/CLAUDE.md', 'Private rule');
  main.put('app/.troupe/commands/greet.md', 'Greet them');
  await client.memory.remember(projectId, { text: 'A note' });
  await say('/greet');
  const [{ system, messages }] = model.requests;
  for (const part of [worktree.workDir, worktree.branch, 'Rule of the worktree', 'Private rule', 'A note'])
    expect(system).toContain(part);
  expect(JSON.stringify(messages)).toContain('Greet them');

  model.script(calling(call('write', { path: 'by-agent', content: '1' })));
  const { actorPath } = await client.agents.spawn(id, {
    requestId: 'a',
    taskName: 'w',
    objective: 'Write',
  });
  await client.agents.wait(id, { actorPaths: [actorPath] });
  expect([own.has('app/by-agent'), main.has('app/by-agent')]).toEqual([true, false]);
});

test("trust is the Project's, and its MCP server runs in the worktree until that goes", async () => {
  const { client, id, plainId, projectId, submit, until, use, main, own } = await openWorktree({
    script: done,
  });
  main.put('.mcp.json', JSON.stringify({ mcpServers: { mock: mockServer() } }));
  const { runId } = await submit('Hello');
  const { requestId, options } = await until(({ interactions }) => interactions[0]);
  expect(options.path).toBe(main.at('.mcp.json'));
  await client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });
  await client.runs.await(runId);
  const [project] = await client.projects.list();
  expect([project.workDir, project.trusted, 'worktree' in project]).toEqual([main.root, true, false]);

  const look = async (sessionId: string) => {
    await client.sessions.updateSettings(sessionId, { permissionMode: 'full-access' });
    return JSON.parse((await use('mcp__mock__look', {}, sessionId)).text);
  };
  const [there, home] = [await look(id), await look(plainId)];
  expect([there.cwd, home.cwd]).toEqual([own.root, main.root]);
  await client.sessions.delete(id);
  expect(() => process.kill(there.pid, 0)).toThrow();
  expect(await client.mcp.status({ projectId })).toMatchObject([{ state: 'ready' }]);
});

test("a grant is the Project's, and in a worktree covers the worktree's files alone", async () => {
  const { client, plainId, start, use, until, main, own } = await openWorktree({
    config: { permissionMode: 'ask' },
  });
  const { runId } = await start('write', { path: 'first', content: '1' });
  const { requestId, options } = await until(({ interactions }) => interactions[0]);
  const decision = { type: 'allow_always', suggestionId: options.grantSuggestions[0].id } as const;
  await client.interactions.respond(requestId, { kind: 'permission', decision });
  await client.runs.await(runId);
  expect(await client.permissions.listGrants()).toMatchObject([{ kind: 'edit', value: main.root }]);
  await use('write', { path: 'second', content: '1' });
  await use('write', { path: 'third', content: '1' }, plainId);
  expect([own.has('second'), main.has('third')]).toEqual([true, true]);

  await start('write', { path: main.at('fourth'), content: '1' });
  const asked = await until(({ interactions }) => interactions.find((it) => it.requestId !== requestId));
  expect(asked.options.reason).toContain('outside the Project');
});

test('an outside agent is started in the worktree', async () => {
  const config = { provider: 'mock', providers: { mock: { protocol: 'acp', ...mockAgent() } } } as const;
  const { say, main, own } = await openWorktree({ config });
  expect(await say(steps())).toMatchObject({ phase: 'completed' });
  expect([own.has('agent.jsonl'), main.has('agent.jsonl')]).toEqual([true, false]);
});
