import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { foreignTools } from '../../src/host/foreign-tool.ts';
import { builtinTools } from '../../src/tools/builtin.ts';
import { readParams } from '../../src/tools/params/read-params.ts';
import { meantTool, mendCall } from '../../src/tools/params/slips.ts';
import type { Tool } from '../../src/tools/tool.ts';
import { allowOnce, openHost } from '../support/host.ts';
import { call, calling, resultsIn } from '../support/requests.ts';

/** As the Host takes a call in. */
function taken(name: string, input: unknown, tools: readonly Tool[] = builtinTools) {
  const mended = mendCall({ name, input }, tools);
  return { name: mended.name, ...readParams(meantTool(mended.name, tools)!, mended.input) };
}

const todos = [{ content: 'Fix', status: 'in_progress' }];

test.each([
  ['Read', { file_path: 'a', offset: '2', limit: '1' }, 'read', { path: 'a', offset: 2, limit: 1 }],
  ['read_file', { filePath: 'a', start_line: 3, end_line: '4' }, 'read', { path: 'a', offset: 3, limit: 2 }],
  ['functions.read', JSON.stringify('{"path":"a"}'), 'read', { path: 'a' }],
  ['read', { file_path: 'a', path: 'a', file: null, pages: null }, 'read', { path: 'a' }],
  ['read', { path: null, file_path: '12' }, 'read', { path: '12' }],
  ['Write', { file_path: 'a', content: '{"a": "1"}' }, 'write', { path: 'a', content: '{"a": "1"}' }],
  [
    'Edit',
    { filePath: 'a', old_string: '1', newString: 'true', replace_all: 'True' },
    'edit',
    { path: 'a', oldText: '1', newText: 'true', replaceAll: true },
  ],
  [
    'shell',
    { command: ['bash', '-lc', 'ls | wc'], timeout_ms: 500 },
    'bash',
    { command: 'ls | wc', timeoutMs: 500 },
  ],
  ['shell', { cmd: 'ls', sandbox_permissions: 'use_default' }, 'bash', { command: 'ls' }],
  [
    'shell',
    { cmd: 'ls', sandbox_permissions: 'require_escalated' },
    'bash',
    { command: 'ls', unsandboxed: true },
  ],
  [
    'exec_command',
    { cmd: ['echo', 'a b', '$HOME'], cwd: 'src' },
    'bash',
    { command: "echo 'a b' '$HOME'", workdir: 'src' },
  ],
  [
    'Bash',
    { command: '[ -e a ]', timeout: '120000', run_in_background: true },
    'bash',
    { command: '[ -e a ]', timeoutMs: 120_000, background: true },
  ],
  ['bash', { command: 'true', timeout: 30 }, 'bash', { command: 'true', timeoutMs: 30_000 }],
  [
    'Grep',
    {
      pattern: 'a',
      '-i': true,
      '-n': true,
      '-A': 2,
      '-C': '1',
      output_mode: 'content',
      head_limit: 5,
      include: '*.ts',
    },
    'grep',
    { pattern: 'a', ignoreCase: true, after: 2, context: 1, output: 'lines', limit: 5, glob: '*.ts' },
  ],
  [
    'grep_search',
    { pattern: 'a', case_sensitive: false, names_only: true },
    'grep',
    { pattern: 'a', ignoreCase: true, output: 'files' },
  ],
  ['TodoWrite', { todos: JSON.stringify(todos) }, 'todo_write', { todos }],
  ['update_plan', { plan: [{ step: 'Fix', status: 'in-progress' }] }, 'todo_write', { todos }],
  [
    'AskUserQuestion',
    { questions: [{ question: 'Q', options: [{ label: 'A', description: 'b' }], multiSelect: true }] },
    'ask_user',
    { questions: [{ question: 'Q', choices: ['A: b'], multiple: true }] },
  ],
])('%s %j has one meaning', (name, input, meantName, meant) => {
  expect(taken(name, input)).toEqual({ name: meantName, input: meant });
});

test.each([
  ['bash', { command: 'ls', dryRun: true }, /Unknown param "dryRun". The params are: command, workdir, /],
  ['bash', { comand: 'ls' }, /Did you mean "command"\?/],
  ['bash', { command: 'ls', timeout: 500 }, /Unknown param "timeout".*timeoutMs/],
  ['bash', { command: 'ls', timeout: 5000, timeoutMs: 9000 }, /"timeout"/],
  ['bash', { cmd: 'rm a', command: 'ls' }, /"cmd" is another name for "command", and their values differ/],
  ['read', { file_path: 'a', filePath: 'b' }, /"filePath" is another name for "path"/],
  ['read', { path: 'a', limit: 'all' }, /expected number.*limit/s],
  ['read', JSON.parse('{"path": "a", "__proto__": {}, "constructor": 1}'), /"__proto__".*"constructor"/s],
  ['grep', { pattern: 'a', '-c': 2 }, /Unknown param "-c"/],
  [
    'todo_write',
    { todos: [{ ...todos[0], due: 1 }] },
    /"todos\[0\].due". The params of todos\[0\] are: content, status/,
  ],
])('%s %j is refused by name', (name, input, reason) => {
  expect(taken(name, input)).toEqual({ name, reason: expect.stringMatching(reason) });
});

test('every other name leads to its own tool', () => {
  for (const tool of builtinTools)
    for (const name of tool.aliases?.names ?? []) expect(meantTool(name, builtinTools), name).toBe(tool);
});

