import { expect, test } from 'vitest';
import { createWorld, gate, until } from './world.ts';

const needsKey = { local: { apiKeyEnv: 'LOCAL_KEY' } };
const scoped = ({ id }) => ({ credential: { leaseId: id, mode: 'scoped', providers: ['local'] } });
const lending =
  (resolve) =>
  async (_request, { credentials }) =>
    scoped(await credentials.registerScoped({ providers: ['local'] }, resolve));

test('it sees a copy of each intent that executes, and a throw sends nothing', async () => {
  const w = await createWorld();
  const line = w.line();
  const kinds = [];
  const client = await w.connect({
    transport: line,
    authorizeExecution({ kind, input }) {
      kinds.push(kind);
      if (kind !== 'input') throw new Error('Not in this app.');
      input.text = 'changed';
    },
  });
  await w.say('original', client);
  const tool = { sessionId: w.sessionId, inputId: 't', name: 'glob', input: { pattern: '*' } };
  await expect(client.runs.startTool(tool)).rejects.toThrow('Not in this app.');
  await expect(client.sessions.compact(w.sessionId)).rejects.toThrow('Not in this app.');
  expect(kinds).toEqual(['input', 'tool', 'compaction']);
  expect(line.sent.map(({ method }) => method)).toEqual(['host.hello', 'inputs.submit', 'runs.await']);
  expect(line.sent[1].params.text).toBe('original');
});

test.each([undefined, () => undefined])(
  "the caller's own binding is discarded",
  async (authorizeExecution) => {
    const w = await createWorld();
    const line = w.line();
    await w.submit(
      'go',
      { binding: scoped({ id: 'mine' }), ...scoped({ id: 'mine' }), hostTools: { leaseId: 'mine' } },
      await w.connect({ transport: line, authorizeExecution }),
    );
    expect(line.sent.at(-1).params).not.toHaveProperty('binding');
  },
);

test('calls keep their order behind a slow authorization, which may itself call the client', async () => {
  const w = await createWorld();
  const line = w.line();
  const slow = gate();
  const client = await w.connect({
    transport: line,
    async authorizeExecution({ input }) {
      if (input.text === 'first') await client.host.status().then(() => slow);
    },
  });
  const calls = [
    w.submit('first', { inputId: 'first' }, client),
    client.inputs.read(w.sessionId, 'first'),
    w.submit('second', {}, client),
  ];
  await until(() => line.count('host.status'));
  slow.open();
  await Promise.all(calls);
  expect(line.sent.slice(2).map(({ method, params }) => params.text ?? method)).toEqual([
    'first',
    'inputs.read',
    'second',
  ]);
});

test('a leased key is asked for at each request', async () => {
  const w = await createWorld(needsKey);
  const asked = [];
  const client = await w.connect({ authorizeExecution: lending((request) => `key-${asked.push(request)}`) });
  w.model.script({ tools: [{ name: 'glob', input: { pattern: '*' } }] });
  expect((await w.say('go', client)).phase).toBe('completed');
  expect(w.model.requests.map(({ headers }) => headers.authorization)).toEqual([
    'Bearer key-1',
    'Bearer key-2',
  ]);
  expect(asked[0]).toMatchObject({ sessionId: w.sessionId, provider: 'local' });
});

test("a resolver's error never reaches the Host", async () => {
  const w = await createWorld(needsKey);
  const line = w.line();
  const authorizeExecution = lending(() => Promise.reject(new Error('The vault refused sk-hidden.')));
  const run = await w.say('go', await w.connect({ transport: line, authorizeExecution }));
  expect(run.error.kind).toBe('credential_unavailable');
  expect(JSON.stringify(line.sent)).not.toContain('sk-hidden');
});

test('a lease dies with its connection', async () => {
  const w = await createWorld(needsKey);
  const line = w.line();
  const client = await w.connect({ transport: line, authorizeExecution: lending(() => 'key') });
  const hold = gate();
  w.model.script({ hold, tools: [{ name: 'glob', input: { pattern: '*' } }] });
  const { runId } = await w.submit('go', {}, client);
  await w.asked(1);
  line.cut();
  line.mend();
  await until(() => line.count('host.hello') === 2);
  hold.open();
  expect((await client.runs.await(runId)).error.kind).toBe('credential_unavailable');
  expect(w.model.requests).toHaveLength(1);
});

test("a Host Tool's value or throw is what the model reads", async () => {
  const w = await createWorld();
  const descriptors = ['sheet', 'broken'].map((name) => ({
    name,
    description: name,
    inputSchema: { type: 'object' },
  }));
  const handlers = {
    sheet: (input, { sessionId }) => ({ input, sessionId }),
    broken: () => Promise.reject(new Error('The sheet is locked.')),
  };
  const client = await w.connect({
    async authorizeExecution(_request, { hostTools }) {
      await expect(hostTools.register(descriptors, {})).rejects.toThrow(/"sheet" has no handler/);
      return { hostTools: { leaseId: (await hostTools.register(descriptors, handlers)).id } };
    },
  });
  w.model.script({ tools: descriptors.map(({ name }) => ({ name, input: { cell: 'A1' } })) });
  await w.say('go', client);
  const [value, thrown] = w.model.requests[1].messages.filter(({ role }) => role === 'tool');
  expect(JSON.parse(value.content)).toEqual({ input: { cell: 'A1' }, sessionId: w.sessionId });
  expect(thrown.content).toContain('The sheet is locked.');
});
