import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { useWorld } from './world.ts';

const createWorld = useWorld(useBuild());
const rest = '-0000-4000-8000-000000000000';
const [one, twin, archived] = [`aaaaaa01${rest}`, `aaaaaa02${rest}`, `bbbbbb01${rest}`];

test("commands take the start of a Session's id, unless it could mean another", {
  timeout: 90_000,
}, async () => {
  const { cli, connect } = await createWorld();
  await cli.run(['daemon', 'start']);
  const { projects, sessions } = await connect();
  const { projectId } = await projects.register(cli.workDir);
  for (const sessionId of [one, twin, archived, 'bbbbbb', 'cccccc10'])
    await sessions.create({ projectId, sessionId });
  await sessions.archive(archived);

  for (const command of [
    '-p hello --json -s',
    'sessions show',
    'sessions changes --json',
    'sessions search hello --session',
    'web --no-open --session',
  ]) {
    const ran = await cli.run([...command.split(' '), 'aaaaaa01']);
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringContaining(one) });
  }

  const remove = (...ids: string[]) => cli.run(['sessions', 'delete', ...ids]);
  expect(await remove('aaaaaa')).toMatchObject({ code: 2, stderr: expect.stringContaining(twin) });
  // Too short, and the start of an id that a program chose.
  for (const given of ['bbbbb', 'cccccc1']) expect((await remove(given)).stderr).toContain('no Session');
  // A whole id wins, and one Session named twice is deleted once.
  expect((await remove('bbbbbb')).stderr).toMatch(/^Deleted bbbbbb\s/);
  expect((await remove('bbbbbb0', archived)).stderr).toMatch(new RegExp(`^Deleted ${archived}.*\n$`));
  expect((await sessions.list()).sessions.map(({ id }) => id).sort()).toEqual([one, twin, 'cccccc10']);
});
