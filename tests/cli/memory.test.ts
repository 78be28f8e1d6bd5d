import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { useWorld } from './world.ts';

const createWorld = useWorld(useBuild());

test('a person writes a note, and reads a proposal whole before approving it', async () => {
  const { cli, model } = await createWorld();
  const memory = (...args: string[]) => cli.run(['memory', ...args]);
  const { stdout: path } = await memory('remember', 'Use', 'tabs.');
  expect(readFileSync(path.trim(), 'utf8')).toBe('Use tabs.\n');

  model.script({ tools: [{ name: 'remember', input: { text: 'Ports\nUse 80.' } }] }, { text: 'Asked.' });
  expect((await cli.run(['-p', 'Remember the port'])).stderr).toContain('troupe memory proposals');
  const { stdout } = await memory('proposals');
  expect(stdout).toMatch(/^\w+\n {4}Ports\n {4}Use 80\.\n/);
  await memory('approve', stdout.split('\n')[0]);
  expect((await memory('list')).stdout).toMatch(/ports-\w+ +Ports\nuse-tabs-\w+ +Use tabs\.\n$/);
  expect(await memory('forget', 'none')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('no note'),
  });
});

test('a review prints the draft, and the command that trusts it', async () => {
  const { cli, model } = await createWorld();
  model.script({ text: 'Released.' }, { text: '---\nname: release\ndescription: Releasing.\n---\nTag it.' });
  await cli.run(['-p', 'Release']);
  const { stdout, stderr } = await cli.run(['learning', 'review']);
  const trusted = await cli.run([...stderr.split('To use it: troupe ')[1].trim().split(' '), '--json']);
  expect(readFileSync(JSON.parse(trusted.stdout).path, 'utf8')).toBe(stdout);
  expect((await cli.run(['learning', 'list', '--here'])).stdout).toMatch(/active +release +Releasing\./);
});
