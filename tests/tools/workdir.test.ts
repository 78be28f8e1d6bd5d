import { mkdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inputShown } from '../../src/client/prompts.ts';
import { labelOf } from '../../src/contract/entry.ts';
import { bash, gateHost, rejected, unasked } from '../actors/permissions-world.ts';
import { saveFile } from '../support/files.ts';
import { needs } from '../support/needs.ts';
import { sandboxHost } from './sandbox-world.ts';

describe('in the sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test('a sandboxed command starts in its workdir, which gives it no more rights', async () => {
    const host = await sandboxHost();
    mkdirSync(join(host.workDir, "it's here"));
    const pwd = await host.run('pwd; touch made', undefined, { workdir: "it's here" });
    expect(pwd).toMatchObject({ ...unasked, text: `${host.workDir}/it's here\n[Exit code 0.]` });
    expect(host.has("it's here/made")).toBe(true);
    expect((await host.run('pwd; test -w .', undefined, { workdir: '/usr' })).text).toBe(
      '/usr\n[Exit code 1.]',
    );
    for (const workdir of ['missing', "it's here/made", '/missing', join(host.homeDir, 'profiles')]) {
      const result = await host.run('echo started', undefined, { workdir });
      expect(result).toMatchObject({
        asked: [],
        isError: true,
        text: expect.stringMatching(/^Not run: (workdir )?\/.* (does not exist|is not a folder)/),
      });
    }
  });
});

test('with no sandbox, a rule allows a command elsewhere only if it allows the cd', async () => {
  const host = await gateHost({ execPolicy: { allow: ['ls'] } });
  symlinkSync('..', join(host.workDir, 'up'));
  expect(await host.attempt(bash('ls', { workdir: '.' }))).toMatchObject(unasked);
  const { asked } = await host.attempt(bash('ls', { workdir: 'up' }));
  expect(asked[0].reason).toContain(`It starts in ${dirname(host.workDir)}, outside the Project.`);
  expect(inputShown(asked[0])).toBe('# workdir: "up"\nls');
  expect(labelOf({ name: 'bash', input: asked[0].input })).toBe('bash (in up) ls');
});

test('in plan mode, paths are judged from the workdir', async () => {
  const host = await gateHost({ permissionMode: 'plan' });
  saveFile(join(host.workDir, 'src/a.txt'), 'a');
  saveFile(join(host.workDir, 'top.txt'), 'top');
  symlinkSync('../..', join(host.workDir, 'src/out'));
  expect(await host.attempt(bash('cat ../top.txt', { workdir: 'src' }))).toMatchObject(unasked);
  expect(await host.attempt(bash('ls out', { workdir: 'src' }))).toMatchObject(rejected);
  expect(await host.attempt(bash('ls', { workdir: '..' }))).toMatchObject(rejected);
});

test('what a command would destroy for good is judged from its workdir', async () => {
  const host = await gateHost({ execPolicy: { allow: ['rm', 'cd'] } });
  saveFile(join(host.workDir, '.gitignore'), 'data/\n');
  saveFile(join(host.workDir, 'data/only.db'), 'x'.repeat(2 ** 21));
  const { asked } = await host.attempt(bash('rm only.db', { workdir: 'data' }));
  expect(asked[0].reason).toMatch(/would destroy files in data/);
});
