import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { openProject } from '../support/prompts.ts';
import { refusal } from '../support/requests.ts';

const explain = { '.troupe/commands/explain.md': 'Explain $ARGUMENTS simply.' };

test('the catalog has the commands of every place, and names the broken ones', async () => {
  const { commands } = await openProject({
    ...explain,
    '.claude/commands/git/Commit.MD':
      '\uFEFF---\r\ndescription: Use when: done\r\nargument-hint: [message]\r\n---\r\nCommit.',
    '.claude/commands/empty.md': '\n',
    '../home/commands/explain.md': 'Hidden.',
    '../home/commands/mine.md': '# Mine\nText.',
    '../.claude/commands/review.md': 'My own way.',
  });
  expect(await commands()).toMatchObject({
    commands: [
      { name: 'explain', source: 'project', description: 'Explain $ARGUMENTS simply.' },
      { name: 'git:Commit', description: 'Use when: done', argumentHint: '[message]' },
      { name: 'init', source: 'builtin' },
      { name: 'mine', source: 'user', description: 'Mine' },
      { name: 'review', source: 'user' },
      { name: 'review-lean', source: 'builtin' },
    ],
    issues: [{ path: expect.stringContaining('empty.md'), message: expect.stringContaining('no text') }],
  });
});

test('arguments fill their places once, and reading a prompt runs nothing', async () => {
  const { client, sessionId, write, model } = await openProject();
  const read = (body: string, args: string) => {
    write('.troupe/commands/c.md', body);
    return client.commands.readPrompt({ sessionId, name: 'c', args }).then(({ text }) => text);
  };
  expect(await read('$2, $1, $3, $1.50', '"a b" $1')).toBe('$1, a b, $3, $1.50');
  expect(await read('$0 $1 $ARGUMENTS[1]', 'a b')).toBe('a b b');
  expect(await read('Plain.', 'a b')).toBe('Plain.\n\nArguments: a b');
  expect(await read('[$ARGUMENTS]', '')).toBe('[]');
  await expect(read('$ARGUMENTS '.repeat(9999), 'x'.repeat(1e6))).rejects.toMatchObject(refusal('too_large'));
  expect(model.requests).toEqual([]);
});

test('a command is idempotent by its id, even once its file has changed', async () => {
  const { client, sessionId, model, write, lastSaid, restart, view } = await openProject(explain);
  const execute = (more = {}) =>
    client.commands.execute({ sessionId, inputId: 'c', name: 'explain', args: 'actors', ...more });
  const { runId } = await execute();
  await client.runs.await(runId);
  expect([view().items[0].text, lastSaid()]).toEqual(['/explain actors', 'Explain actors simply.']);
  write('.troupe/commands/explain.md', '');
  await restart();
  expect((await execute()).runId).toBe(runId);
  await expect(execute({ args: 'other' })).rejects.toMatchObject(refusal('conflict'));
  await expect(execute({ inputId: 'd', name: 'none' })).rejects.toMatchObject(refusal('not_found', '"none"'));
  expect(model.requests).toHaveLength(1);
});

test('a command that is only its arguments needs some', async () => {
  const { submit } = await openProject({ '.troupe/commands/say.md': '$ARGUMENTS' });
  await expect(submit('/say')).rejects.toMatchObject(refusal('invalid_params', 'no text'));
});

async function openRepository() {
  const host = await openProject({ ...explain, 'AGENTS.md': 'Tabs.' });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.org', ...args], {
      cwd: host.workDir,
      env: { PATH: process.env.PATH },
    });
  const commit = (path: string) => {
    host.write(path, `${path}\n`);
    git('add', '-A');
    git('commit', '-qm', path);
  };
  const start = (args = '', inputId: string = crypto.randomUUID()) =>
    host.client.review.start({ sessionId: host.sessionId, inputId, args });
  const review = async (args?: string) => {
    await host.client.runs.await((await start(args)).runId);
    return host.lastSaid().match(/(?<=^\+\+\+ b\/).*/gm);
  };
  return { ...host, git, commit, start, review };
}

