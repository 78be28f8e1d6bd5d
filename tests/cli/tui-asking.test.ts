import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { needs } from '../support/needs.ts';
import { openTerminal } from './tmux.ts';
import { useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);

test('a small terminal shows a plan with its choices, and an answer that the Host missed is not sent later', async () => {
  const { cli, model, connect } = await createWorld();
  const todos = [{ content: 'Boil', status: 'in_progress' }];
  model.script({
    tools: [
      { name: 'todo_write', input: { todos } },
      { name: 'exit_plan_mode', input: { plan: '1. First\n2. Last' } },
    ],
  });
  const terminal = await openTerminal(built, cli, ['--permission-mode', 'plan'], { columns: 60, rows: 16 });
  terminal.send('go');
  await terminal.shows('Enter answers');
  const client = await connect();
  const [{ sessionId }] = await client.interactions.list({});
  for (const text of 'abcde') await client.inputs.submit({ sessionId, inputId: randomUUID(), text });
  terminal.type('x');
  await terminal.shows('› x');
  expect(terminal.screen()).toMatch(/First.*Last.*Approve the plan.*Keep planning/s);
  terminal.press('BSpace');

  await cli.killHost();
  await terminal.shows('⚠');
  terminal.press('BTab');
  await terminal.shows('out of reach');
  await terminal.answer(4);
  await terminal.shows('Your note');
  terminal.send('No sugar');
  await terminal.shows(/Approve the plan.*─\n› No sugar/s);
  terminal.press('C-u');

  await cli.run(['daemon', 'start']);
  await terminal.shows('Waiting for you');
  expect(await client.interactions.list({})).toHaveLength(1);
  expect(terminal.screen()).toMatch(/· plan/);
  await terminal.answer(4);
  await terminal.shows('Your note');
  terminal.send('No milk');
  await expect
    .poll(() => JSON.stringify(model.requests[1] ?? ''), { timeout: 20_000 })
    .toMatch(/approved.*No milk/);
});
