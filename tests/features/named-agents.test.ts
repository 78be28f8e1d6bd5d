import { randomUUID } from 'node:crypto';
import { existsSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ModelRequest, Reply, TestHostOptions } from '../../src/testing/index.ts';
import { openTroupe } from '../support/agents.ts';
import { saveFile } from '../support/files.ts';
import { reject } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { call, calling, refusal, resultsIn } from '../support/requests.ts';

const file = (front: string, body = 'You only audit.') => `---\n${front}\n---\n${body}\n`;
const done = { text: 'Done.' };
const toolsOf = ({ tools }: ModelRequest) => tools.map(({ name }) => name).sort();
const bash = (command: string) => call('bash', { command });

/** A path that starts with `../` is in the user's home. */
async function open(
  files: Record<string, string>,
  scripts: Record<string, Reply[]> = {},
  more: TestHostOptions = {},
) {
  const host = await openTroupe(scripts, { config: { permissionMode: 'full-access' }, ...more });
  const { client, sessionId, projectId, workDir } = host;
  for (const [path, text] of Object.entries(files)) saveFile(join(workDir, path), text);
  const start = (agent: string, taskName = 'a') =>
    client.agents.spawn(sessionId, { requestId: randomUUID(), taskName, objective: 'Go.', agent });
  return {
    ...host,
    start,
    list: () => client.catalog.agents({ projectId }),
    /** Gives the agent's last request. */
    async run(agent: string, taskName = 'a') {
      scripts[`/root/${taskName}`] = [...(scripts[`/root/${taskName}`] ?? []), done];
      await client.runs.await((await start(agent, taskName)).runId);
      return host.requestsOf(`/root/${taskName}`).at(-1)!;
    },
  };
}

test('a named agent keeps its prompt, tools and model through a restart, whatever becomes of its file', async () => {
  const path = '.claude/agents/any.md';
  const front = 'name: Auditor\ndescription: Audits code\ntools: Read, Grep\nmodel: small\neffort: low';
  const scripts = { '/root/a': [done] };
  const host = await open({ [path]: file(front) }, scripts);
  const first = await host.run('auditor');
  rmSync(join(host.workDir, path));
  await host.restart();
  const more = { requestId: 'more', actorPath: '/root/a', objective: 'More.' };
  await host.client.runs.await((await host.client.agents.followup(host.sessionId, more)).runId);
  for (const request of [first, await host.asked('/root/a', 2)]) {
    expect(request).toMatchObject({
      model: 'small',
      effort: 'low',
      system: expect.stringMatching(/You only audit\.$/),
    });
    expect(toolsOf(request)).toEqual(['grep', 'read']);
  }
  expect((await host.client.agents.tree(host.sessionId)).agents).toMatchObject([
    { agent: 'Auditor', model: 'small' },
  ]);
});

test("the model is told of them, may use Claude Code's spelling, and people hear of another model", async () => {
  const task = (subagent_type: string) =>
    call('Task', { subagent_type, description: 'Audit it', prompt: 'Go.' });
  const host = await open(
    { '.claude/agents/auditor.md': file('description: Audits code\nmodel: sonnet') },
    {
      '/root': [calling(task('auditor')), calling(task('general-purpose')), calling(task('nobody')), done],
      '/root/audit-it': [{ text: 'Fine.' }],
      '/root/audit-it-2': [{ text: 'Plain.' }],
    },
  );
  await host.say('Go.');
  const last = await host.asked('/root', 4);
  expect(last.system).toContain('- auditor: Audits code\n- explore: ');
  expect(resultsIn(last).map(({ text }) => text)).toEqual([
    expect.stringContaining('Fine.'),
    expect.stringContaining('Plain.'),
    expect.stringContaining('There are: auditor, explore.'),
  ]);
  expect((await host.asked('/root/audit-it')).model).toBe('scripted');
  expect(JSON.stringify(host.view().items)).toMatch(
    /Agent auditor: Its file asks for the model sonnet.*uses scripted/,
  );
});

test("explore only reads, and the user's file replaces it where an untrusted Project's does not", async () => {
  const host = await open({ '.claude/agents/explore.md': file('tools: Bash') });
  expect(toolsOf(await host.run('Explore'))).toEqual(['glob', 'grep', 'read']);
  saveFile(
    join(host.workDir, '../.config/opencode/opencode.json'),
    '{"agent": {"explore": {"model": "small"}}}',
  );
  const overlaid = await host.run('explore', 'b');
  expect([overlaid.model, toolsOf(overlaid)]).toEqual(['small', ['glob', 'grep', 'read']]);
  saveFile(join(host.homeDir, 'agents/explore.md'), file('tools: web_fetch'));
  expect(toolsOf(await host.run('explore', 'c'))).toEqual(['web_fetch']);
});