test('a review has the diff that its first word names, and takes other words as its focus', async () => {
  const { git, commit, write, review, start, lastSaid, say } = await openRepository();
  await expect(start()).rejects.toMatchObject(refusal('invalid_params', 'not in a git repository'));
  git('init', '-qb', 'main');
  commit('base');
  git('checkout', '-qb', 'topic');
  commit('committed');
  git('checkout', '-q', 'main');
  commit('later');
  git('checkout', '-q', 'topic');
  await expect(start()).rejects.toMatchObject(refusal('invalid_params', 'no uncommitted changes'));
  write('staged', 'a\n');
  git('add', 'staged');
  write('new', 'a\n');

  expect(await review('error handling')).toEqual(['new', 'staged']);
  expect(lastSaid()).toContain('The user adds: error handling');
  expect(await review('--staged')).toEqual(['staged']);
  expect(await review('main')).toEqual(['committed', 'new', 'staged']);
  expect(lastSaid()).not.toMatch(/later|The user adds/);
  expect(await review('main..HEAD')).toEqual(['committed']);
  expect(await review('HEAD~1..')).toEqual(['committed']);
  await expect(start('mian..HEAD')).rejects.toMatchObject(refusal('invalid_params', 'mian..HEAD'));
  await expect(start('--output=x')).rejects.toMatchObject(refusal('invalid_params', 'no option'));
  write('big', 'line\n'.repeat(50_000));
  await say('/review');
  expect(lastSaid()).toMatch(/cut short.*\nadded big\nadded new\nadded staged$/);
});

test('a review that is asked for twice at once happens once', async () => {
  const { git, start, client, model } = await openRepository();
  git('init', '-q');
  const [first, second] = await Promise.all([start('', 'r'), start('', 'r')]);
  await client.runs.await(first.runId);
  expect([second.runId, model.requests.length]).toEqual([first.runId, 1]);
});

test('each is authorized as its own kind, and runs under its binding', async () => {
  const { git, connect, sessionId } = await openRepository();
  git('init', '-q');
  const [kinds, resolved] = [[], []];
  const client = await connect({
    async authorizeExecution({ kind }, { credentials }) {
      kinds.push(kind);
      const providers = ['scripted'];
      const lease = await credentials.registerScoped({ providers }, () => `key ${resolved.push(kind)}`);
      return { credential: { leaseId: lease.id, mode: 'scoped', providers } };
    },
  });
  for (const [index, method] of [
    (params) => client.commands.execute({ ...params, name: 'explain' }),
    client.review.start,
    client.agents.reviewLean,
  ].entries()) {
    await client.runs.await((await method({ sessionId, inputId: `${index}` })).runId);
  }
  expect([kinds, resolved]).toEqual(Array(2).fill(['command', 'review', 'agents_lean']));
});

test('a key in a file does not reach the model', async () => {
  const key = 'a-key-of-some-length';
  const { client, say, lastSaid, last } = await openProject({
    '.troupe/commands/c.md': `Use ${key}.`,
    'AGENTS.md': key,
  });
  await client.auth.login({ provider: 'scripted', key });
  await say('/c');
  expect(lastSaid()).toBe('Use [redacted].');
  expect(last().system).not.toContain(key);
});

test("an extension's handler runs once for an id, and its failure stores nothing", async () => {
  const { client, sessionId, commands, say, lastSaid, trust } = await openProject({
    '.troupe/extensions/count.mjs': `let calls = 0;
      export default { commands: {
        count: { description: 'Counts', run: (args, { sessionId }) => [++calls, args, sessionId].join(' ') },
        fail: { run() { throw new Error('No ticket.'); } },
      } };`,
  });
  const execute = (name: string) => client.commands.execute({ sessionId, inputId: name, name, args: 'a' });
  await expect(execute('count')).rejects.toMatchObject(refusal('not_found'));
  await trust();
  expect((await commands()).commands[0]).toMatchObject({
    name: 'count',
    description: 'Counts',
    source: 'extension',
  });
  await expect(client.commands.readPrompt({ sessionId, name: 'count' })).rejects.toMatchObject(
    refusal('invalid_params'),
  );
  const [{ runId }] = await Promise.all([execute('count'), execute('count')]);
  await client.runs.await(runId);
  expect(lastSaid()).toBe(`1 a ${sessionId}`);
  await say('/count b');
  expect(lastSaid()).toBe(`2 b ${sessionId}`);
  await expect(execute('fail')).rejects.toMatchObject(refusal('invalid_params', 'No ticket.'));
  expect(await client.inputs.read(sessionId, 'fail')).toBeNull();
});
