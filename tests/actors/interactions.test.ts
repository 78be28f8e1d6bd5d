import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { allowOnce, openHost, reject, watch } from '../support/host.ts';
import { call, calling, refusal, resultsIn } from '../support/requests.ts';

const write = call('write', { path: 'a', content: 'new\n' });
const questions = [
  { question: 'Which database?', choices: ['SQLite', 'Postgres'] },
  { question: 'Which systems?', choices: ['Linux', 'macOS'], multiple: true },
];

/** A Run that waits for a person over one call. */
async function asking(what = write, config = {}) {
  const host = await openHost({
    script: [calling(what), { text: 'ok' }],
    config: { permissionMode: 'ask', ...config },
  });
  const { runId } = await host.submit('go');
  const asked = await host.pending();
  return {
    ...host,
    runId,
    asked,
    respond: (response, from = host.client) => from.interactions.respond(asked.requestId, response),
    state: async () => (await host.client.interactions.read(asked.requestId)).state,
    wrote: () => existsSync(join(host.workDir, 'a')),
    /** What the model reads of the call. */
    async result() {
      expect((await host.client.runs.await(runId)).phase).toBe('completed');
      return resultsIn(host.model.requests[1])[0];
    },
  };
}

describe('a permission', () => {
  test('shows the whole call, is listed as the view has it, and runs once allowed', async () => {
    const h = await asking();
    expect(h.asked).toMatchObject({
      sessionId: h.sessionId,
      runId: h.runId,
      kind: 'permission',
      expiresAt: h.clock.now() + 1_800_000,
      options: {
        toolName: 'write',
        input: write.input,
        path: join(h.workDir, 'a'),
        diff: expect.stringContaining('+new'),
        grantSuggestions: [{ kind: 'edit', label: 'Edit files in this Project' }],
      },
    });
    expect(await h.client.interactions.list()).toEqual([h.asked]);
    expect(await h.client.interactions.list({ sessionId: h.sessionId })).toEqual([h.asked]);
    const other = await h.client.sessions.create({ projectId: h.projectId });
    expect(await h.client.interactions.list({ sessionId: other.id })).toEqual([]);
    expect(h.wrote()).toBe(false);
    expect(await h.respond(allowOnce)).toEqual({ accepted: true });
    expect((await h.result()).isError).toBe(false);
    expect(readFileSync(join(h.workDir, 'a'), 'utf8')).toBe('new\n');
    expect(await h.client.interactions.list()).toEqual([]);
  });

  test('the first answer wins, and a late, repeated or unknown one is not accepted', async () => {
    const h = await asking();
    const other = await h.connect();
    const answers = await Promise.all([
      h.respond(reject, other),
      h.respond(allowOnce),
      h.respond(reject, other),
    ]);
    expect(answers.map(({ accepted }) => accepted)).toEqual([true, false, false]);
    await h.result();
    expect(h.wrote()).toBe(false);
    expect(await h.respond(allowOnce)).toEqual({ accepted: false });
    expect(await h.client.interactions.respond('unknown', allowOnce)).toEqual({ accepted: false });
  });

  test('an answer that does not fit is refused, and it stays open', async () => {
    const h = await asking();
    for (const [response, words] of [
      [{ kind: 'question', answers: ['yes'] }, 'must be "permission" or "cancel"'],
      [{ kind: 'permission', decision: { type: 'allow_always', suggestionId: 'all' } }, 'not offered'],
      [{ kind: 'permission', decision: { type: 'allow_session' } }, 'suggestionId'],
      [{ kind: 'permission', decision: { type: 'sure' } }, 'decision'],
    ]) {
      await expect(h.respond(response)).rejects.toMatchObject(refusal('invalid_params', words));
    }
    expect(await h.state()).toBe('pending');
    expect(await h.client.permissions.listGrants()).toEqual([]);
    expect(await h.respond(allowOnce)).toEqual({ accepted: true });
  });

  test.each([
    ['answered', { kind: 'permission', decision: { type: 'reject', reason: 'Use b.' } }, 'They say: Use b.'],
    [
      'answered',
      { kind: 'permission', decision: { type: 'reject', reason: 'Nobody is there to ask.' } },
      'it needs permission, and was rejected. Nobody',
    ],
    ['cancelled', { kind: 'cancel' }, 'the user rejected'],
  ])('declined and %s, it does not stop the Run', async (state, response, words) => {
    const h = await asking();
    await h.respond(response);
    expect(await h.result()).toMatchObject({ isError: true, text: expect.stringContaining(words) });
    expect([await h.state(), h.wrote(), h.view().items[1].tool.status]).toEqual([
      state,
      false,
      'not_executed',
    ]);
  });

  test('at its deadline it is a rejection, and a restart does not move that', async () => {
    const h = await asking(write, { timeouts: { interactionMs: 5000 } });
    await h.clock.advance(3000);
    await h.restart();
    await h.clock.advance(1999);
    expect(await h.state()).toBe('pending');
    await h.clock.advance(1);
    expect((await h.result()).text).toContain('nobody approved it in time');
    expect([await h.state(), h.wrote()]).toEqual(['expired', false]);
    expect(await h.respond(allowOnce)).toEqual({ accepted: false });
  });

  test('with a timeout of 0 it never expires', async () => {
    const h = await asking(write, { timeouts: { interactionMs: 0 } });
    await h.clock.advance(86_400_000);
    expect([h.asked.expiresAt, await h.state()]).toEqual([null, 'pending']);
  });

  test('a Stop takes it away', async () => {
    const h = await asking();
    await h.client.runs.stop(h.runId);
    expect((await h.client.runs.await(h.runId)).phase).toBe('interrupted');
    expect(await h.respond(allowOnce)).toEqual({ accepted: false });
    expect([await h.state(), h.wrote(), h.view().interactions]).toEqual(['abandoned', false, []]);
  });

  test('raised with nobody attached, it is in the first view of whoever comes', async () => {
    const { client, connect, projectId, model } = await openHost({
      script: [{ hold: true, ...calling(write) }, { text: 'ok' }],
      config: { permissionMode: 'ask' },
    });
    const { id: sessionId } = await client.sessions.create({ projectId });
    const owner = await connect();
    const { runId } = await owner.inputs.submit({ sessionId, inputId: 'a', text: 'go' });
    await owner.disconnect();
    model.release();
    await expect.poll(() => client.interactions.list()).toHaveLength(1);
    const { interactions, activity } = (await watch(client, sessionId)).view();
    expect(activity).toMatchObject({ state: 'waiting', runId });
    await client.interactions.respond(interactions[0].requestId, allowOnce);
    expect((await client.runs.await(runId)).phase).toBe('completed');
  });

  test('two at once are answered one by one, in any order', async () => {
    const { client, submit, until, view, model } = await openHost({
      files: { '../x': 'from x', '../y': 'from y' },
      script: [calling(call('read', { path: '../x' }), call('read', { path: '../y' })), { text: 'ok' }],
    });
    const { runId } = await submit('go');
    const both = await until(({ interactions }) => interactions.length === 2 && interactions);
    const about = (path: string) => both.find(({ options }) => options.input.path === path).requestId;
    await client.interactions.respond(about('../y'), allowOnce);
    expect(view().session.status).toBe('waiting');
    await client.interactions.respond(about('../x'), reject);
    await client.runs.await(runId);
    expect(resultsIn(model.requests[1]).map(({ text }) => text)).toEqual([
      expect.stringContaining('rejected'),
      expect.stringContaining('from y'),
    ]);
  });
});

describe('a question', () => {
  const ask = call('ask_user', { questions });

  test("is asked even in full-access, and takes the person's own words", async () => {
    const h = await asking(ask, { permissionMode: 'full-access' });
    expect(h.asked).toMatchObject({ kind: 'question', options: { questions } });
    for (const [response, words] of [
      [allowOnce, 'must be "question"'],
      [{ kind: 'question', answers: ['SQLite'] }, '2 in all'],
      [{ kind: 'question', answers: [['SQLite', 'Postgres'], []] }, 'Question 1 takes a single answer'],
    ]) {
      await expect(h.respond(response)).rejects.toMatchObject(refusal('invalid_params', words));
    }
    await h.respond({ kind: 'question', answers: ['Flat files', ['Linux', 'macOS']] });
    expect((await h.result()).text).toBe(
      'Question: Which database?\nAnswer: Flat files\n\nQuestion: Which systems?\nAnswer: Linux; macOS',
    );
  });

  test.each(['declined', 'in time'])('unanswered, the model reads "%s"', async (words) => {
    const h = await asking(ask);
    await (words === 'declined' ? h.respond({ kind: 'cancel' }) : h.clock.advance(1_800_000));
    expect((await h.result()).text).toContain(words);
  });
});
