import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { gate, openHost } from '../support/host.ts';
import { call, calling, png, refusal, resultsIn, saidIn } from '../support/requests.ts';

const todo = calling(call('todo_write', { todos: [] }));

/** A Session whose Run is held in its first request. `slow` is a tool that ends when the test says, Stop or not. */
async function busyHost(first: object = { text: 'ok' }) {
  const [started, finish] = [gate(), gate()];
  const run = async () => {
    started.open();
    await finish;
    return 'slow is done';
  };
  const host = await openHost({
    script: () => ({ text: 'ok' }),
    host: { tools: [{ name: 'slow', description: '', inputSchema: { type: 'object' }, run }] },
  });
  host.model.script({ ...first, hold: true });
  const { runId } = await host.submit('first');
  await host.model.request(1);
  return {
    ...host,
    runId,
    finish,
    send: (text: string, delivery = 'after_turn') =>
      host.submit(text, {
        inputId: text,
        delivery,
        targetRunId: ['steer', 'redirect'].includes(delivery) ? runId : undefined,
      }),
    read: (inputId: string) => host.client.inputs.read(host.sessionId, inputId),
    inTool() {
      host.model.release();
      return started;
    },
    /** Once it is idle: the Inputs of each request. */
    async heard() {
      await host.until(({ session }) => session.status === 'idle');
      return host.model.requests.map((request) => saidIn(request).join(' '));
    },
  };
}

describe('an idle Session', () => {
  test.each(['after_turn', 'after_run', 'immediate', 'redirect'])('starts a Run for %s', async (delivery) => {
    const { client, submit, say, view } = await openHost({ script: () => ({ text: 'ok' }) });
    const old = await say('old');
    const receipt = await submit('new', {
      delivery,
      targetRunId: delivery === 'redirect' ? old.runId : undefined,
    });
    expect(receipt).toMatchObject({ state: 'submitted', delivery });
    expect(receipt.runId).not.toBe(old.runId);
    expect(await client.runs.await(receipt.runId)).toMatchObject({
      phase: 'completed',
      owner: client.clientId,
    });
    expect(view().items[2]).toMatchObject({ id: receipt.entryId, inputId: receipt.inputId, text: 'new' });
  });

  test('drops a steer', async () => {
    const { submit, say, view, model } = await openHost({ script: () => ({ text: 'ok' }) });
    const { runId } = await say('old');
    expect(await submit('late', { delivery: 'steer', targetRunId: runId })).toMatchObject({
      state: 'dropped',
    });
    await say('new');
    expect(saidIn(model.requests[1])).toEqual(['old', 'new']);
    expect(view().queue).toEqual([]);
  });
});

