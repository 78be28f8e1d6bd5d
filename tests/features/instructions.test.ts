import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openProject } from '../support/prompts.ts';
import { call, calling, refusal, saidIn } from '../support/requests.ts';

const rulesIn = (system: string) => system.match(/Rule \w+/g);

test("the home's, then the repository's from its root down", async () => {
  const { client, workDir, last } = await openProject({
    '../AGENTS.md': 'Rule above',
    '../home/AGENTS.md': 'Rule home',
    '../.claude/CLAUDE.md': 'Rule claude',
    '.git/HEAD': '',
    'AGENTS.md': '\uFEFFRule root\r\nTabs.\r\n',
    'CLAUDE.md': 'Rule beside',
    'apps/CLAUDE.md': 'Rule apps',
    'apps/web/Agents.md': 'Rule web',
    'apps/web/src/AGENTS.md': 'Rule below',
  });
  const { projectId } = await client.projects.register(join(workDir, 'apps/web'));
  const { id: sessionId } = await client.sessions.create({ projectId });
  await client.runs.await((await client.inputs.submit({ sessionId, inputId: 'a', text: 'Hi' })).runId);
  expect(rulesIn(last().system)).toEqual(['Rule home', 'Rule root', 'Rule beside', 'Rule apps', 'Rule web']);
  expect(last().system).toContain('>\nRule root\nTabs.\n</file>');
});

test('outside a repository only the Project counts, and a change shows in the next Run', async () => {
  const { say, last, write, workDir } = await openProject({
    '../AGENTS.md': 'Rule above',
    '../.claude/CLAUDE.md': 'Rule claude',
  });
  const rules = () => say('Hi').then(() => rulesIn(last().system));
  expect(await rules()).toEqual(['Rule claude']);
  for (const rule of ['Rule one', 'Rule two']) {
    write('AGENTS.md', rule);
    expect(await rules()).toEqual(['Rule claude', rule]);
  }
  rmSync(join(workDir, 'AGENTS.md'));
  expect(await rules()).toEqual(['Rule claude']);
});

test.each([
  ['UTF-16', Buffer.from('\uFEFFRule', 'utf16le'), 'Save it as UTF-8'],
  ['too large', 'Rule big '.repeat(40_000), 'promptFileBytes'],
])('a file that is %s is reported once, and the rest count', async (_, text, cause) => {
  const { say, last, notices } = await openProject({ 'AGENTS.md': text, '../home/AGENTS.md': 'Rule home' });
  await say('One');
  await say('Two');
  expect(rulesIn(last().system)).toEqual(['Rule home']);
  expect(notices()).toEqual([expect.stringMatching(new RegExp(`project/AGENTS.md was left out.*${cause}`))]);
});

test("a link out of the repository needs trust, and none leads into Troupe's home", async () => {
  const { say, last, notices, workDir, homeDir, trust } = await openProject({
    '../notes.md': 'Rule outside',
  });
  const file = join(workDir, 'AGENTS.md');
  symlinkSync('../notes.md', file);
  await say('Hi');
  expect([rulesIn(last().system), notices()]).toEqual([null, [expect.stringContaining('troupe trust')]]);
  await trust();
  await say('Hi');
  expect(rulesIn(last().system)).toEqual(['Rule outside']);

  for (const [make, cause] of [
    [() => symlinkSync(join(homeDir, 'config.json'), file), "Troupe's home"],
    [() => symlinkSync(join(homeDir, 'profiles/default/troupe.db'), file), 'profile folder'],
    [() => symlinkSync('gone.md', file), 'leads nowhere'],
    [() => mkdirSync(file), 'not a regular file'],
  ] as const) {
    rmSync(file);
    make();
    await say('Hi');
    expect(notices().at(-1)).toContain(cause);
    expect(last().system).not.toContain('<file');
  }
});

