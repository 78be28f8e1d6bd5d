import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolCallOf } from '../../src/cli/acp/tool-call.ts';
import { toolLines } from '../../src/cli/tui/draw/tool.ts';
import { filesShown } from '../../src/client/prompts.ts';
import { openProject } from '../checkpoints/project.ts';
import { allowOnce, openHost } from '../support/host.ts';
import { call, calling, resultsIn } from '../support/requests.ts';
import { bash, gateHost, keep } from './permissions-world.ts';

const text = (body: string) => `*** Begin Patch\n${body}\n*** End Patch`;
const patch = (body: string) => call('apply_patch', { input: text(body) });
const add = (path: string) => `*** Add File: ${path}\n+x`;
const move = (from: string, to: string) => `*** Update File: ${from}\n*** Move to: ${to}`;

test('a model is offered the tool for editing that it knows', async () => {
  const host = await openHost({ script: () => ({ text: 'ok' }) });
  const offered = async () => {
    await host.say('go');
    const { tools, system } = host.model.requests.at(-1)!;
    const names = tools.map(({ name }) => name).filter((name) => /^(edit|apply_patch)$/.test(name));
    return [names, system.includes('apply_patch')];
  };
  expect(await offered()).toEqual([['edit'], false]);
  await host.client.sessions.updateSettings(host.sessionId, { model: 'gpt-5' });
  expect(await offered()).toEqual([['apply_patch'], true]);
});

test.each([
  ['a new file outside', add('../out'), /outside the Project/],
  ['a move to outside', move('a', '../out'), /outside the Project/],
  ['a move from outside', move('../theirs', 'b'), /outside the Project/],
  ['a delete outside', '*** Delete File: ../theirs', /outside the Project/],
  ['a move to a hook', move('a', '.git/hooks/pre-commit'), /make code run later/],
])('%s asks, and once rejected changes no file', async (_, body, reason) => {
  const host = await gateHost({ permissionMode: 'accept-edits' }, { files: { a: 'a\n' } });
  writeFileSync(join(host.workDir, '../theirs'), 'theirs\n');
  const { asked } = await host.attempt(patch(`${add('first')}\n${body}`));
  expect(asked).toMatchObject([{ reason: expect.stringMatching(reason) }]);
  expect(filesShown(asked[0])).toHaveLength(2);
  expect(['first', 'a', '../theirs', '../out'].map(host.has)).toEqual([false, true, true, false]);
});

test.each([
  [{ permissionMode: 'plan' }, /plan mode/],
  [{ permissionMode: 'full-access', denyRead: ['a'] }, /denyRead/],
])('with %j a move is refused', async (config, why) => {
  const host = await gateHost(config, { files: { a: 'a\n' } });
  const refused = { asked: [], text: expect.stringMatching(why) };
  expect(await host.attempt(patch(`${add('first')}\n${move('a', 'b')}`))).toMatchObject(refused);
  expect(['first', 'b'].map(host.has)).toEqual([false, false]);
});

test('one approval covers all its files, but only as they were shown', async () => {
  const host = await gateHost({ permissionMode: 'ask' }, { files: { a: 'a\n' } });
  const both = patch(`${add('first')}\n*** Delete File: a`);
  const saving = () => {
    writeFileSync(join(host.workDir, 'a'), 'mine\n');
    return allowOnce;
  };
  expect((await host.attempt(both, saving)).text).toMatch(/^a changed while this call waited/);
  expect(['first', 'a'].map(host.has)).toEqual([false, true]);
  const { asked } = await host.attempt([call('read', { path: 'a' }), both], keep('allow_session'));
  expect([asked.length, host.has('first'), host.has('a')]).toEqual([1, true, false]);
});

test('a hook that guards edit is shown each change of a patch or a list', async () => {
  const guard = ({ name, input }) => ({ block: name === 'edit' && input.newText.includes('TODO') });
  const host = await gateHost(
    { permissionMode: 'full-access' },
    { files: { a: 'a\n' }, host: { hooks: { 'tool:before': guard } } },
  );
  const edits = (newText) => [
    { oldText: 'a', newText: 'b' },
    { oldText: 'b', newText },
  ];
  for (const what of [
    patch('*** Update File: a\n-a\n+TODO'),
    patch('*** Add File: b\n+TODO'),
    bash(`apply_patch <<'EOF'\n${text('*** Add File: b\n+TODO')}\nEOF`),
    call('edit', { path: 'a', edits: edits('TODO') }),
  ])
    expect((await host.attempt(what)).text).toMatch(/blocked this call/);
  expect((await host.attempt(call('edit', { path: 'a', edits: edits('c') }))).isError).toBe(false);
});

test.each([
  [['edit'], true],
  [['apply_patch'], true],
  [['read', 'write'], false],
])('an agent with the tools %j may patch: %s', async (tools, may) => {
  const spawn = call('agent_spawn', { taskName: 'child', objective: 'go', tools });
  const host = await openHost({
    script: [calling(spawn), calling(patch(add('b'))), { text: 'ok' }, { text: 'ok' }],
  });
  await host.say('go');
  expect(resultsIn(host.model.requests[2]!)[0]!.text).toMatch(may ? /^Created b/ : /no tool named/);
});

test('a patch that is sent to the shell is applied as one, or pointed to the tool', async () => {
  const host = await gateHost({ permissionMode: 'full-access' }, { files: { 'd/e/a': 'a\n' } });
  const command = `apply_patch <<'EOF'\n${text('*** Update File: a\n-a\n+$HOME')}\nEOF`;
  expect((await host.attempt(bash(`${command}\nls`))).text).toMatch(/is a tool, not a program/);
  expect((await host.attempt(bash(`cd e && ${command}`, { workdir: 'd' }))).text).toMatch(/^Edited d\/e\/a/);
  expect(readFileSync(join(host.workDir, 'd/e/a'), 'utf8')).toBe('$HOME\n');
  await host.attempt(bash(`cat > notes <<'END'\n${command}\nEND`));
  expect(host.has('notes')).toBe(true);
});

test('a patch is shown file by file, and is undone and redone whole', async () => {
  const p = await openProject({ a: 'a\n', 'run.sh': 'go\n', old: 'old\n' });
  chmodSync(p.at('run.sh'), 0o755);
  chmodSync(p.at('old'), 0o600);
  const before = p.tree();
  await p.act(
    patch(`*** Update File: a\n-a\n+A\n${move('run.sh', 'd/go.sh')}\n${add('d/new')}\n*** Delete File: old`),
  );
  const after = p.tree();
  expect(after).toMatchObject({ 'd/go.sh': '755 go\n', 'd/new': expect.stringMatching(/ x\n$/) });
  expect(Object.keys(after)).toEqual(['a', 'd', 'd/go.sh', 'd/new']);

  const item = p.view().items.findLast(({ tool }) => tool)!;
  expect(item.tool!.title).toBe('a, run.sh, d/go.sh, d/new, old');
  expect(toolLines(item, 80, true).join('\n')).toMatch(/\+A.*moved from run.sh.*old \(deleted\).*-old/s);
  const diffs = toolCallOf(item, item.tool!, p.workDir).content!.filter(({ type }) => type === 'diff');
  expect(diffs).toMatchObject([
    { path: p.at('a'), oldText: 'a\n', newText: 'A\n' },
    { path: p.at('d/new'), oldText: null, newText: 'x\n' },
    { path: p.at('old'), oldText: 'old\n', newText: '' },
  ]);

  await p.undo();
  expect(p.tree()).toEqual(before);
  await p.redo();
  expect(p.tree()).toEqual(after);
});
