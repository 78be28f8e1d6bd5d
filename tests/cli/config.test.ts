import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { startMockModel } from '../support/mock-model.ts';

const built = useBuild();

test('values are set, read with their sources and unset', { timeout: 90_000 }, async () => {
  const cli = createCli(built);
  const config = (...args: string[]) => cli.run(['config', ...args]);
  const path = join(cli.homeDir, 'config.json');
  cli.configure('{ broken');
  expect(await config('path')).toEqual({ code: 0, stdout: `${path}\n`, stderr: '' });
  cli.configure('// mine\n{}');
  await config('set', 'model', '4.5');
  expect((await config('set', 'provider', 'ollama')).stderr).toContain('asked for the model 4.5');
  await config('set', 'execPolicy.allow', '["git status"]');
  await config('set', 'providers."a.b".contextWindow', '8000');
  expect((await config('set', 'listen', '[::1]:8080')).stderr).toContain('troupe daemon restart');
  expect(await config('set', 'efort', 'low')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('"effort"?'),
  });
  await config('unset', 'listen');
  expect((await config('get', 'model', '--json')).stdout).toBe('"4.5"\n');
  const { stdout } = await config();
  expect(stdout).toMatch(/^execPolicy.allow +\S+config.json +\["git status"\]$/m);
  expect(stdout).toMatch(/^providers."a.b".contextWindow .* 8000$/m);
  expect(stdout).toMatch(/^listen +default /m);
  expect(JSON.parse((await config('--json')).stdout).value.model).toBe('4.5');
  expect(readFileSync(path, 'utf8')).toContain('// mine');
});

test('the daemon lists models, probes and loads a module', { timeout: 90_000 }, async () => {
  const model = await startMockModel();
  onTestFinished(() => model.close());
  const providers = { mock: { protocol: 'openai-chat', baseUrl: model.url } };
  const cli = createCli(built, { provider: 'mock', model: 'small', providers });
  const config = (...args: string[]) => cli.run(['config', ...args]);
  expect(await config('models')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^small +config$/m),
    stderr: expect.stringContaining('has no list of models'),
  });
  expect(model.requests).toEqual([]);
  expect((await config('probe')).stdout).toMatch(/^small of mock answered in \d+ ms/);
  mkdirSync(join(cli.homeDir, 'extensions'));
  writeFileSync(
    join(cli.homeDir, 'extensions/a.js'),
    "export default { commands: { hi: { run: () => 'Hi' } } };",
  );
  expect((await config('reload')).code).toBe(0);
  expect((await config('extensions')).stdout).toMatch(/a\.js +loaded +\/hi$/m);
});