const row = { type: 'object', properties: { rowId: { type: 'integer' } }, additionalProperties: false };
const listing = {
  properties: { rows: { anyOf: [{ type: 'array', items: { $ref: '#/$defs/row' } }, { type: 'null' }] } },
  $defs: { row },
};

test.each([
  [listing, false, { rows: '[{"row_id":"7"}]' }, { input: { rows: [{ rowId: 7 }] } }],
  [listing, true, { rows: [{ id: 7 }] }, { reason: expect.stringMatching(/"rows\[0\].id".*are: rowId/) }],
  [
    listing,
    true,
    { rows: [{ rowId: '12345678901234567890' }] },
    { reason: expect.stringMatching(/integer/) },
  ],
  [listing, false, { dryRun: true }, { reason: expect.stringMatching(/"dryRun"/) }],
  [
    listing,
    true,
    { dryRun: true },
    { input: { dryRun: true }, note: expect.stringMatching(/ignored: dryRun/) },
  ],
  [{ ...listing, additionalProperties: true }, false, { Rows: '1' }, { input: { Rows: '1' } }],
  [{ properties: {} }, false, { a: 1 }, { reason: expect.stringMatching(/"a". It takes none/) }],
  [{}, false, { a: '1' }, { input: { a: '1' } }],
  [
    { ...row, patternProperties: { '^x': {} } },
    true,
    { x1: 1, y: 1 },
    { reason: expect.stringMatching(/"y"/) },
  ],
])("another's tool goes by its own schema: %#", async (schema, takesUnlisted, input, outcome) => {
  const descriptor = { name: 'list', description: '', inputSchema: { type: 'object', ...schema } };
  const [tool] = await foreignTools([descriptor], [], () => async () => ({ text: '' }));
  expect(taken('List', input, [{ ...tool!, takesUnlisted }])).toEqual({ name: 'list', ...outcome });
});

test('hooks, the gate, labels and the model all see the mended call, and a refused one does not run', async () => {
  const seen: unknown[] = [];
  const { client, submit, pending, view, model, workDir } = await openHost({
    config: { permissionMode: 'ask' },
    host: { hooks: { 'tool:before': ({ name, input }) => void seen.push([name, input]) } },
    script: [
      calling(
        call('Write', { file_path: 'a', content: 'new' }),
        call('write', { path: 'b', content: '', append: true }),
        call('TodoWrite', { todos: [{ ...todos[0], activeForm: 'Fixing' }] }),
      ),
      { text: 'ok' },
    ],
  });
  const { runId } = await submit('go');
  const asked = await pending();
  expect(asked.options).toMatchObject({ path: join(workDir, 'a') });
  await client.interactions.respond(asked.requestId, allowOnce);
  await client.runs.await(runId);
  expect([readFileSync(join(workDir, 'a'), 'utf8'), existsSync(join(workDir, 'b'))]).toEqual(['new', false]);
  expect(seen).toEqual([
    ['write', { path: 'a', content: 'new' }],
    ['todo_write', { todos }],
  ]);
  expect(view().items[1].tool).toMatchObject({ name: 'write', title: 'a', files: [{ path: 'a' }] });
  expect(resultsIn(model.requests[1]!)).toMatchObject([
    { name: 'write', isError: false },
    { isError: true, text: expect.stringContaining('"append"') },
    { isError: false, text: '[>] Fix\n[No effect here, so leave out: activeForm.]' },
  ]);
});

test("no spelling passes an agent's list of tools", async () => {
  const { say, model, workDir } = await openHost({
    config: { permissionMode: 'full-access' },
    script: [
      calling(call('agent_spawn', { task_name: 'look', prompt: 'Look.', tools: ['read'] })),
      calling(
        call('Bash', { command: 'touch a' }),
        call('shell', { command: 'touch a' }),
        call('LS', { path: '.' }),
      ),
      { text: 'Looked.' },
      { text: 'ok' },
    ],
  });
  await say('go');
  expect(resultsIn(model.requests[2]!).map(({ isError }) => isError)).toEqual([true, true, false]);
  expect(existsSync(join(workDir, 'a'))).toBe(false);
});

test('a signed call goes back to its model as it was sent', async () => {
  const sent = {
    type: 'tool',
    name: 'Read',
    input: { file_path: 'a' },
    providerData: { google: { thoughtSignature: 's' } },
  };
  const requests: { messages }[] = [];
  const send = async (request) => ({
    parts: [requests.push(request) === 1 ? sent : { type: 'assistant', text: 'ok' }],
  });
  const { say } = await openHost({
    files: { a: 'inside' },
    config: { provider: 'signing', model: 'm' },
    host: { providers: { signing: { send } } },
  });
  await say('go');
  expect(requests[1]!.messages.slice(-2)).toMatchObject([
    { parts: [sent] },
    { name: 'Read', text: expect.stringContaining('inside') },
  ]);
});

test('the lines around a match hold no secret, and no file that denyRead covers', async () => {
  const { say, model } = await openHost({
    config: { denyRead: ['*.csv'] },
    files: { 'app/.env': 'PORT=1\nAPI_TOKEN=k3y-9f8e7d6c5b4a\n', 'pay.csv': 'PORT\nsalary\n' },
    script: [calling(call('grep', { pattern: 'PORT', '-A': 1 })), { text: 'ok' }],
  });
  await say('go');
  const { text } = resultsIn(model.requests[1]!)[0]!;
  expect(text).toContain('app/.env-2-API_TOKEN=[redacted:API_TOKEN]');
  expect(text).not.toMatch(/k3y|salary|pay/);
});
