// What all of a Host's connections together may make it hold.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { HttpTransport, RelayTransport } from '../../src/client/index.ts';
import { protocolVersion } from '../../src/contract/index.ts';
import { KiB, MiB } from '../../src/contract/limits.ts';
import { WsTransport } from '../../src/transport/ws-client.ts';
import { listen } from '../../src/transport/ws-server.ts';
import { openRelay, soon } from '../relay/world.ts';
import { gate } from '../support/host.ts';
import { imageOf, noise } from '../support/images.ts';
import { withLimits } from '../support/limits.ts';
import { openWire } from '../support/wire.ts';
import { openHttp } from './world.ts';

vi.setConfig({ testTimeout: 60_000 });
type World = Awaited<ReturnType<typeof openHttp>>;

/** `call` pads its frame to that many bytes. */
async function dial({ endpoint, bearer }: Pick<World, 'endpoint' | 'bearer'>) {
  const socket = new WebSocket(endpoint, { headers: bearer }).on('error', () => {}).setMaxListeners(0);
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  const call = (method: string, params: object = {}, bytes = 0) =>
    new Promise<any>((resolve) => {
      const id = randomUUID();
      socket.on('message', (data) => String(data).includes(id) && resolve(JSON.parse(String(data))));
      socket.send(JSON.stringify({ jsonrpc: '2.0', id, method, params }).padEnd(bytes));
    });
  return { socket, call };
}

/** A Host with a turn that goes on, and a way to keep a call of any size in flight until its end. */
async function openBusy() {
  const h = await openHttp({ script: () => ({ text: 'ok', hold: true }) });
  const { runId } = await h.submit('work');
  async function keep(bytes: number) {
    const { call } = await dial(h);
    await call('host.hello', { protocolVersion });
    const answer = call('runs.await', { runId }, bytes);
    await call('host.status');
    return { answer };
  }
  return { ...h, runId, keep };
}

const ways = {
  WebSocket: async ({ endpoint: url, token }: World) =>
    (await openWire(new WsTransport({ url, token }))).call,
  'the HTTP tunnel': async ({ url, token }: World) =>
    (await openWire(new HttpTransport({ url, token }))).call,
  'plain HTTP':
    async ({ post }: World) =>
    async (method, params) =>
      (await post(method, params)).body,
  async 'a relay'({ client }: World, relay) {
    const { link } = await client.devices.pair({ relayUrl: relay.url });
    return (await openWire(new RelayTransport(await RelayTransport.pair(link, { name: 'phone' })))).call;
  },
};

test.each(Object.keys(ways))(
  'a large frame by %s waits for room, and status and Stop pass it',
  async (way) => {
    withLimits({ arrivingBytes: 256 * KiB, largeCallMs: 60_000 });
    const h = await openBusy();
    const relay = way === 'a relay' && (await openRelay());
    const [large, small] = [await ways[way](h, relay), await ways[way](h, relay)];
    const { id: sessionId } = await h.client.sessions.create({ projectId: h.projectId });
    await h.keep(MiB);

    const taken = vi.fn();
    const text = 'word '.repeat(400_000);
    const sending = large('inputs.submit', { sessionId, inputId: 'large', text }).then(taken);
    for (let round = 0; round < 60; round++)
      expect(await small('host.status', {})).toMatchObject({ busy: true });
    expect(await h.client.inputs.read(sessionId, 'large')).toBeNull();
    expect(await small('runs.stop', { runId: h.runId })).toEqual({ accepted: true });
    await sending;
    expect(taken).toHaveBeenCalledWith(expect.objectContaining({ state: 'submitted' }));
    expect((await h.model.request(2)).messages[0]).toMatchObject({ text });
  },
);

test('frames that are together far past the bound are all read, one at a time', async () => {
  withLimits({ arrivingBytes: 256 * KiB });
  const h = await openHttp();
  const senders = await Promise.all(Array.from({ length: 8 }, () => dial(h)));
  const answers = await Promise.all(
    senders.flatMap(({ call }) => [1, 2].map(() => call('host.status', {}, MiB))),
  );
  expect(answers.filter(({ result }) => result)).toHaveLength(16);
});

