import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { RelayTransport } from '../../src/client/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { Party } from '../../src/relay/party.ts';
import { identityOf, loadSodium, newSeed } from '../../src/transport/relay/keys.ts';
import {
  closeCodes,
  packet,
  packetKinds,
  relayProtocol,
  unpack,
} from '../../src/transport/relay/protocol.ts';
import { openHost } from '../support/host.ts';
import { connectThrough, openRelay, pair, soon } from './world.ts';

const sodium = await loadSodium();
const someone = () => identityOf(sodium, newSeed(sodium));

/** A party that speaks the relay's protocol by hand. */
async function dial(url: string, signer?: ReturnType<typeof someone>, hello?: object) {
  const socket = new WebSocket(url.replace('http', 'ws'), relayProtocol);
  onTestFinished(() => socket.terminate());
  const closed = new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));
  const next = () => Promise.race([once(socket, 'message').then(([data]) => data), closed]);
  const { challenge } = JSON.parse(await next());
  if (signer) {
    socket.send(JSON.stringify({ ...hello, signature: sodium.to_base64(signer.sign(['relay', challenge])) }));
    await next();
  }
  return { socket, closed, next };
}

async function openPair() {
  const { url } = await openRelay();
  const [hostId, clientId] = [someone(), someone()];
  const device = { deviceId: 'device', hostKey: hostId.publicKey };
  const dialHost = (signer = hostId) => dial(url, signer, { role: 'host', ...device });
  const host = await dialHost();
  host.socket.send(JSON.stringify({ clientIds: [clientId.publicKey], tickets: [] }));
  await host.next();
  const opened = host.next();
  const dialClient = (signer = clientId) =>
    dial(url, signer, { role: 'client', ...device, clientId: clientId.publicKey });
  const client = await dialClient();
  return { url, host, client, dialHost, dialClient, channel: unpack(await opened).channel };
}

test('a party that lacks the key it names, or talks nonsense, is put out', async () => {
  const { url, host, dialHost, dialClient } = await openPair();
  expect(await (await dialHost(someone())).closed).toBe(closeCodes.unproven);
  expect(await (await dialClient(someone())).closed).toBe(closeCodes.unproven);
  for (const message of ['{', 'null', '{"role":"host","deviceId":">"}', Buffer.from('early')]) {
    const { socket, closed } = await dial(url);
    socket.send(message);
    expect(await closed).toBe(closeCodes.malformed);
  }
  expect(host.socket.readyState).toBe(WebSocket.OPEN);
});

test("a Host's new connection replaces its old one, whose clients must come again", async () => {
  const { host, client, dialHost, dialClient } = await openPair();
  await dialHost();
  await Promise.all([host.closed, client.closed]);
  expect((await dialClient()).socket.readyState).toBe(WebSocket.OPEN);
});

test("one Host can't reach another's client", async () => {
  const { url, host, client, channel } = await openPair();
  const stranger = someone();
  const other = await dial(url, stranger, { role: 'host', deviceId: 'device', hostKey: stranger.publicKey });
  const heard = client.next();
  other.socket.send(packet(packetKinds.data, channel, Buffer.from('forged')));
  other.socket.send('');
  await other.next();
  host.socket.send(packet(packetKinds.data, channel, Buffer.from('true')));
  expect(String(await heard)).toBe('true');
});

test.each([0, 1])('a message at the limit + %i closes its sender alone', async (past) => {
  const { host, client } = await openPair();
  const told = host.next();
  client.socket.send(Buffer.alloc(limits.relayMessageBytes + past));
  expect(await client.closed).toBe(past ? 1009 : closeCodes.malformed);
  expect(unpack(await told).kind).toBe(packetKinds.close);
});

const part = Buffer.alloc(limits.sealedPartBytes);
const flood = (socket: WebSocket, message: Buffer) => {
  for (let sent = 0; sent < 8 * limits.relayUnreadBytes; sent += part.length) socket.send(message);
};

test('a client that does not read is put out, and its Host is told', async () => {
  const { host, client, channel } = await openPair();
  client.socket.pause();
  const told = host.next();
  flood(host.socket, packet(packetKinds.data, channel, part));
  expect(unpack(await told)).toMatchObject({ kind: packetKinds.close, channel });
});

test('a client that sends more than its Host reads is put out, and the Host stays', async () => {
  const { host, client } = await openPair();
  host.socket.pause();
  flood(client.socket, part);
  await client.closed;
  const kinds: unknown[] = [];
  host.socket.on('message', (data: Buffer) => kinds.push(data[0])).resume();
  await soon(() => expect(kinds.at(-1)).toBe(packetKinds.close));
  expect(host.socket.readyState).toBe(WebSocket.OPEN);
});

test('a party past its rate is not read until it has paid, and a silent one is put out', async () => {
  const { socket } = await dial((await openRelay()).url);
  vi.useFakeTimers({ toFake: ['setTimeout', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const party = new Party(socket);
  for (let sent = 0; sent < limits.relayBytesPerSecond / limits.relayLeastCostBytes; sent++) party.charge(1);
  expect(socket.isPaused).toBe(false);
  party.charge(1);
  expect(socket.isPaused).toBe(true);
  vi.advanceTimersByTime(1000);
  expect(socket.isPaused).toBe(false);

  for (let beat = 0; beat < 2 * limits.silentBeats; beat++) party.beat();
  expect(socket.readyState).toBe(WebSocket.OPEN);
  party.beat();
  expect(socket.readyState).toBe(WebSocket.CLOSING);
});

test('a relay takes no more than its connections', async () => {
  const { url } = await openRelay({ maxConnections: 1 });
  const h = await openHost();
  await expect(pair(h.client, url)).rejects.toMatchObject({ code: 'host_unavailable' });
});

test('a Host takes no more than its relayed connections, until one ends', async () => {
  const h = await openHost();
  const pairing = await pair(h.client, (await openRelay()).url);
  const open = () => new RelayTransport(pairing).open({ onFrame() {}, onClose() {} });
  const channels = [];
  while (channels.length < limits.relayedConnections) channels.push(await soon(open));
  await expect(open()).rejects.toMatchObject({ code: 'host_unavailable' });
  for (const channel of channels) channel.close();
  await soon(() => connectThrough(pairing));
});

test('a party that pings and reads no pong is put out', async () => {
  const { socket } = await dial((await openRelay()).url);
  new Party(socket);
  socket.emit('ping');
  expect(socket.readyState).toBe(WebSocket.OPEN);
  vi.spyOn(socket, 'bufferedAmount', 'get').mockReturnValue(2 * limits.relayUnreadBytes + 1);
  socket.emit('ping');
  expect(socket.readyState).toBe(WebSocket.CLOSING);
});
