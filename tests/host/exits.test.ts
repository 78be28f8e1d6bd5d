import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { eventually, lastingCommand, openWorld, pidIn, runs } from '../proof/endings.ts';
import { leave, me, requestId, verdict } from './exits-world.ts';

describe('cleanup', () => {
  test("ends the client's own Run and queued Inputs, parks nothing, and lets others' work go on", async () => {
    const host = await openWorld([{ hold: true }, { text: 'For the other.' }]);
    const mine = await host.connect(me);
    const { runId } = await host.submit('mine', {}, mine);
    await host.model.request(1);
    const queued = await host.submit('mine too', { delivery: 'after_run' }, mine);
    const theirs = await host.submit('theirs', { delivery: 'after_run' });

    expect(await leave(mine)).toMatchObject({
      accepted: true,
      cleanup: { state: 'succeeded' },
      host: { state: 'not_requested' },
      runIds: [runId],
      withdrawnInputs: [{ sessionId: host.sessionId, inputId: queued.inputId }],
      issues: [],
      replacementRunning: false,
    });
    expect((await mine.runs.read(runId)).phase).toBe('interrupted');
    const next = await host.client.inputs.read(host.sessionId, theirs.inputId);
    expect((await host.client.runs.await(next.runId)).result.text).toBe('For the other.');
  });

  test("leaves another's Run alone, and takes its own steer out of it", async () => {
    const host = await openWorld([{ text: 'Done.', hold: true }]);
    const mine = await host.connect(me);
    const { runId } = await host.submit('theirs');
    await host.model.request(1);
    const steer = await host.submit('mine', { delivery: 'steer', targetRunId: runId }, mine);

    expect(await leave(mine)).toMatchObject({ cleanup: { state: 'succeeded' }, runIds: [] });
    host.model.release();
    expect((await host.client.runs.await(runId)).phase).toBe('completed');
    expect((await mine.inputs.read(host.sessionId, steer.inputId)).state).toBe('dropped');
  });

  test('withdraws Inputs that are parked in a Session that is not loaded', async () => {
    const host = await openWorld([{ hold: true }]);
    const mine = await host.connect(me);
    const { id: sessionId } = await mine.sessions.create({ projectId: host.projectId });
    const { runId } = await host.submit('first', { sessionId }, mine);
    const { inputId } = await host.submit('parked', { sessionId, delivery: 'after_run' }, mine);
    await mine.runs.stop(runId);
    await mine.runs.await(runId);
    await host.restart();

    const again = await host.connect(me);
    expect((await leave(again)).withdrawnInputs).toEqual([{ sessionId, inputId }]);
    expect((await again.inputs.read(sessionId, inputId)).state).toBe('withdrawn');
  });

  test('stops a compaction', async () => {
    const host = await openWorld([{ text: 'One.' }, { text: 'Two.' }, { hold: true }]);
    for (const text of ['a ', 'b ']) await host.say(text.repeat(500));
    const mine = await host.connect(me);
    const compacting = mine.sessions.compact(host.sessionId).catch((error) => error);
    await host.model.request(3);

    expect(await leave(mine)).toMatchObject({
      cleanup: { state: 'succeeded' },
      runIds: [expect.any(String)],
    });
    expect((await compacting).code).toBe('conflict');
  });

  test("ends its own background jobs, and no one else's", async () => {
    const host = await openWorld();
    const mine = await host.connect(me);
    for (const [name, client] of Object.entries({ mine, theirs: host.client })) {
      const input = { command: lastingCommand(name), background: true };
      const started = await client.runs.startTool({
        sessionId: host.sessionId,
        inputId: name,
        name: 'bash',
        input,
      });
      await client.runs.await(started.runId);
    }
    const pids = [await pidIn(host, 'mine'), await pidIn(host, 'theirs')];

    const receipt = await leave(mine);
    expect(receipt).toMatchObject({ cleanup: { state: 'succeeded' }, operationIds: [expect.any(String)] });
    expect(pids.map(runs)).toEqual([false, true]);
  });

  test('goes on after a disconnect, and is pending until the tool has returned', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    const mine = await host.connect(me);
    await host.submit('go', {}, mine);
    await host.deaf.started;
    expect((await mine.lifecycle.requestExit({ requestId })).cleanup.state).toBe('pending');
    await mine.disconnect();

    const again = await host.connect(me);
    expect(await again.lifecycle.listPendingExits()).toMatchObject([
      { requestId, cleanup: { state: 'pending' } },
    ]);
    const actor = await again.actors.exit(requestId);
    expect(actor.getSnapshot().matches({ cleanup: 'pending', host: 'not_requested' })).toBe(true);
    host.deaf.end.open();
    await eventually(() => expect(actor.getSnapshot().matches({ cleanup: 'succeeded' })).toBe(true));
    expect(await again.lifecycle.listPendingExits()).toEqual([]);
  });

  test('is unknown, with the ids kept, while work will not end; a repeat tries again', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    const mine = await host.connect(me);
    const { runId } = await host.submit('go', {}, mine);
    await host.deaf.started;
    await mine.lifecycle.requestExit({ requestId });
    await host.clock.advance(limits.stopConfirmMs);

    const unknown = {
      cleanup: { state: 'unknown' },
      runIds: [runId],
      issues: [expect.stringContaining(runId)],
    };
    expect(await verdict(mine)).toMatchObject(unknown);
    expect(await leave(mine)).toMatchObject(unknown);
    expect(await mine.lifecycle.listPendingExits()).toHaveLength(1);
    host.deaf.end.open();
    expect(await leave(mine)).toMatchObject({ cleanup: { state: 'succeeded' }, runIds: [runId], issues: [] });
  });

  test('does not succeed while a tool of a Run that ended earlier is still at work', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    const mine = await host.connect(me);
    const { runId } = await host.submit('go', {}, mine);
    await host.deaf.started;
    await mine.runs.stop(runId);
    await host.clock.advance(limits.stopConfirmMs);
    expect((await mine.runs.await(runId)).phase).toBe('unknown');

    expect(await leave(mine)).toMatchObject({ cleanup: { state: 'unknown' }, runIds: [runId] });
    host.deaf.end.open();
    expect((await leave(mine)).cleanup.state).toBe('succeeded');
  });

  test('stops a Run whose Session was dropped after a failed commit', async () => {
    const host = await openWorld([
      { tools: [{ name: 'ask_user', input: { questions: [{ question: 'So?' }] } }] },
    ]);
    const mine = await host.connect(me);
    const { id: sessionId } = await mine.sessions.create({ projectId: host.projectId });
    const { runId } = await host.submit('go', { sessionId }, mine);
    await eventually(async () => expect(await mine.interactions.list({ sessionId })).toHaveLength(1));
    host.disk.isBroken = true;
    await expect(host.submit('lost', { sessionId })).rejects.toMatchObject({ code: 'store_failed' });
    host.disk.isBroken = false;

    expect(await leave(mine)).toMatchObject({ cleanup: { state: 'succeeded' }, runIds: [runId] });
    expect((await mine.runs.read(runId)).phase).toBe('interrupted');
  });

  test('fails where its work cannot be stored, says so once the disk is back, and can be repeated', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    const mine = await host.connect(me);
    await host.submit('go', {}, mine);
    await host.deaf.started;
    await mine.lifecycle.requestExit({ requestId });
    await host.until(({ activity }) => activity.state === 'stopping');
    host.disk.isBroken = true;
    host.deaf.end.open();
    await eventually(() => expect(host.errors).toContain('Could not store an Exit'));
    host.disk.isBroken = false;

    expect(await verdict(mine)).toMatchObject({ cleanup: { state: 'failed' }, issues: [expect.any(String)] });
    expect((await leave(mine)).cleanup.state).toBe('succeeded');
  });
});