test('the lean review quotes each file, and is refused where there is none', async () => {
  const { client, sessionId, write, lastSaid, view } = await openProject();
  const lean = () => client.agents.reviewLean({ sessionId, inputId: 'lean', args: 'the tests' });
  await expect(lean()).rejects.toMatchObject(refusal('invalid_params', 'no AGENTS.md'));
  write('AGENTS.md', 'Rule one');
  await client.runs.await((await lean()).runId);
  expect(lastSaid()).toMatch(/what can go.*The user adds: the tests.*AGENTS.md">\nRule one/s);
  expect(view().items[0].text).toBe('/review-lean the tests');
});

test("each agent's files are found, in the folders that the environment names", async () => {
  const { say, last, notices } = await openProject({
    '../.config/opencode/AGENTS.md': 'Rule opencode',
    '../.codex/AGENTS.md': 'Rule replaced',
    '../.codex/AGENTS.override.md': 'Rule codex',
    '../.claude/CLAUDE.md': 'Rule claude',
    '../.claude/rules/mine.md': 'Rule mine',
    'AGENTS.md': 'Rule replaced',
    'AGENTS.override.md': 'Rule override',
    '.claude/CLAUDE.md': 'Rule dot',
    '.claude/rules/deep/er/a.md': '---\nglobs: "*.ts"\n---\nRule deep',
    '.claude/rules/later.md': '---\npaths: src/**\n---\nRule later',
    'CLAUDE.local.md': 'Rule local',
    'opencode.jsonc': '// Ours\n{ "instructions": ["docs/*.md", "https://example.org/a.md"] }',
    'docs/a.md': 'Rule listed',
    'docs/old/b.md': 'Rule unlisted',
  });
  await say('Hi');
  expect(rulesIn(last().system).join().replaceAll('Rule ', '')).toBe(
    'opencode,codex,claude,mine,dot,deep,override,local,listed',
  );
  expect(notices()).toEqual([
    expect.stringMatching(/In force:.*later.md.*Not in force:.*AGENTS.override.md takes.*globs.*a URL/s),
  ]);
});

test('what AGENTS.md and CLAUDE.md share is sent once, and the rest of both', async () => {
  const shared = '## Tests\nRule shared\n```sh\n# Rule comment\n```\n';
  const { say, last, write } = await openProject({
    'AGENTS.md': `# AGENTS.md\n${shared}## Style\nRule agents`,
    'CLAUDE.md': `# CLAUDE.md\n${shared}## Style\nRule claude`,
  });
  const rules = () => say('Hi').then(() => rulesIn(last().system));
  expect(await rules()).toEqual(['Rule shared', 'Rule comment', 'Rule agents', 'Rule claude']);
  write('CLAUDE.md', '@AGENTS.md');
  expect(await rules()).toEqual(['Rule shared', 'Rule comment', 'Rule agents']);
});

test('imports start at the importing file, come once each, and end in a cycle or at their depth', async () => {
  const { say, last, notices } = await openProject({
    'AGENTS.md': [
      '\uFEFFSee @docs/a.md, (@README) and **@my\\ notes.md#part**. Also @docs/gone.md and @docs/a.md.',
      'Ask @alice or me@no.md about @types/node, @docs, `@no.md` and ``a ` @no.md``.',
      '<!-- @no.md -->',
      '1. ~~~\n   @no.md\n   ~~~',
      '````\n```\n@no.md\n```\n````',
      '@1.md',
    ].join('\r\n'),
    'docs/a.md': 'Rule a @b.md',
    'docs/b.md': 'Rule b @../AGENTS.md @./a.md',
    README: 'Rule readme',
    'my notes.md': 'Rule notes',
    'no.md': 'Rule no',
    ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`${n}.md`, `Rule ${n} @${n + 1}.md`])),
  });
  await say('Hi');
  expect(rulesIn(last().system).join().replaceAll('Rule ', '')).toBe('a,b,readme,notes,1,2,3,4');
  expect(notices()[0].split('\n')).toEqual([
    expect.stringMatching(/docs\/gone.md was left out.*AGENTS.md imports it/),
    expect.stringMatching(/5.md was left out.*importHops/),
  ]);
});