describe('a busy Session', () => {
  test('after_turn joins the Run before its next request, and after_run waits for its end', async () => {
    const h = await busyHost(todo);
    for (const [text, delivery] of [['r1', 'after_run'], ['t1'], ['r2', 'after_run'], ['t2']]) {
      expect(await h.send(text, delivery)).toMatchObject({ state: 'queued' });
    }
    expect(h.view().queue.map(({ text }) => text)).toEqual(['r1', 't1', 'r2', 't2']);
    h.model.release();
    expect(await h.heard()).toEqual(['first', 'first t1 t2', 'first t1 t2 r1 r2']);
    const next = h.view().runs[1].runId;
    const receipts = await Promise.all(['t1', 't2', 'r1', 'r2'].map(h.read));
    expect(receipts.map(({ runId }) => runId)).toEqual([h.runId, h.runId, next, next]);
  });

  test('after_turn starts the next Run where there is no next request', async () => {
    const h = await busyHost();
    await h.send('a', 'after_run');
    await h.send('b');
    h.model.release();
    expect(await h.heard()).toEqual(['first', 'first a b']);
    expect(h.view().runs.map(({ phase }) => phase)).toEqual(['completed', 'completed']);
  });

  test('immediate, and a redirect aimed at another Run, are conflicts and leave nothing', async () => {
    const h = await busyHost();
    for (const more of [{ delivery: 'immediate' }, { delivery: 'redirect', targetRunId: 'older' }]) {
      await expect(h.submit('x', { inputId: 'x', ...more })).rejects.toMatchObject({
        code: 'conflict',
        details: { runId: h.runId },
      });
    }
    expect(await h.read('x')).toBeNull();
    expect((await h.client.runs.read(h.runId)).phase).toBe('running');
  });

  test('a steer goes ahead of the queue, lets a running tool end, and skips those not started', async () => {
    const h = await busyHost(calling(call('slow'), call('write', { path: 'a', content: '' })));
    await h.inTool();
    await h.send('queued');
    expect(await h.send('steer', 'steer')).toMatchObject({ state: 'queued' });
    await expect(h.client.inputs.withdraw(h.sessionId, 'steer')).rejects.toMatchObject(
      refusal('conflict', 'steer'),
    );
    h.finish.open();
    expect(await h.heard()).toEqual(['first', 'first steer queued']);
    expect(resultsIn(h.model.requests[1]).map(({ text }) => text)).toEqual([
      'slow is done',
      'Not run: the user sent a new message first.',
    ]);
    expect(existsSync(join(h.workDir, 'a'))).toBe(false);
  });

  test.each([
    ['a last reply', { text: 'ok' }],
    ['a reply with calls', calling(call('slow'))],
  ])('a steer during %s keeps the Run going', async (_, reply) => {
    const h = await busyHost(reply);
    await h.send('steer', 'steer');
    h.model.release();
    expect(await h.heard()).toEqual(['first', 'first steer']);
    expect(await h.read('steer')).toMatchObject({ state: 'submitted', runId: h.runId });
  });

  test('a steer takes the place of a pending question', async () => {
    const h = await busyHost(calling(call('ask_user', { questions: [{ question: 'Which?' }] })));
    h.model.release();
    const { requestId } = await h.pending();
    await h.send('steer', 'steer');
    expect(await h.heard()).toEqual(['first', 'first steer']);
    expect((await h.client.interactions.read(requestId)).state).toBe('abandoned');
  });

  test.each(['stops', 'fails'])('a steer is dropped if its Run %s first, or is another', async (end) => {
    const h = await busyHost({ error: 'Broken.' });
    expect((await h.submit('x', { delivery: 'steer', targetRunId: 'older' })).state).toBe('dropped');
    await h.send('steer', 'steer');
    await (end === 'stops' ? h.client.runs.stop(h.runId) : h.model.release());
    expect(await h.heard()).toEqual(['first']);
    expect((await h.read('steer')).state).toBe('dropped');
  });

  test('a redirect is stored, stops its Run, starts the next, and parks nothing', async () => {
    const h = await busyHost(calling(call('slow')));
    await h.inTool();
    await h.send('queued', 'after_run');
    expect(await h.send('redirect', 'redirect')).toMatchObject({ state: 'queued' });
    expect((await h.client.runs.read(h.runId)).phase).toBe('stopping');
    expect((await h.send('steer', 'steer')).state).toBe('dropped');
    h.finish.open();
    expect(await h.heard()).toEqual(['first', 'first queued redirect']);
    expect(h.view().runs.map(({ phase }) => phase)).toEqual(['interrupted', 'completed']);
  });
});

