import { expect, test } from 'vitest';
import type { Config } from '../../src/contract/index.ts';
import type { Reply } from '../../src/testing/index.ts';
import { allowOnce, openHost } from '../support/host.ts';
import { logged, mockAgent, steps } from '../support/outside.ts';

const facts = { registrationId: 'helper', description: 'Knows Rust.', ...mockAgent() };
const task = { taskName: 'port', objective: 'Port it.', registrationId: 'helper' };
const spawning = (more = {}): Reply[] => [
  { tools: [{ name: 'agent_spawn', input: { ...task, ...more } }] },
  { text: 'OK.' },
];
const conflict = { code: 'conflict' };

async function open(script: Reply[] = [], config: Config = {}) {
  const host = await openHost({ script, config });
  const told = () => host.model.requests.at(-1)?.messages.findLast((it) => it.role === 'tool')?.text;
  return { ...host, told, added: await host.client.registrations.upsert(facts) };
}

test('each change takes the revision that was read, and outlives the Host', async () => {
  const { client, added, restart } = await open();
  const { registrations } = client;
  const stale = { expectedRevision: added.revision };
  await expect(registrations.upsert(facts)).rejects.toMatchObject(conflict);
  const race = await Promise.allSettled(
    [1, 2].map(() => registrations.setEnabled('helper', { enabled: false, ...stale })),
  );
  expect(race.map(({ status }) => status)).toEqual(['fulfilled', 'rejected']);
  await expect(registrations.remove('helper', stale)).rejects.toMatchObject(conflict);
  await restart();
  const [kept] = await registrations.list();
  expect(kept).toMatchObject({ ...facts, enabled: false });

  await registrations.remove('helper', { expectedRevision: kept.revision });
  await registrations.upsert(facts);
  await expect(registrations.upsert({ ...facts, ...stale })).rejects.toMatchObject(conflict);
});

test('one that holds a key of ours is refused', async () => {
  const { connect } = await open();
  const env = { OPENAI_API_KEY: 'sk-of-the-first-host' };
  const { registrations } = await connect({ env });
  await expect(registrations.upsert({ ...facts, registrationId: 'other', env })).rejects.toThrow(
    /Troupe's keys/,
  );
});

test("a client's agent asks in the Session, keeps its conversation, and takes no turn once disabled", async () => {
  const { client, sessionId, pending, added, workDir, model } = await open();
  const objective = steps({ ask: { title: 'Deploy' } });
  const { actorPath, runId } = await client.agents.spawn(sessionId, { ...task, objective, requestId: 'a' });
  const asked = await pending();
  expect(asked.agent?.actorPath).toBe(actorPath);
  await client.interactions.respond(asked.requestId, allowOnce);
  await client.runs.await(runId);
  const follow = async (requestId: string) =>
    client.runs.await(
      (await client.agents.followup(sessionId, { requestId, actorPath, objective: 'More' })).runId,
    );
  expect((await follow('b')).result?.text).toBe('Heard: More');
  expect(logged(workDir, 'opened')).toHaveLength(1);
  expect(await client.statistics.read(sessionId)).toMatchObject({ operationCount: 2, coverage: 'partial' });

  await client.registrations.setEnabled('helper', { enabled: false, expectedRevision: added.revision });
  expect((await follow('c')).error).toMatchObject({
    kind: 'config',
    message: expect.stringContaining('disabled'),
  });
  await expect(client.agents.spawn(sessionId, { ...task, requestId: 'd' })).rejects.toMatchObject(conflict);
  expect(model.requests).toEqual([]);
});

test('the model is told of the enabled ones, and starts one only once a person allows it', async () => {
  const { client, say, pending, model, told, workDir } = await open([...spawning(), ...spawning()], {
    permissionMode: 'auto',
  });
  await client.registrations.upsert({ ...facts, registrationId: 'retired', enabled: false });
  const run = say('Go');
  const { requestId, options } = await pending();
  expect(model.requests[0].system).toContain('- helper: Knows Rust.');
  expect(model.requests[0].system).not.toContain('retired');
  expect(options).toMatchObject({ reason: expect.stringContaining('outside the sandbox') });
  expect(logged(workDir, 'opened')).toEqual([]);
  const decision = { type: 'allow_session', suggestionId: 'tool-1' } as const;
  await client.interactions.respond(requestId, { kind: 'permission', decision });
  await run;
  await say('Again');
  expect(told()).toBe('/root/port-2 ended as completed.\nHeard: Port it.');
});

test.each<[Config, object, RegExp]>([
  [{ permissionMode: 'full-access' }, {}, /Heard: Port it/],
  [{ permissionMode: 'plan' }, {}, /In plan mode/],
  [{ sandbox: 'required' }, {}, /requires a sandbox/],
  [{ permissionMode: 'full-access' }, { tools: ['read'] }, /no ceiling can limit/],
  [{}, { registrationId: 'nobody' }, /No outside agent is registered/],
])("under %j, the model's spawn with %j asks nobody", async (config, more, result) => {
  const { say, told } = await open(spawning(more), config);
  await say('Go');
  expect(told()).toMatch(result);
});