test('a large call that lasts holds frames back only for a while, and then counts towards a refusal', async () => {
  withLimits({ arrivingBytes: 256 * KiB, largeCallMs: 20, hostInFlightLength: 2 * MiB });
  const h = await openBusy();
  const kept = [await h.keep(MiB), await h.keep(MiB)];
  const { call } = await dial(h);
  const { error } = await call('host.status', {}, 100 * KiB);
  expect(error.data).toEqual({ code: 'overloaded', details: { limit: 'hostInFlightLength', max: 2 * MiB } });
  await h.client.runs.stop(h.runId);
  await Promise.all(kept.map(({ answer }) => answer));
  expect(await call('host.status', {}, MiB)).toHaveProperty('result');
});

test('a sender that stalls in mid-frame is cut off once another waits, and is told why', async () => {
  withLimits({ arrivingBytes: 256 * KiB, senderStallMs: 1000 });
  const h = await openHttp();
  const [stalled, other] = [await dial(h), await dial(h)];
  const closed = once(stalled.socket, 'close');
  stalled.socket.send(Buffer.alloc(MiB), { fin: false });
  stalled.socket.ping();
  await once(stalled.socket, 'pong');
  const post = request(`${h.url}/v1/host.status`, { method: 'POST', headers: h.bearer }).on(
    'error',
    () => {},
  );
  onTestFinished(() => void post.destroy());
  const refused = once(post, 'response');
  await new Promise((sent) => post.write(Buffer.alloc(MiB), sent));
  for (let round = 0; round < 10; round++) await other.call('host.status');

  expect(await other.call('host.status', {}, MiB)).toHaveProperty('result');
  const [[code, reason], [reply]] = await Promise.all([closed, refused]);
  expect([code, String(reason)]).toEqual([1013, expect.stringContaining('senderStallMs')]);
  expect(reply.statusCode).toBe(429);
});

test('of readers that together leave too much unread, the longest stalled is cut off', async () => {
  withLimits({ hostUnreadBytes: 20 * MiB });
  const [channels, closed, first] = [[], [], gate()];
  const { endpoint, close } = await listen({
    address: '127.0.0.1:0',
    token: 'token',
    allowedOrigins: () => [],
    accept(channel) {
      const index = channels.push(channel) - 1;
      return { onFrame() {}, onClose: () => closed.push(index) && first.open() };
    },
  });
  onTestFinished(close);
  const way = { endpoint, bearer: { authorization: 'Bearer token' } };
  const readers = [await dial(way), await dial(way)];
  for (const { socket } of readers) socket.pause();
  for (const channel of channels) channel.send('x'.repeat(15 * MiB));
  await first;
  readers[1].socket.resume();
  expect((await once(readers[1].socket, 'message'))[0]).toHaveLength(15 * MiB);
  expect(closed).toEqual([0]);

  withLimits({ webSockets: 1 });
  await expect(dial(way)).rejects.toThrow('429');
});

test('an answer over plain HTTP that is not read counts too', async () => {
  withLimits({ hostUnreadBytes: 16 * MiB });
  const h = await openHttp({ script: () => ({ text: 'ok' }) });
  const image = await imageOf(noise(1800, 1800).png({ compressionLevel: 0 }));
  await h.submit('hold it', { attachments: [image] });
  const [{ path }] = await h.until(({ items }) => items[0]?.attachments);
  const params = { sessionId: h.sessionId, path };
  const stalled = request(`${h.url}/v1/sessions.readAttachment`, { method: 'POST', headers: h.bearer });
  await once(stalled.on('error', () => {}).end(JSON.stringify(params)), 'response');
  onTestFinished(() => void stalled.destroy());
  await h.connections(1);

  expect((await h.post('sessions.readAttachment', params)).body.data).toHaveLength(image.data.length);
  await soon(() => h.connections(0));
});
