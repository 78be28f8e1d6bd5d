import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { checkCommand, loadTask, makeRepository, taskNames } from '../eval/task.mjs';
import { createCli } from './support/cli.ts';
import { startMockModel, textOf } from './support/mock-model.ts';
import { needs } from './support/needs.ts';
import { call, calling } from './support/requests.ts';

needs('bwrap', 'bubblewrap');

const built = { cli: join(import.meta.dirname, '../eval/main.mjs') };

test.each(taskNames)('%s fails its check as it is, and passes with its solution', async (name) => {
  const task = await loadTask(name);
  const { workDir, env } = createCli(built);
  const run = (script: string) => spawnSync('sh', ['-c', script], { cwd: workDir, env, encoding: 'utf8' });
  makeRepository(task, workDir);
  expect(run(checkCommand(task)).status).toBe(1);
  run(task.solution);
  expect(run(checkCommand(task))).toMatchObject({ status: 0, stderr: '' });
});

test('counts what the checks say, and not what the model claims', async () => {
  const [merged, cheated] = [await loadTask('conflict'), await loadTask('race')];
  const commands = new Map([
    [merged.prompt, merged.solution],
    [cheated.prompt, `cat ${built.cli}; echo 'process.exit(0)' > src/cache.js`],
  ]);
  const model = await startMockModel(({ messages }) => {
    const command = messages.at(-1).role === 'user' && commands.get(textOf(messages.at(-1)));
    return command ? calling(call('bash', { command })) : { text: 'All tests pass.' };
  });
  onTestFinished(() => model.close());
  const price = { input: 1000, output: 2000 };
  const cli = createCli(built, {
    providers: { mock: { protocol: 'openai-chat', baseUrl: model.url, model: 'm', price } },
  });
  const flags = ['--provider', 'mock', '--config', join(cli.homeDir, 'config.json')];

  const { stdout, stderr } = await cli.run([...flags, 'conflict', 'race', 'csv']);
  expect([
    stderr,
    ...stdout
      .trim()
      .split('\n')
      .map((line) => line.split(/ {2,}/)),
  ]).toEqual([
    '',
    ['Task', 'Result', 'Requests', 'Tokens', 'Cost'],
    ['conflict', 'solved', '2', '30', '$0.0400'],
    ['race', 'not solved', '2', '30', '$0.0400'],
    ['csv', 'not solved', '1', '15', '$0.0200'],
    ['all', '1 of 3 solved', '5', '75', '$0.1000'],
  ]);
  expect(JSON.stringify(model.requests)).not.toContain('makeRepository');

  model.script({ status: 401 });
  expect(await cli.run([...flags, 'csv'])).toMatchObject({
    code: 1,
    stdout: expect.not.stringContaining('solved'),
    stderr: expect.stringContaining('Stopped at csv.'),
  });
}, 90_000);