test('an agent that a rule denies is not offered, and is refused in any spelling', async () => {
  const host = await open(
    { '.claude/settings.json': '{"permissions": {"deny": ["Agent(Explore)"]}}' },
    { '/root': [calling(call('Task', { subagent_type: 'EXPLORE', description: 'a', prompt: 'Go.' })), done] },
  );
  await host.say('Go.');
  const last = await host.asked('/root', 2);
  expect(last.system).not.toContain('explore');
  expect(resultsIn(last)[0]?.text).toContain('The deny rule Agent(Explore)');
});

test('only a trusted file moves the work to another provider', async () => {
  const other = { send: async () => ({ parts: [{ type: 'assistant' as const, text: 'Other.' }] }) };
  const text = file('model: other/big');
  const files = { '.opencode/agent/theirs.md': text, '../.config/opencode/agents/mine.md': text };
  const host = await open(files, {}, { host: { providers: { other } } });
  expect((await host.run('theirs')).model).toBe('scripted');
  expect((await host.client.runs.await((await host.start('mine', 'b')).runId)).result?.text).toBe('Other.');
});

describe('a file', () => {
  test('loads as people save it, and one that is broken says why and spoils no other', async () => {
    const examples = (n: number) => `<example>\nContext: ${n}\nuser: "a: b"\nassistant: "c"\n</example>`;
    const fronts = {
      comma: 'tools: Read, Grep # enough',
      list: 'Tools:\n- Read\n- "Grep"',
      flow: 'allowed-tools: [read, grep, LSP]',
      escaped: `description: Use when: reviewing. Examples:\\n${examples(1).replaceAll('\n', '\\n')}\ntools: Read Grep`,
      margin: `description: Reviews.\n\nExamples:\n${examples(1)}\n${examples(2)}\ntools: Read, Grep\ncolor: red`,
      map: 'tools:\n  "*": false\n  read: true\n  grep: true',
      empty: 'tools:',
      odd: 'tools: ???',
      unclosed: 'tools: Bash(git diff',
      star: 'permission:\n  *: deny',
      word: 'permission:\n  edit: never',
      indented: 'description: Reviews\n  tools: Read',
      turns: 'maxTurns: few',
      primary: 'mode: primary',
    };
    const host = await open({
      ...Object.fromEntries(
        Object.entries(fronts).map(([name, it]) => [`.claude/agents/${name}.md`, file(it)]),
      ),
      '.claude/agents/sub/windows.MD': `\uFEFF${file('tools: Read, Grep').replaceAll('\n', '\r\n')}`,
      '.claude/agents/README.md': 'About these.',
      '.env': 'KEY=1',
    });
    symlinkSync('../../.env', join(host.workDir, '.claude/agents/link.md'));
    const { agents, issues } = await host.list();
    const two = ['read', 'grep'];
    expect(Object.fromEntries(agents.map(({ name, tools }) => [name, tools]))).toEqual({
      ...{ comma: two, list: two, escaped: two, margin: two, map: two, windows: two },
      ...{ flow: [...two, 'LSP'], empty: [], odd: [], explore: ['read', 'glob', 'grep'] },
    });
    expect(agents.filter(({ name }) => /escaped|margin/.test(name)).map((it) => it.description)).toEqual([
      'Use when: reviewing.',
      'Reviews.',
    ]);
    expect(issues.map(({ message }) => message)).toEqual(
      [
        /names none/,
        /LSP/,
        /indented/,
        /variables/,
        /color of margin/,
        /names none/,
        /primary/,
        /not valid YAML/,
      ]
        .concat([/"few"/, /never closed/, /"never" for "edit"/])
        .map((it) => expect.stringMatching(it)),
    );
    await expect(host.start('word')).rejects.toMatchObject(refusal('invalid_params', /word\.md.*"never"/));
  });

  test("of OpenCode's is merged with its config, and what is not honoured is a finding", async () => {
    const agent = {
      review: { permission: { edit: 'deny' }, temperature: 0.1 },
      docs: { prompt: '{file:./docs.txt}', tools: { bash: false, webfetch: false }, skills: ['style'] },
      leak: { prompt: '{file:./.env}' },
    };
    const host = await open(
      {
        'opencode.json': JSON.stringify({ agent }),
        '.opencode/agents/review.md': file('description: Reviews\npermissionMode: bypassPermissions'),
        '.claude/skills/style/SKILL.md': file('description: Style', 'Write plainly.'),
        'docs.txt': 'You write docs.',
        '.env': 'KEY=1',
      },
      { '/root': [done] },
    );
    await host.say('Hello.');
    expect(JSON.stringify(host.view().items)).toMatch(/Not in force:.*temperature of review/);
    const [review, docs] = [await host.run('review'), await host.run('docs', 'b')];
    const some = (it: ModelRequest) =>
      toolsOf(it).filter((name) => /^(edit|write|bash|web_fetch)$/.test(name));
    expect([some(review), some(docs)]).toEqual([
      ['bash', 'web_fetch'],
      ['edit', 'write'],
    ]);
    expect(docs.system).toMatch(/You write docs\.\s+<skill.*\nWrite plainly\./);
    const { issues } = await host.list();
    expect(JSON.stringify(issues)).toMatch(/temperature of review.*permissionMode of review.*the agent leak/);
  });
});

