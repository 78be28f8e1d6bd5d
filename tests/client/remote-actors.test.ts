import { expect, test } from 'vitest';
import { inputMachine, interactionMachine, runMachine, sessionMachine } from '../../src/machines/index.ts';
import { createWorld, gate, never, until } from './world.ts';

const reaches = (actor, state) => until(() => actor.getSnapshot().matches(state));
const question = { name: 'ask_user', input: { questions: [{ question: 'Which?' }] } };

test('a Run and its Session are real snapshots, and `completed` comes with its result', async () => {
  const w = await createWorld();
  const hold = gate();
  w.model.script({ text: 'the answer', hold });
  const session = await w.client.actors.session(w.sessionId);
  expect(session.getSnapshot()).toMatchObject({ value: 'idle', machine: { id: sessionMachine.id } });
  const { runId } = await w.submit('go');
  const run = await w.client.actors.run(runId);
  await reaches(run, { running: 'requesting' });
  expect(run.getSnapshot().machine).toBe(runMachine);
  expect(run.getSnapshot()).toBe(run.getSnapshot());
  expect(session.getSnapshot().hasTag('busy')).toBe(true);
  expect(session.getSnapshot().context).toEqual({ sessionId: w.sessionId, runId });

  const results = [];
  const done = gate();
  run.subscribe({
    next: (snapshot) => snapshot.matches('completed') && results.push(snapshot.context.result.text),
    complete: done.open,
  });
  hold.open();
  await done;
  expect(results).toEqual(['the answer']);
  await reaches(session, 'idle');
  expect((await w.client.actors.run(runId)).getSnapshot()).toMatchObject({
    status: 'done',
    value: 'completed',
  });
});

test('an Input goes from waiting to parked to submitted', async () => {
  const w = await createWorld();
  w.model.script({ hold: never });
  const { runId } = await w.submit('go');
  await w.asked(1);
  await w.submit('later', { inputId: 'later' });
  const input = await w.client.actors.input(w.sessionId, 'later');
  expect(input.getSnapshot()).toMatchObject({
    value: { queued: 'waiting' },
    machine: { id: inputMachine.id },
  });
  await w.client.sessions.cancel({ sessionId: w.sessionId, expectedRunId: runId, requestId: 'stop' });
  await w.client.runs.await(runId);
  await reaches(input, { queued: 'parked' });
  await w.client.inputs.resume(w.sessionId);
  await reaches(input, 'submitted');
  expect(input.getSnapshot().context.runId).toBe((await w.client.inputs.read(w.sessionId, 'later')).runId);
});

test('actors are right after a resync that skipped their ends', async () => {
  const w = await createWorld();
  const line = w.line();
  const { actors } = await w.connect({ transport: line });
  w.model.script({ tools: [question] }, { text: 'thanks' });
  const { runId } = await w.submit('go');
  const { requestId } = await until(async () => (await w.client.interactions.list())[0]);
  await w.submit('never mind', { inputId: 'back', delivery: 'after_run' });
  const [run, asked, input] = await Promise.all([
    actors.run(runId),
    actors.interaction(requestId),
    actors.input(w.sessionId, 'back'),
  ]);
  expect(asked.getSnapshot()).toMatchObject({ value: 'pending', machine: { id: interactionMachine.id } });

  line.cut();
  await w.client.inputs.withdraw(w.sessionId, 'back');
  await w.client.interactions.respond(requestId, { kind: 'question', answers: ['this'] });
  await w.client.runs.await(runId);
  await w.stop().then(w.start);
  line.mend();

  await Promise.all([reaches(run, 'completed'), reaches(asked, 'answered'), reaches(input, 'withdrawn')]);
  expect(run.getSnapshot().context.result.text).toBe('thanks');
  expect(line.count('sessions.unsubscribe')).toBe(1);
});

test('an unknown actor is not found', async () => {
  const { client, sessionId } = await createWorld();
  const { session, input, run, interaction } = client.actors;
  for (const open of [
    () => session('x'),
    () => input(sessionId, 'x'),
    () => run('x'),
    () => interaction('x'),
  ]) {
    await expect(open()).rejects.toMatchObject({ code: 'not_found' });
  }
});
