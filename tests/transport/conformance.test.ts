import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  type Channel,
  type ClientOptions,
  connectClient,
  DaemonClient,
  HttpTransport,
  RelayTransport,
  type Transport,
  TroupeError,
  WsTransport,
} from '../../src/client/index.ts';
import { build } from '../../src/contract/build.ts';
import { protocolVersion } from '../../src/contract/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { capabilities } from '../../src/contract/wire.ts';
import type { TestHostOptions } from '../../src/testing/index.ts';
import { openRelay, pair, soon } from '../relay/world.ts';
import { useBuild } from '../support/built.ts';
import { scratch } from '../support/files.ts';
import { allowOnce, watch } from '../support/host.ts';
import { openMock } from '../support/requests.ts';
import { needsSshd, startSshd } from '../support/sshd.ts';
import { openWire } from '../support/wire.ts';
import { openListening } from './world.ts';

interface Way {
  to(host: Awaited<ReturnType<typeof openListening>>): Transport | Promise<Transport>;
  config?(): object;
  /** Runs in the way's `describe`. */
  prepare?(): void;
  lacksLeases?: true;
}

let built: ReturnType<typeof useBuild>;
const webSocket = ({ endpoint, token }) => new WsTransport({ url: endpoint, token });
const ways: Record<string, Way> = {
  'in process': { to: (host) => host.transport },
  WebSocket: { to: webSocket },
  'local socket': { to: webSocket, config: () => ({ listen: join(scratch(), 'host.sock') }) },
  HTTP: { to: ({ endpoint, token }) => new HttpTransport({ url: endpoint, token }), lacksLeases: true },
  relay: { to: async ({ client }) => new RelayTransport(await pair(client, (await openRelay()).url)) },
  SSH: {
    prepare() {
      needsSshd();
      built = useBuild();
      // Else the built `troupe proxy` would replace the test's Host, as one of an older build.
      beforeAll(() => {
        const { version } = build;
        Object.assign(build, { version: '999.0.0' });
        return () => void Object.assign(build, { version });
      });
    },
    to: async ({ homeDir }) => (await startSshd(built, { homeDir })).transport(),
  },
};

const oddText = '\uFEFFdata: x\r\n\r\nid: 1\n\n: é 日本 👩‍👩‍👧 \u2028\u2029\u0085 "\\ \u001b[2J\t\n~.\n';