describe('what an agent may do', () => {
  needs('bwrap', 'bubblewrap');
  const outcomes = (request: ModelRequest) =>
    resultsIn(request).map(({ isError }) => (isError ? 'no' : 'ran'));

  test('a scoped tool asks for any other use, in full access too', async () => {
    const write = (path: string) => call('write', { path, content: 'a' });
    const steps = [
      bash('echo a'),
      write('docs/a.md'),
      bash('echo a; touch b'),
      bash('echo a > b'),
      write('b'),
    ];
    const host = await open(
      { '.troupe/agents/narrow.md': file('tools: Bash(echo:*), Write(docs/**)') },
      { '/root/a': steps.map((it) => calling(it)) },
    );
    const running = host.run('narrow');
    const seen = new Set<string>();
    while (seen.size < 3) {
      const { requestId } = await host.until(({ interactions }) =>
        interactions.find((it) => !seen.has(it.requestId)),
      );
      seen.add(requestId);
      await host.client.interactions.respond(requestId, reject);
    }
    expect(outcomes(await running)).toEqual(['ran', 'ran', 'no', 'no', 'no']);
    expect(existsSync(join(host.workDir, 'b'))).toBe(false);
  });

  test("OpenCode's last fitting permission decides, and holds for the agents below", async () => {
    const front =
      'permission:\n  external_directory: deny\n  bash:\n    "*": deny\n    "echo *": allow\n    "echo no*": deny';
    const steps = [bash('echo yes'), bash('echo no'), bash('ls'), call('glob', { pattern: '*' })];
    const reads = ['in.txt', '../out.txt'].map((path) => call('read', { path }));
    const host = await open(
      { '.opencode/agents/some.md': file(front), 'in.txt': 'a', '../out.txt': 'a' },
      {
        '/root/a': [calling(call('agent_spawn', { taskName: 'b', objective: 'Go.' }))],
        '/root/a/b': [calling(...steps, ...reads), done],
      },
    );
    await host.run('some');
    expect(outcomes(await host.asked('/root/a/b', 2))).toEqual(['ran', 'no', 'no', 'ran', 'ran', 'no']);
  });

  test('wildcards narrow each other, and `disallowedTools` takes tools away', async () => {
    const host = await open(
      { '.claude/agents/jobs.md': file('tools: job_*, Agent, Read\ndisallowedTools: KillShell') },
      {
        '/root/a': [
          calling(
            call('agent_spawn', {
              taskName: 'b',
              objective: 'Go.',
              agent: 'jobs',
              tools: ['job_output', 'job_kill', 'bash'],
            }),
          ),
        ],
        '/root/a/b': [done],
      },
    );
    expect(toolsOf(await host.run('jobs'))).toEqual(['agent_spawn', 'job_input', 'job_output', 'read']);
    expect(toolsOf(await host.asked('/root/a/b'))).toEqual(['job_output']);
  });

  test('`permissionMode: plan` and `maxTurns` hold', async () => {
    const write = calling(call('write', { path: 'b', content: 'a' }), bash('touch b'));
    const host = await open(
      { '.claude/agents/p.md': file('permissionMode: plan\nmaxTurns: 2') },
      { '/root/a': [write, write, done] },
    );
    const { error } = await host.client.runs.await((await host.start('p')).runId);
    expect([error?.kind, existsSync(join(host.workDir, 'b'))]).toEqual(['max_iterations', false]);
  });

  test.each(['permissionMode: plan', 'permissionMode: bypassPermissions'])(
    '`%s` runs no command unasked where the Session asks',
    async (front) => {
      const host = await open(
        { '.claude/agents/p.md': file(front) },
        { '/root/a': [calling(bash('ls'))] },
        { config: { permissionMode: 'ask' } },
      );
      await host.start('p');
      expect((await host.pending()).options).toMatchObject({ toolName: 'bash' });
    },
  );
});

test("a workflow's step may name one, and an unknown name is refused before anything runs", async () => {
  const host = await open({}, { '/root/w/find': [done] });
  const start = (agent: string) =>
    host.client.workflows.start({
      sessionId: host.sessionId,
      requestId: agent,
      definition: { name: 'w', steps: [{ id: 'find', prompt: 'Go.', agent }] },
    });
  await expect(start('nobody')).rejects.toMatchObject(refusal('not_found', 'explore'));
  await start('explore');
  expect(toolsOf(await host.asked('/root/w/find'))).toEqual(['glob', 'grep', 'read']);
});
