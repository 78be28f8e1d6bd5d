import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { openTerminal, patiently } from './tmux.ts';
import { useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);

test('the footer says who else needs a look, and /inbox answers and opens them', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask' });
  const write = { tools: [{ name: 'write', input: { path: 'a.txt', content: 'a' } }] };
  model.script({ text: 'Printed' }, { text: 'Watched' }, write, { text: 'It is written.' });
  expect((await cli.run(['-p', 'One'])).code).toBe(0);
  const terminal = await openTerminal(built, cli);
  terminal.send('Two');
  await terminal.shows(/Watched\s+✓ Done/);
  const client = await connect();
  expect((await client.sessions.inbox()).entries).toEqual([]);
  terminal.send('/inbox');
  await terminal.shows('waits, works or has ended unseen');

  const [{ projectId }] = await client.projects.list();
  const { id: sessionId } = await client.sessions.create({ projectId });
  await client.inputs.submit({ sessionId, inputId: 'a', text: 'Write a file' });
  await terminal.shows('Other Sessions: 1 waiting · /inbox');
  terminal.send('/inbox');
  await terminal.shows(/❯ \[Needs you\] project: Write a file.*Allow write\?/s);
  terminal.press('Enter');
  await terminal.shows(/┃ write .*a\.txt.*❯ Open the Session\s+Allow once/s);
  terminal.press('Down', 'Enter');
  await terminal.shows(/❯ \[Done\] project: Write a file +cost unknown · 1 file changed.*It is written\./s);
  await terminal.shows('Other Sessions: 1 ended');
  expect((await cli.run(['sessions', 'inbox'])).stdout).toBe(
    `Done: Write a file\n  project · cost unknown · ${sessionId}\n  It is written.\n  1 file changed · no command ran\n`,
  );
  terminal.press('Enter');
  await terminal.shows('● It is written.');
  await patiently(async () => expect((await client.sessions.inbox()).entries).toEqual([]));

  terminal.press('C-d');
  await terminal.shows('[ended 0');
  await client.runs.await((await client.inputs.submit({ sessionId, inputId: 'b', text: 'More' })).runId!);
  const printed = await cli.run(['sessions', 'inbox', '--json', '--mark-seen']);
  expect(JSON.parse(printed.stdout).entries).toMatchObject([{ session: { id: sessionId } }]);
  expect((await client.sessions.inbox()).entries).toEqual([]);
});
