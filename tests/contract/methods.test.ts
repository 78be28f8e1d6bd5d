import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { methods, sessionEventSchema } from '../../src/contract/index.ts';
import { openHost } from '../support/host.ts';
import { call, calling, png, refusal } from '../support/requests.ts';
import { openWire } from '../support/wire.ts';

test("every method's real result, and every event, is exactly what its schema says", async () => {
  const host = await openHost({
    config: { permissionMode: 'ask' },
    script: [
      { text: 'Cut', error: { retryable: true, retryAfterMs: 0 } },
      {
        thinking: 'Hm.',
        usage: { input: 9, output: 1 },
        ...calling(call('write', { path: 'a', content: 'new' })),
      },
      { text: 'Written. '.repeat(300) },
      { text: 'Resumed.' },
      { error: 'Refused.' },
      { text: 'Continued.' },
      { text: 'A summary.' },
      { text: 'Looked.' },
      { text: 'Looked again.' },
      { text: 'On the side.' },
    ],
  });
  const { sessionId, projectId, workDir } = host;
  const wire = await openWire(host.transport, { instanceId: 'schemas', instanceSecret: 's'.repeat(32) });
  const called = new Set<string>();
  function check(name: string, result) {
    called.add(name);
    // Parsing drops what a schema does not name, so equality finds that too.
    expect(methods[name].result.parse(result), name).toEqual(result);
    return result;
  }
  // Each method takes what it knows of these, so that one call's result can be the next one's params.
  const ask = async (name: string, params = {}) =>
    check(name, await wire.call(name, methods[name].params.parse({ sessionId, ...params })));
  const askAll = async (names: string, params = {}) => {
    for (const name of names.split(' ')) await ask(name, params);
  };

  check('host.hello', wire.hello);
  await ask('config.patch', { patch: { effort: 'low' } });
  await askAll('auth.login auth.logout', { provider: 'scripted', key: 'a-key' });
  await askAll(
    'host.status host.diagnose host.readDiskUse host.backup config.read catalog.providers projects.list projects.listDirectories',
  );
  await ask('projects.register', { workDir });
  await ask('projects.readUnagreed', { projectId });
  await ask('projects.setTrust', { projectId, trusted: false });
  await ask('leases.registerTools', {
    descriptors: [{ name: 't', description: '', inputSchema: { type: 'object' } }],
  });
  await ask('leases.revoke', await ask('leases.registerCredential', { providers: ['scripted'] }));

  const { anchor } = await ask('sessions.subscribe');
  await ask('sessions.updateSettingsVersioned', { patch: { model: 'm' }, expectedRevision: 0 });
  await ask('sessions.updateSettings', { patch: { planModeEffort: 'max' } });
  await ask('sessions.update', { title: 'Schemas' });
  await ask('sessions.appendNotice', { content: 'A notice' });
  const { runId } = await ask('inputs.submit', { inputId: 'a', text: 'Write', attachments: [png] });
  const { requestId, options } = await host.pending();
  await askAll('inputs.submit inputs.read', { inputId: 'b', text: 'Later', attachments: [png] });
  await askAll(
    'sessions.subscribe sessions.read sessions.list sessions.awaitChange interactions.list inspect.explain',
  );
  await ask('sessions.inbox');
  await ask('inputs.withdraw', { inputId: 'b' });
  const decision = { type: 'allow_always', suggestionId: options.grantSuggestions[0].id };
  await ask('interactions.respond', { requestId, response: { kind: 'permission', decision } });
  await askAll('runs.await runs.read runs.stop interactions.read', { runId, requestId });
  await ask('permissions.revokeGrant', (await ask('permissions.listGrants'))[0]);

  await ask('sessions.updateSettings', { patch: { permissionMode: 'full-access' } });
  const own = await ask('runs.startTool', {
    inputId: 'c',
    ...call('bash', { command: 'echo hi; sleep 60' }),
  });
  await host.until(({ items }) => items.at(-1).tool?.progress);
  await ask('inputs.submit', { inputId: 'd', text: 'Parked' });
  await ask('sessions.cancel', { expectedRunId: own.runId, requestId: 'stop' });
  await ask('runs.await', own);
  await ask('runs.await', (await ask('inputs.resume')).inputs[0]);
  const failed = await ask('runs.await', await ask('inputs.submit', { inputId: 'e', text: 'Fail' }));
  await askAll('runs.await statistics.readRun', await ask('runs.continue', { ...failed, requestId: 'on' }));
  await ask('sessions.compact');

  const { actorPath } = await ask('agents.spawn', { requestId: 'a', taskName: 'look', objective: 'Look' });
  await askAll('agents.wait agents.output agents.tree agents.interrupt', { actorPath });
  await ask('agents.send', { requestId: 'b', actorPath, text: 'Hello' });
  await ask('runs.await', await ask('agents.followup', { requestId: 'c', actorPath, objective: 'Again' }));
  await ask('sessions.ask', { question: 'Why?' });

  const { items } = await ask('sessions.readHistory');
  const { id, historyBoundary, attachments } = items[1];
  await askAll('sessions.readItem sessions.readHistoryEntry', { itemId: id, entryId: id });
  await ask('sessions.readAttachment', attachments[0]);
  await askAll('sessions.inbox sessions.markSeen sessions.setShown', { isShown: true });
  await askAll('sessions.search sessions.searchHistory sessions.find', { query: 'Written' });
  await ask('sessions.forkSession', { historyBoundary, newSessionId: 'fork' });
  execFileSync('git', ['init', '-q'], { cwd: workDir });
  await askAll('projects.diff projects.findFiles', { projectId, query: '' });
  const leafId = items.at(-1).id;
  await ask('sessions.rewindSession', { historyBoundary, expectedHead: leafId, restoreFiles: true });
  await askAll('sessions.readLineage sessions.selectBranch', { leafId });
  await askAll(
    'statistics.read statistics.readTokens statistics.readRequests statistics.readTools inspect.timeline',
  );
  await ask('inspect.hostActors');
  const { runs } = await ask('inspect.runs');
  await ask('inspect.trace', { runId: runs[0].runId });
  await askAll('sessions.getSettings sessions.getSettingsVersioned sessions.archive sessions.unarchive');
  for (const { tour } of Object.values(import.meta.glob('./tours/*.ts', { eager: true }))) {
    await tour({ host, ask, askAll });
  }
  await ask('sessions.readEvents', { afterSeq: 0 });
  await ask('sessions.subscribe', { anchor });
  await askAll('sessions.unsubscribe sessions.delete sessions.create sessions.delete', { projectId });
  await askAll('sessions.delete projects.remove', { sessionId: 'fork', projectId });
  await askAll('lifecycle.requestExit lifecycle.listPendingExits lifecycle.readExit', { requestId: 'exit' });
  await ask('host.shutdown', { force: true });
  expect(Object.keys(methods).filter((name) => !called.has(name))).toEqual([]);

  const events = wire.heard.flatMap(({ params }) => params.events ?? []);
  expect(events.map((event) => sessionEventSchema.parse(event))).toEqual(events);
  const types = sessionEventSchema.options.flatMap((kind) =>
    kind.options.map(({ shape }) => shape.type.value),
  );
  // Links need a sandbox, whose tests hold them to their schema.
  expect(new Set([...events.map(({ type }) => type), 'links_changed'])).toEqual(new Set(types));
});

