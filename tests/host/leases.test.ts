import { describe, expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { gate } from '../support/host.ts';
import { call, calling, refusal } from '../support/requests.ts';
import { openWire } from '../support/wire.ts';
import { leaseHost, todo, unavailable } from './leases-world.ts';

test("a binding with a misspelt field is refused, and does not run on the Host's key", async () => {
  const h = await leaseHost();
  await h.app.lend('lent');
  h.app.binding = { credentials: h.app.binding.credential };
  await expect(h.app.submit('go')).rejects.toMatchObject(refusal('invalid_params', '"binding.credentials"'));
  expect(h.keys()).toEqual([]);
});

describe('a leased key', () => {
  test('that is refused is not blamed on a variable or a login', async () => {
    const h = await leaseHost();
    await h.app.lend('lent');
    h.main.script({ status: 401 });
    expect((await h.app.say('go')).error.message).toMatch(/401.*Check the key in the app that lent it/);
  });

  test('is asked for anew for each physical request, of every purpose', async () => {
    const h = await leaseHost({ permissionMode: 'auto', fallbackProviders: ['spare', 'last'] });
    const asked = [];
    await h.app.lend((request) => `key-${asked.push(request)}`, { providers: ['main', 'last'] });
    h.main.script(
      { status: 503, headers: { 'retry-after': '0' } },
      calling(call('bash', { command: 'true' })),
      { text: 'ALLOW: fine' },
      { status: 402 },
    );
    h.last.script({ text: 'A long answer. '.repeat(200) });
    const { runId, phase } = await h.app.say('go');
    expect(phase).toBe('completed');
    expect(asked[0]).toEqual({
      sessionId: h.sessionId,
      provider: 'main',
      purpose: 'primary',
      target: { kind: 'run', runId },
    });
    expect((await h.app.client.sessions.compact(h.sessionId)).compacted).toBe(true);
    expect(asked.map(({ provider, purpose }) => `${provider} ${purpose}`)).toEqual([
      'main primary',
      'main primary',
      'main classifier',
      'main primary',
      'last fallback',
      'main compaction',
    ]);
    expect([h.keys(), h.keys(h.spare), h.keys(h.last)]).toEqual([
      ['key-1', 'key-2', 'key-3', 'key-4', 'key-6'],
      [],
      ['key-5'],
    ]);
    expect(h.app.kinds).toEqual(['input', 'compaction']);
    await h.say('unbound');
    expect(h.keys().at(-1)).toBe('key-of-the-host');
  });

  test('serves no provider outside its scope', async () => {
    const h = await leaseHost({ fallbackProviders: ['spare'] });
    await h.app.lend('lent');
    h.main.script({ status: 402 });
    expect((await h.app.say('go')).error.kind).toBe('rate_limit');
    await h.client.sessions.updateSettings(h.sessionId, { provider: 'spare' });
    expect(await h.app.say('go')).toMatchObject(unavailable);
    h.app.binding.credential.providers = ['main', 'spare'];
    await expect(h.app.submit('wider')).rejects.toMatchObject(refusal('permission_denied', 'spare'));
    expect(h.spare.requests).toEqual([]);
  });

  test.each([
    ['throws', () => Promise.reject(new Error('vault says hunter2'))],
    ['returns nothing', () => undefined],
    ['returns a blank', () => ' '],
    ['returns two lines', () => 'hunter2\nmore'],
    ['hangs', undefined],
  ])('a resolver that %s fails the Run, and no other key or provider is tried', async (_, resolve) => {
    const h = await leaseHost({ fallbackProviders: ['spare'] });
    const hang = () => h.clock.advance(limits.credentialResolveMs).then(gate);
    await h.app.lend(resolve ?? hang, { providers: ['main', 'spare'] });
    const run = await h.app.say('go');
    expect(run).toMatchObject(unavailable);
    expect(run.error.message).not.toContain('hunter2');
    expect([...h.main.requests, ...h.spare.requests]).toEqual([]);
  });

  test('a Stop does not wait for the resolver, and tells it', async () => {
    const h = await leaseHost();
    const [asked, told] = [gate(), gate()];
    await h.app.lend((_, { signal }) => {
      signal.addEventListener('abort', told.open);
      asked.open();
      return gate();
    });
    const { runId } = await h.app.submit('go');
    await asked;
    await h.client.runs.stop(runId);
    expect((await h.client.runs.await(runId)).phase).toBe('interrupted');
    await told;
  });

  test('serves only the connection that made it, and only through authorizeExecution', async () => {
    const h = await leaseHost();
    const id = await h.app.lend('lent');
    const { binding } = h.app;
    const other = await h.openApp();
    other.binding = binding;
    for (const intent of [
      () => other.submit('go'),
      () => other.client.sessions.compact(h.sessionId),
      () => other.client.runs.startTool({ sessionId: h.sessionId, inputId: 'a', ...todo.tools[0] }),
    ]) {
      await expect(intent()).rejects.toMatchObject(refusal('credential_unavailable', 'another connection'));
    }
    expect(h.view().runs).toEqual([]);
    await (await openWire(h.transport)).call('leases.revoke', { id });
    await h.app.say('still mine');
    h.app.binding = undefined;
    await h.say('in the payload', { binding, ...binding }, h.app.client);
    expect(h.keys()).toEqual(['lent', 'key-of-the-host']);
    h.app.binding = { ...binding, tools: ['read'] };
    await expect(h.app.submit('ceiling')).rejects.toMatchObject(refusal('invalid_params', 'agents only'));
  });
});

describe('the end of a lease', () => {
  test.each(['revoke', 'expiry', 'disconnect'])('by %s fails its Run and parks its Inputs', async (how) => {
    const h = await leaseHost();
    const id = await h.app.lend('lent', { expiresAt: h.clock.now() + 5000 });
    const { runId } = await h.hold(h.app, todo);
    await h.app.submit('queued');
    await h.clock.advance(4999);
    expect((await h.client.runs.read(runId)).phase).toBe('running');
    if (how === 'revoke') await h.app.services.credentials.revoke(id);
    if (how === 'expiry') await h.clock.advance(1);
    if (how === 'disconnect') await h.app.client.disconnect();
    expect(await h.client.runs.await(runId)).toMatchObject(unavailable);
    expect(h.view().queue).toMatchObject([{ inputId: 'queued', parked: true }]);
    if (how !== 'disconnect')
      await expect(h.app.submit('more')).rejects.toMatchObject(refusal('credential_unavailable'));
    expect(await h.served()).toEqual(['lent: first']);
  });

  test('a lease lasts until its time, however far off, and one already over is refused', async () => {
    const h = await leaseHost();
    await expect(h.app.lend('lent', { expiresAt: 60 })).rejects.toMatchObject(
      refusal('invalid_params', 'expiresAt'),
    );
    await h.app.lend('lent', { expiresAt: h.clock.now() + 2 ** 31 + 1000 });
    await h.clock.advance(2 ** 31);
    expect((await h.app.say('go')).phase).toBe('completed');
    await h.clock.advance(1000);
    await expect(h.app.submit('more')).rejects.toMatchObject(refusal('credential_unavailable'));
  });

  test("it leaves another's Run and Inputs alone", async () => {
    const h = await leaseHost();
    const other = await h.openApp();
    const { release } = await h.hold(other);
    const id = await h.app.lend('lent');
    await h.app.submit('bound');
    await other.submit('unbound');
    await h.app.services.credentials.revoke(id);
    release();
    expect(await h.served()).toEqual(['key-of-the-host: first', 'key-of-the-host: unbound']);
    expect(h.view().queue).toMatchObject([{ inputId: 'bound', parked: true }]);
  });

  test.each(['revoke', 'restart'])('after a %s, a parked Input runs only under a new key', async (how) => {
    const h = await leaseHost();
    const id = await h.app.lend('old');
    h.main.script(calling(call('ask_user', { questions: [{ question: 'Which?' }] })));
    const { runId } = await h.app.submit('first');
    await h.pending();
    await h.app.submit('parked');
    await (how === 'revoke' ? h.app.services.credentials.revoke(id) : h.crash().then(h.restart));
    expect((await h.client.runs.await(runId)).phase).toBe(how === 'revoke' ? 'failed' : 'interrupted');
    expect(await h.client.interactions.list()).toEqual([]);

    const app = await h.openApp();
    const resume = () => app.client.inputs.resume(h.sessionId);
    await expect(resume()).rejects.toMatchObject(refusal('credential_unavailable', 'withdraw it'));
    await app.offer(() => 'tools are no key');
    await expect(resume()).rejects.toMatchObject(refusal('credential_unavailable'));
    await app.lend('new');
    const { inputs } = await resume();
    expect(await h.client.runs.await(inputs[0].runId)).toMatchObject({
      phase: 'completed',
      owner: app.client.clientId,
    });
    expect(h.keys()).toEqual(['old', 'new']);
  });
});

describe('bindings', () => {
  test('only equal ones share a Run, and the order is kept', async () => {
    const h = await leaseHost();
    const other = await h.openApp();
    await Promise.all([h.app.lend('A'), other.lend('B')]);
    const { release } = await h.hold(h.app, todo);
    await h.app.submit('a1');
    await other.submit('b1');
    await other.submit('b2');
    await h.submit('none');
    await h.app.submit('a2');
    release();
    expect(await h.served()).toEqual(['A: first', 'A: a1', 'B: b1 b2', 'key-of-the-host: none', 'A: a2']);
    expect(h.view().runs).toHaveLength(4);
  });

  test("a steer needs its Run's own", async () => {
    const h = await leaseHost();
    const other = await h.openApp();
    await Promise.all([h.app.lend('A'), other.lend('B')]);
    const { runId, release } = await h.hold(h.app);
    const steer = { delivery: 'steer', targetRunId: runId };
    for (const from of [other, h]) {
      await expect(from.submit('foreign', steer)).rejects.toMatchObject(refusal('conflict', 'binding'));
    }
    await h.app.submit('own', steer);
    release();
    expect(await h.served()).toEqual(['A: first', 'A: own']);
  });

  test('a redirect brings its own, and only it goes ahead of the queue', async () => {
    const h = await leaseHost();
    const other = await h.openApp();
    await Promise.all([h.app.lend('A'), other.lend('B')]);
    const { runId } = await h.hold(h.app);
    await h.app.submit('a1');
    await other.submit('b1');
    await other.submit('redirect', { delivery: 'redirect', targetRunId: runId });
    expect(await h.served()).toEqual(['A: first', 'B: redirect', 'A: a1', 'B: b1']);
  });

  test('revoking the lease of a Run that is being redirected parks nothing', async () => {
    const h = await leaseHost();
    const [started, finish] = [gate(), gate()];
    const old = await h.app.offer(() => {
      started.open();
      return finish;
    });
    h.main.script(calling(call('lookup', { id: 1 })));
    const { runId } = await h.app.submit('first');
    await started;
    await h.app.lend('new');
    await h.app.submit('redirect', { delivery: 'redirect', targetRunId: runId });
    await h.app.services.hostTools.revoke(old);
    finish.open();
    expect(await h.served()).toEqual(['key-of-the-host: first', 'new: redirect']);
  });
});
