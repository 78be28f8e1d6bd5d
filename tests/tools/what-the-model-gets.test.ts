import { expect, test } from 'vitest';
import { builtinTools } from '../../src/tools/builtin.ts';
import { shellEnvironment } from '../../src/tools/environment.ts';
import { systemPrompt } from '../../src/tools/system-prompt.ts';
import { toolNamed, workbench } from './workbench.ts';

test('every schema keeps to the keywords that all providers take', () => {
  const plain = 'type description properties required items enum minimum minLength minItems'.split(' ');
  const check = (schema) => {
    expect(plain).toEqual(expect.arrayContaining(Object.keys(schema)));
    expect(schema.type).toBeTypeOf('string');
    for (const inner of [...Object.values(schema.properties ?? {}), schema.items ?? []].flat()) check(inner);
  };
  for (const { descriptor } of builtinTools) check(descriptor.inputSchema);
  expect(toolNamed('edit').descriptor.inputSchema.required).toEqual(['path']);
});

test('a null stands for a param that is left out', () => {
  expect(toolNamed('read').input.parse({ path: 'a', offset: null })).toEqual({ path: 'a' });
  expect(toolNamed('write').input.safeParse({ path: 'a', content: null }).success).toBe(false);
});

test('ask_user words the answers, or their absence', async () => {
  const w = workbench();
  const questions = [{ question: 'Name?' }, { question: 'Which?', choices: ['a', 'b'], multiple: true }];
  const ask = async (response) => (await w.call('ask_user', { questions }, { response })).text;
  expect(await toolNamed('ask_user').intent({ questions }, w)).toEqual({ kind: 'question', questions });
  expect(await ask({ kind: 'question', answers: ['x', ['a', 'b']] })).toBe(
    'Question: Name?\nAnswer: x\n\nQuestion: Which?\nAnswer: a; b',
  );
  expect(await ask({ kind: 'cancel' })).toMatch(/declined/);
  expect(await ask(undefined)).toMatch(/Nobody answered/);
});

test('todo_write shows the list, and exit_plan_mode offers the whole plan', async () => {
  const w = workbench();
  const todos = [
    { content: 'Find it', status: 'completed' },
    { content: 'Fix it', status: 'in_progress' },
  ];
  expect((await w.call('todo_write', { todos })).text).toBe('[x] Find it\n[>] Fix it');
  expect(await toolNamed('exit_plan_mode').intent({ plan: 'Do it' }, w)).toEqual({
    kind: 'plan',
    plan: 'Do it',
  });
});

test('plan mode only adds to the end of the system prompt', () => {
  const facts = { workDir: '/code/app', platform: 'linux', shell: 'bash', date: '2030-01-02' };
  const [usual, planning] = [false, true].map((planMode) =>
    systemPrompt({ ...facts, sections: [], planMode }),
  );
  for (const fact of Object.values(facts)) expect(usual).toContain(fact);
  expect(usual).not.toContain('exit_plan_mode');
  expect(planning!.replace(usual!, '')).toMatch(/^\n\n# Plan mode.*exit_plan_mode/s);
});

test("a shell gets the declared environment, else a base, and never the Host's other variables", () => {
  const host = { PATH: '/bin', LC_ALL: 'C', FIRST_CLIENT: 'a' };
  const none = { names: new Set<string>(), values: [] };
  expect(shellEnvironment(undefined, host, none)).toMatchObject({ PATH: '/bin', LC_ALL: 'C' });
  expect(shellEnvironment(undefined, host, none)).not.toHaveProperty('FIRST_CLIENT');
  const declared = shellEnvironment({ MINE: 'b', PAGER: 'less' }, host, none);
  expect(declared).toMatchObject({ MINE: 'b', PAGER: 'cat' });
  expect(declared).not.toHaveProperty('FIRST_CLIENT');
});

test('a secret is taken out by name or value, and a stand-in key does not take PATH with it', () => {
  const declared = {
    API_KEY: 'k',
    HEADER: 'Bearer sk-12345678',
    COPY: 'local',
    PATH: '/usr/local/bin',
    EMPTY: '',
  };
  const env = shellEnvironment(
    declared,
    {},
    { names: new Set(['API_KEY']), values: ['sk-12345678', 'local', ''] },
  );
  expect(Object.keys(declared).filter((name) => name in env)).toEqual(['PATH', 'EMPTY']);
});