test('an import leaves the repository only with trust, and never brings secrets or what is denied', async () => {
  const { say, last, trust, client } = await openProject({
    'AGENTS.md': '@~/notes.md @../notes.md @.env @.npmrc @~/.ssh/id_rsa @private/a.md @asked.log @big.md',
    '../notes.md': 'Rule outside',
    '../.ssh/id_rsa': 'Rule key',
    '.env': 'Rule env',
    '.npmrc': 'Rule npm',
    'private/a.md': 'Rule private',
    'asked.log': 'Rule asked',
    'big.md': 'Rule big '.repeat(40_000),
    '.claude/settings.json': '{ "permissions": { "ask": ["Read(./asked.log)"] } }',
  });
  await client.config.patch({ denyRead: ['private'] });
  await say('Hi');
  expect(rulesIn(last().system)).toBeNull();
  await trust();
  await say('Hi');
  expect(rulesIn(last().system)).toEqual(['Rule outside']);
});

const use = (name: string, input: object) => calling(call(name, input));

test("a folder's instructions and a rule with paths join when the model first works there", async () => {
  const { say, last, lastSaid, model, notices, client, sessionId } = await openProject({
    'AGENTS.md': 'Rule root',
    'api/AGENTS.md': 'Rule api @style.md',
    'api/style.md': 'Rule style',
    'api/v1/a.txt': 'a',
    'web/CLAUDE.md': 'Rule web',
    'cli/AGENTS.md': 'Rule cli',
    'node_modules/x/AGENTS.md': 'Rule foreign',
    'node_modules/x/a.txt': 'a',
    '.claude/rules/ts.md': '---\r\npaths:\r\n  - "lib/**"  # old\r\n  - **/*.{ts,tsx}\r\n---\r\nRule typed',
  });
  await client.config.patch({ permissionMode: 'full-access' });
  const work = async (name: string, input: object) => {
    model.script(use(name, input), { text: 'ok' });
    await say('Go');
    return rulesIn(saidIn(last()).join());
  };
  expect(await work('read', { path: 'node_modules/x/a.txt' })).toBeNull();
  expect(await work('grep', { pattern: 'nothing', path: 'web' })).toBeNull();
  const before = last();
  expect(await work('read', { path: 'api/v1/a.txt' })).toEqual(['Rule api', 'Rule style']);
  expect(notices().at(-1)).toBe('Following api/AGENTS.md, api/style.md.');
  expect(await work('read', { path: 'api/v1/a.txt' })).toEqual(['Rule api', 'Rule style']);
  expect((await work('write', { path: 'web/new/a.tsx', content: '' })).slice(2)).toEqual([
    'Rule web',
    'Rule typed',
  ]);
  expect(lastSaid()).toContain('check those against them');
  expect((await work('bash', { command: 'true', workdir: 'cli' })).at(-1)).toBe('Rule cli');
  expect(last().system).toBe(before.system);
  expect(last().messages.slice(0, before.messages.length)).toEqual(before.messages);

  model.script({ text: 'Long. '.repeat(3000) }, { text: 'ok' }, { text: 'A summary.' });
  await say('One');
  await say('Two');
  await client.sessions.compact(sessionId);
  expect(await work('read', { path: 'api/v1/a.txt' })).toEqual(['Rule api', 'Rule style']);
  expect(notices().filter((it) => it.startsWith('Following api'))).toHaveLength(2);
});

test("an agent gets a folder's instructions in its own context", async () => {
  const { say, model } = await openProject({ 'api/AGENTS.md': 'Rule api', 'api/a.txt': 'a' });
  const read = use('read', { path: 'api/a.txt' });
  model.script(read, use('agent_spawn', { taskName: 'look', objective: 'Look.' }), read);
  await say('Go');
  const rules = model.requests.map((request) => rulesIn(saidIn(request).join()));
  expect(rules.slice(2, 4)).toEqual([null, ['Rule api']]);
});

test('/init asks for a new AGENTS.md, or for edits to the one that is there', async () => {
  const { say, lastSaid, write, workDir } = await openProject({ 'CLAUDE.md': 'Rule claude' });
  await say('/init the tests');
  expect(lastSaid()).toMatch(/^Write .*project\/AGENTS.md.*do not repeat.*CLAUDE.md.*adds: the tests/s);
  write('Agents.md', 'Rule one');
  await say('/init');
  expect(lastSaid()).toContain(`Improve ${workDir}/Agents.md`);
});