test('an unknown param is named, at any depth, and nothing is done', async () => {
  const { client, transport, projectId, sessionId } = await openHost();
  const wire = await openWire(transport);
  for (const name of Object.keys(methods).filter((it) => it !== 'host.hello'))
    await expect(wire.call(name, { colour: 1 })).rejects.toMatchObject(refusal('invalid_params', '"colour"'));
  const refused = (call: Promise<unknown>, words: RegExp) =>
    expect(call).rejects.toMatchObject(refusal('invalid_params', words));
  await refused(client.sessions.create({ projectId, worktre: true }), /"worktre". Did you mean "worktree"\?/);
  await refused(client.sessions.create({ projectId, settings: { modle: 'm' } }), /"settings.modle". Did you/);
  const input = { sessionId, inputId: 'a', text: 'Hi' };
  await refused(
    client.inputs.submit({ ...input, attachments: [{ ...png, name: 'a' }] }),
    /"attachments\[0\].name"/,
  );
  const response = { kind: 'permission', decision: { type: 'reject', why: 'No.' } };
  await refused(client.interactions.respond('r', response), /"response.decision.why".*are: type, reason/);
  await refused(client.sessions.read(sessionId, { sessionId: 'other' }), /"sessionId" twice/);
  await refused(client.sessions.read(sessionId, {}, { more: 1 }), /Call it as/);
  expect((await client.sessions.list()).sessions).toHaveLength(1);
});

test('a method that needs params names them, and an unknown method is a missing capability', async () => {
  const wire = await openWire((await openHost()).transport);
  for (const [name, { params }] of Object.entries(methods)) {
    const [issue] = params.safeParse({}).error?.issues ?? [];
    if (issue) await expect(wire.call(name)).rejects.toMatchObject(refusal('invalid_params', issue.path[0]));
  }
  for (const name of ['sessions.fly', 'constructor']) {
    await expect(wire.call(name)).rejects.toMatchObject(refusal('capability_missing', name));
  }
});
