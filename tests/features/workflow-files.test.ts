import { rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { refusal, saidIn } from '../support/requests.ts';
import { openWorkflows, step } from '../support/workflows.ts';

const clean = `# Greets someone.
description: Say hello
args:
  tone: warmly
steps:
  - id: a
    prompt: |
      Greet {{args.who}}
      {{ args.tone }}, in a café.
`;
const inFolder = (files: Record<string, string>) => ({
  files: Object.fromEntries(Object.entries(files).map(([name, text]) => [`.troupe/workflows/${name}`, text])),
});

test.each([
  ['clean', 'w.yaml', clean],
  ['with empty keys', 'w.yaml', `${clean}name:\nmaxConcurrency:\n`],
  ['with a BOM and CRLF', 'w.yml', `\uFEFF${clean.replaceAll('\n', '\r\n')}`],
  ['with a BOM before a key', 'w.yaml', `\uFEFF${clean.replace(/^#.*\n/, '')}`],
  ['with markers and blank lines', 'w.YAML', `\n---\n${clean.replace('steps:', '\nsteps:  # all')}\n\n...\n`],
])('a file that is saved %s runs the same', async (_, name, text) => {
  const host = await openWorkflows({ a: [{ text: 'Hello.' }] }, inFolder({ [name]: text }));
  const { client, projectId, workDir } = host;
  const path = join(workDir, '.troupe/workflows', name);
  const args = [{ name: 'who' }, { name: 'tone', default: 'warmly' }];
  expect(await client.catalog.workflows({ projectId })).toEqual({
    workflows: [
      {
        name: 'w',
        path,
        description: 'Say hello',
        stepIds: ['a'],
        args,
        requiredArgs: ['who'],
        takesText: false,
      },
    ],
    issues: [],
  });
  const start = () => host.begin({ requestId: 'r', name: 'w', args: { who: '$& {{args.tone}}' } });
  const runId = await start();
  await client.runs.await(runId);
  expect(saidIn(host.model.requests[0])).toEqual(['Greet $& {{args.tone}}\nwarmly, in a café.\n']);
  rmSync(path);
  expect(await start()).toBe(runId);
});

test('each broken file is reported with its cause, and the rest still load', async () => {
  const broken = {
    'colon.yaml': ['steps:\n  - id: a\n    prompt: Note: this\n', /not valid YAML.*line 3/],
    'cycle.yaml': ['steps: [{id: a, prompt: p, needs: [a]}]', /cycle: a needs a/],
    'empty.yaml': ['', /mapping with `steps`/],
    'loop.yaml': ['steps: [{id: a, prompt: p, outputSchema: &s {again: *s}}]', /nests deeper/],
    'schema.yaml': ['steps: [{id: a, prompt: p, outputSchema: {type: 1}}]', /outputSchema of "a"/],
    'twice.yaml': [clean, /twice\.yml has the same name/],
    'twice.yml': [clean, /twice\.yaml has the same name/],
    'typo.yaml': ['steps: [{id: a, prompt: p, need: [b]}]', /steps\[0\]: .*"need"\. Did you mean "needs"/],
    'utf16.yaml': ['', /not UTF-8/],
  } as const;
  const texts = Object.fromEntries(Object.entries(broken).map(([name, [text]]) => [name, text]));
  const host = await openWorkflows({}, inFolder({ ...texts, 'good.yaml': clean, 'notes.md': 'Notes' }));
  writeFileSync(join(host.workDir, '.troupe/workflows/utf16.yaml'), `\uFEFF${clean}`, 'utf16le');
  const { workflows, issues } = await host.client.catalog.workflows({ projectId: host.projectId });
  expect(workflows.map(({ name }) => name)).toEqual(['good']);
  expect(issues.map(({ path, message }) => [basename(path), message])).toEqual(
    Object.entries(broken).map(([name, [, cause]]) => [name, expect.stringMatching(cause)]),
  );
  await expect(host.begin({ name: 'cycle' })).rejects.toMatchObject(
    refusal('invalid_params', /cycle\.yaml.*a needs a/),
  );
  await expect(host.begin({ name: '../good' })).rejects.toMatchObject(refusal('not_found', 'good'));
});

test.each([
  ['Fix $ARGUMENTS.', 'the tests', 'Fix the tests.'],
  ['Fix $ARGUMENTS.', {}, 'Fix .'],
  ['Fix $ARGUMENTS.', { n: 2 }, 'Fix {"n":2}.'],
  ['Fix $ARGUMENTS {{args.n}}.', { arguments: 'bug', n: 2, m: 3 }, 'Fix bug 2.\n\nm: 3'],
  ['Fix it.', 'the tests', 'Fix it.\n\narguments: the tests'],
  ['Fix {{args.n}} in {{name}}.', { n: 2, where: ['a'] }, 'Fix 2 in {{name}}.\n\nwhere: ["a"]'],
])('no arg is lost on %j', async (prompt, args, told) => {
  const host = await openWorkflows({ a: [{ text: 'Fixed.' }] });
  await host.begin({ definition: { name: 'w', steps: [step('a', { prompt })] }, args });
  expect(saidIn(await host.asked('/root/w/a'))).toEqual([told]);
});

test('args that would swell a workflow past its bound are refused', async () => {
  const host = await openWorkflows({});
  const definition = { name: 'w', steps: [step('a', { prompt: '$ARGUMENTS '.repeat(10_000) })] };
  await expect(host.begin({ definition, args: 'x'.repeat(100_000) })).rejects.toMatchObject(
    refusal('too_large', 'workflowLength'),
  );
});