describe.each(Object.entries(ways))('%s', { timeout: 60_000 }, (_name, way) => {
  way.prepare?.();

  /** `remote` goes the way under test. The Host's own `client` is in process, and is the witness. */
  async function open(options: TestHostOptions = {}, clientOptions: ClientOptions = {}) {
    const host = await openListening({ ...options, config: { ...options.config, ...way.config?.() } });
    const transport = await way.to(host);
    const line = { isDeaf: false, channel: undefined as Channel };
    const tapped: Transport = {
      async open(receiver) {
        line.isDeaf = false;
        line.channel = await transport.open({
          onFrame: (frame) => line.isDeaf || receiver.onFrame(frame),
          onClose: () => receiver.onClose(),
        });
        return line.channel;
      },
    };
    const remote = await connectClient({ ...clientOptions, transport: tapped });
    onTestFinished(() => remote.disconnect());
    const send = (text: string, inputId = 'one') =>
      remote.inputs.submit({ sessionId: host.sessionId, inputId, text });
    return { ...host, transport, remote, line, send };
  }

  test('the handshake names the Host, and what is missing', async () => {
    const { remote, client, transport } = await open();
    const { deviceId, hostId } = await client.host.status();
    expect(remote.connectionIdentity).toMatchObject({ protocolVersion, deviceId, hostId });
    expect(remote.connectionIdentity.capabilities).toEqual({
      ...capabilities,
      leases: way.lacksLeases ? undefined : 1,
    });
    await expect(connectClient({ transport, requires: { teleport: 2 } })).rejects.toMatchObject({
      code: 'capability_missing',
      details: { missing: ['teleport 2'] },
    });
    await remote.disconnect();
    await soon(async () => expect((await client.host.status()).clients).toBe(1));
  });

  test('a streamed turn is seen in views, in a remote actor and in events', async () => {
    const host = await open({
      script: [{ text: 'One two three', chunkDelayMs: 1, hold: true }, { text: 'Four' }],
    });
    const seen = await watch(host.remote, host.sessionId);
    const { runId } = await host.send('Count');
    const run = await host.remote.actors.run(runId);
    await seen.until(({ items }) => items.at(-1).streaming && items.at(-1).text === 'One two three');
    host.model.release();
    expect((await host.remote.runs.await(runId)).result.text).toBe('One two three');
    await soon(() => expect(run.getSnapshot().value).toBe('completed'));

    const daemon = new DaemonClient({ transport: host.transport });
    onTestFinished(() => daemon.disconnect());
    await daemon.connect(host.sessionId);
    const deltas = [];
    daemon.on('message_delta', ({ text }) => deltas.push(text));
    const { assistantEventId } = await daemon.sendMessage('Go on');
    expect(deltas).toEqual(['Four']);
    expect(daemon.getEvents().find(({ id }) => id === assistantEventId)).toMatchObject({
      item: { text: 'Four' },
    });
    await host.until(({ session, items }) => session.status === 'idle' && items.length === 4);
    await soon(() => expect(seen.view()).toEqual(host.view()));
  });

  test('an Interaction is seen, and answered once', async () => {
    const write = { name: 'write', input: { path: 'a.txt', content: 'a' } };
    const host = await open({
      config: { permissionMode: 'ask' },
      script: [{ tools: [write] }, { text: 'Done' }],
    });
    const seen = await watch(host.remote, host.sessionId);
    const { runId } = await host.send('Write');
    const { requestId } = await seen.until(({ interactions }) => interactions[0]);
    expect(await host.remote.interactions.respond(requestId, allowOnce)).toEqual({ accepted: true });
    expect(await host.remote.interactions.respond(requestId, allowOnce)).toEqual({ accepted: false });
    expect((await host.remote.runs.await(runId)).phase).toBe('completed');
  });

  test('an error keeps its code, message and details', async () => {
    const { remote, client, sessionId, send } = await open({ script: [{ hold: true }] });
    await send('First');
    const failing = {
      not_found: (from) => from.sessions.read('nobody'),
      invalid_params: (from) => from.sessions.update(sessionId, { title: 7 }),
      conflict: (from) => from.inputs.submit({ sessionId, inputId: 'one', text: 'Other' }),
      host_busy: (from) => from.host.shutdown(),
    };
    for (const [code, fail] of Object.entries(failing)) {
      const [error, { message, details }] = await Promise.all(
        [remote, client].map((it) => fail(it).catch((e) => e)),
      );
      expect(error).toBeInstanceOf(TroupeError);
      expect(error).toMatchObject({ code, message, details });
    }
  });

  test('odd text crosses unchanged, both ways', async () => {
    const host = await open({ script: [{ text: oddText }] });
    const seen = await watch(host.remote, host.sessionId);
    await host.remote.runs.await((await host.send(oddText)).runId);
    expect(seen.view().items.map(({ text }) => text)).toEqual([oddText, oddText]);
    expect(host.view().items[0].text).toBe(oddText);
    await expect(host.remote.sessions.read('\ud83d')).rejects.toMatchObject({ code: 'invalid_params' });
  });

  test('a frame of many MiB crosses both ways, and one past the limit is refused by id', async () => {
    const { remote, sessionId, send, line } = await open({ script: [{ hold: true }] });
    await send('Busy');
    // A control character takes six bytes of JSON, so this frame is some 9 MiB.
    const text = 'é日\u0001\u0002\u0003👩'.repeat(340_000);
    await remote.inputs.submit({ sessionId, inputId: 'big', text, delivery: 'after_run' });
    expect((await remote.inputs.withdraw(sessionId, 'big')).text === text).toBe(true);

    const excess = 'x'.repeat(limits.frameBytes);
    const refusal = { code: 'too_large', details: { limit: 'frameBytes' } };
    await expect(send(excess, 'huge')).rejects.toMatchObject(refusal);
    // The SDK never sends such a frame, so the next one is padded behind its back.
    const { channel } = line;
    const plain = channel.send;
    channel.send = (frame) => {
      channel.send = plain;
      channel.send(frame.replace('{', `{"padding":"${excess}",`));
    };
    await expect(send('Small', 'padded')).rejects.toMatchObject(refusal);
    expect(await remote.inputs.read(sessionId, 'padded')).toBeNull();
    expect(line.channel).toBe(channel);
  });

  test('an aborted wait frees its place, and stops no work', async () => {
    const { remote, model, send } = await open({ script: [{ text: 'Late', hold: true }] });
    const { runId } = await send('Wait');
    const giveUp = Array.from({ length: limits.callsInFlight }, () => new AbortController());
    const waits = giveUp.map(({ signal }) => remote.runs.await(runId, { signal }).catch((reason) => reason));
    await expect(remote.runs.read(runId)).rejects.toMatchObject({ code: 'overloaded' });
    for (const each of giveUp) each.abort('enough');
    expect(new Set(await Promise.all(waits))).toEqual(new Set(['enough']));
    await soon(async () => expect((await remote.runs.read(runId)).phase).toBe('running'));
    model.release();
    expect((await remote.runs.await(runId)).result.text).toBe('Late');
  });

  test("calls are served in order, and a change's events come before its reply", async () => {
    const { transport, sessionId } = await open();
    const { call, heard } = await openWire(transport);
    await call('sessions.subscribe', { sessionId });
    const events = () => heard.flatMap(({ params }) => params.events);
    const titles = () => events().map(({ session }) => session?.title);
    const wanted = Array.from({ length: 60 }, (_, index) => `Title ${index}`);
    const early = wanted.map((title) =>
      call('sessions.update', { sessionId, title }).then(() => titles().includes(title)),
    );
    expect(await Promise.all(early)).not.toContain(false);
    expect(titles()).toEqual(wanted);
    expect(events().map(({ seq }) => seq - events()[0].seq)).toEqual([...wanted.keys()]);
  });

  test(`leases and Host Tools ${way.lacksLeases ? 'are capability_missing' : 'call back'}`, async () => {
    const mock = await openMock({ apiKeyEnv: 'MODEL_KEY' });
    mock.script({ tools: [{ name: 'lookup', input: {} }] }, { text: 'Found' });
    const providers = ['main'];
    const lookup = { name: 'lookup', description: 'Finds an order.', inputSchema: { type: 'object' } };
    let lent: PromiseSettledResult<{ id: string }>[];
    const host = await open(
      { config: { provider: 'main', providers: { main: mock.provider } } },
      {
        async authorizeExecution(_, { credentials, hostTools }) {
          lent = await Promise.allSettled([
            credentials.registerScoped({ providers }, () => 'key-of-the-app'),
            hostTools.register([lookup], { lookup: () => 'Order 7' }),
          ]);
          const [key, tools] = lent.map((each) => (each.status === 'fulfilled' ? each.value.id : 'none'));
          return { credential: { leaseId: key, mode: 'scoped', providers }, hostTools: { leaseId: tools } };
        },
      },
    );
    if (way.lacksLeases) {
      const missing = { code: 'capability_missing', details: { missing: ['leases 1'] } };
      await expect(host.send('Look')).rejects.toMatchObject(missing);
      expect(lent).toMatchObject([{ reason: missing }, { reason: missing }]);
      await expect(
        connectClient({ transport: host.transport, requires: { leases: 1 } }),
      ).rejects.toMatchObject(missing);
    } else {
      expect((await host.remote.runs.await((await host.send('Look')).runId)).result.text).toBe('Found');
      expect(mock.requests[1].headers.authorization).toBe('Bearer key-of-the-app');
      expect(mock.requests[1].messages.at(-1)).toMatchObject({ role: 'tool', content: 'Order 7' });
    }
  });

  test("an Exit ends its client's Run, and is followed to its end", async () => {
    const clientInfo = { instanceId: 'app', instanceSecret: 's'.repeat(32) };
    const { remote, model, send } = await open({ script: [{ hold: true }] }, { clientInfo });
    const { runId } = await send('Work');
    await model.request(1);
    await remote.lifecycle.requestExit({ requestId: 'bye' });
    const exit = await remote.actors.exit('bye');
    await soon(() => expect(exit.getSnapshot().matches({ cleanup: 'succeeded' })).toBe(true));
    expect(await remote.lifecycle.readExit('bye')).toMatchObject({
      cleanup: { state: 'succeeded' },
      runIds: [runId],
    });
    await expect(send('More', 'two')).rejects.toMatchObject({ code: 'conflict' });
  });

  test('after a drop a write is unknown and never resent, while reads and views go on', async () => {
    const host = await open({ script: [{ text: 'Late', hold: true }] });
    const { remote, sessionId, line } = host;
    const seen = await watch(remote, sessionId);
    const { runId } = await host.send('Wait');
    const wait = remote.runs.await(runId);
    line.isDeaf = true;
    const write = remote.sessions.appendNotice(sessionId, { content: 'Once' }).catch((error) => error);
    await host.until(({ items }) => items.some(({ text }) => text === 'Once'));
    line.channel.close();
    expect(await write).toMatchObject({ code: 'outcome_unknown' });
    host.model.release();
    expect((await wait).result.text).toBe('Late');
    await host.until(({ session }) => session.status === 'idle');
    await soon(() => expect(seen.view()).toEqual(host.view()));
    expect(seen.view().items.filter(({ text }) => text === 'Once')).toHaveLength(1);
  });

  test('a Host that restarts is found again', async () => {
    const host = await open({ script: [{ text: 'Before' }, { text: 'After' }] });
    const seen = await watch(host.remote, host.sessionId);
    const { hostId } = host.remote.connectionIdentity;
    await host.say('One');
    await host.restart();
    await host.say('Two');
    await seen.until(({ items }) => items.map(({ text }) => text).join() === 'One,Before,Two,After');
    expect(host.remote.connectionIdentity.hostId).not.toBe(hostId);
  });
});