describe('withdrawing', () => {
  test('gives back the whole original, again if asked again, and the model never sees it', async () => {
    const h = await busyHost();
    const text = `${'long '.repeat(1000)}\0\r\n😀\ud83d`;
    await h.submit(text, { inputId: 'a', attachments: [png] });
    const whole = { state: 'withdrawn', text, attachments: [png] };
    expect(await h.client.inputs.withdraw(h.sessionId, 'a')).toMatchObject(whole);
    expect(await h.client.inputs.withdraw(h.sessionId, 'a')).toMatchObject(whole);
    expect((await h.submit(text, { inputId: 'a', attachments: [png] })).state).toBe('withdrawn');
    await expect(h.client.inputs.withdraw(h.sessionId, 'b')).rejects.toMatchObject(refusal('not_found'));
    h.model.release();
    expect(await h.heard()).toEqual(['first']);
  });

  test('it and delivery have one winner, and an Input sent as a Run ends is never stuck', async () => {
    const { client, sessionId, submit, model, until } = await openHost({ script: () => ({ text: 'ok' }) });
    const expected = [];
    for (let turns = 0; turns < 12; turns++) {
      model.script({ text: 'ok', hold: true });
      const count = model.requests.length;
      await submit(`first ${turns}`);
      await model.request(count + 1);
      const { inputId } = await submit(`raced ${turns}`);
      const release = async () => {
        for (let turn = 0; turn < turns; turn++) await new Promise(setImmediate);
        model.release();
      };
      const [won] = await Promise.all([
        client.inputs.withdraw(sessionId, inputId).then(
          () => true,
          (error) => void expect(error).toMatchObject(refusal('conflict', 'submitted')),
        ),
        submit(`last ${turns}`),
        release(),
      ]);
      await until(({ session, queue }) => session.status === 'idle' && queue.length === 0);
      expect((await client.inputs.read(sessionId, inputId)).state).toBe(won ? 'withdrawn' : 'submitted');
      expected.push(`first ${turns}`, ...(won ? [] : [`raced ${turns}`]), `last ${turns}`);
    }
    expect(saidIn(model.requests.at(-1))).toEqual(expected);
  });
});

describe('parking', () => {
  test.each(['a Stop', 'a failure', 'a restart', 'a crash'])(
    '%s parks the queue, which no later Run takes or clears',
    async (cause) => {
      const h = await busyHost({ error: 'Broken.' });
      await h.send('a');
      await h.send('b', 'after_run');
      await h.send('c');
      if (cause === 'a Stop') await h.client.runs.stop(h.runId);
      if (cause === 'a failure') h.model.release();
      if (cause === 'a crash') await h.crash();
      if (cause === 'a crash' || cause === 'a restart') await h.restart();
      await h.client.runs.await(h.runId);
      expect(await h.read('a')).toMatchObject({ state: 'queued', parked: true });

      h.model.script(todo);
      await h.say('later');
      await h.client.inputs.withdraw(h.sessionId, 'c');
      await h.until(({ queue }) => queue.length === 2 && queue.every(({ parked }) => parked));
      const { inputs } = await h.client.inputs.resume(h.sessionId);
      expect(inputs).toMatchObject(['a', 'b'].map((inputId) => ({ inputId, state: 'submitted' })));
      await h.client.runs.await(inputs[0].runId);
      expect(await h.heard()).toEqual(['first', 'first later', 'first later', 'first later a b']);
      expect(await h.client.inputs.resume(h.sessionId)).toEqual({ inputs: [] });
    },
  );

  test('an Input sent after the Stop starts the next Run, even if the Stop is sent again', async () => {
    const h = await busyHost(calling(call('slow')));
    await h.inTool();
    await h.send('before');
    const cancel = () =>
      h.client.sessions.cancel({ sessionId: h.sessionId, expectedRunId: h.runId, requestId: 's' });
    await cancel();
    expect(await h.send('after')).not.toHaveProperty('parked');
    await cancel();
    h.finish.open();
    expect(await h.heard()).toEqual(['first', 'first after']);
    expect(h.view().queue).toMatchObject([{ inputId: 'before', parked: true }]);
  });

  test('resuming during a Run lets an Input join it', async () => {
    const h = await busyHost();
    await h.send('parked');
    await h.client.runs.stop(h.runId);
    await h.client.runs.await(h.runId);
    h.model.script({ ...todo, hold: true });
    await h.send('later');
    await h.model.request(2);
    await h.client.inputs.resume(h.sessionId);
    h.model.release();
    expect(await h.heard()).toEqual(['first', 'first later', 'first later parked']);
  });
});