describe('the fence', () => {
  test('refuses every kind of new work, on any connection of that identity', async () => {
    const host = await openWorld([{ text: 'Still here.' }]);
    const [mine, twin] = [await host.connect(me), await host.connect(me)];
    const { sessionId } = host;
    await leave(mine);

    const refusals = await Promise.allSettled([
      host.submit('more', {}, twin),
      twin.inputs.resume(sessionId),
      twin.sessions.compact(sessionId),
      twin.runs.startTool({ sessionId, inputId: 'tool', name: 'bash', input: { command: 'true' } }),
    ]);
    expect(refusals.map(({ reason }) => reason?.code)).toEqual(Array(4).fill('conflict'));
    expect((await host.say('I stay')).phase).toBe('completed');
  });

  test('lets no Input that races the Exit go on', async () => {
    const host = await openWorld(() => ({ hold: true }));
    const [mine, twin] = [await host.connect(me), await host.connect(me)];
    const { projectId } = host;
    const sessions = await Promise.all(Array.from({ length: 4 }, () => mine.sessions.create({ projectId })));
    const taken = [];
    const flood = async (sessionId) => {
      for (;;) taken.push(await host.submit('racing', { sessionId }, twin));
    };
    const floods = sessions.map(({ id }) => flood(id).catch(({ code }) => code));
    await host.model.request(1);

    expect((await leave(mine)).cleanup.state).toBe('succeeded');
    expect(await Promise.all(floods)).toEqual(Array(4).fill('conflict'));
    expect((await mine.host.status()).busy).toBe(false);
    for (const { sessionId, inputId } of taken) {
      expect((await mine.inputs.read(sessionId, inputId)).state).not.toBe('queued');
    }
  });
});
