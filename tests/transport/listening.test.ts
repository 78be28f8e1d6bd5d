import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { limits } from '../../src/contract/limits.ts';
import { WsTransport } from '../../src/transport/ws-client.ts';
import { listen } from '../../src/transport/ws-server.ts';
import { scratch } from '../support/files.ts';

const token = 'the-token';
const bearer = { authorization: `Bearer ${token}` };
const deaf = { onFrame() {}, onClose() {} };

async function serve(address = '127.0.0.1:0') {
  const seen = { channels: [], closes: 0 };
  const server = await listen({
    address,
    token,
    allowedOrigins: () => ['https://App.example/', 'desk://shell'],
    accept(channel) {
      seen.channels.push(channel);
      return { onFrame() {}, onClose: () => seen.closes++ };
    },
  });
  onTestFinished(() => server.close());
  return { ...server, seen };
}

async function dial(endpoint: string) {
  const socket = new WebSocket(endpoint, { headers: bearer });
  const lengths: number[] = [];
  socket.on('message', (data: Buffer) => lengths.push(data.length)).on('error', () => {});
  onTestFinished(() => socket.terminate());
  await once(socket, 'open');
  return { socket, lengths };
}

const upgrade = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': `${'A'.repeat(22)}==`,
};

describe.each([
  ['HTTP', {}, 404],
  ['the upgrade', upgrade, 101],
])('the gate before %s', (_name, kind, admitted) => {
  test.each([
    ['the token', bearer, admitted],
    ['the token as a subprotocol', { 'sec-websocket-protocol': `troupe, troupe.token.${token}` }, admitted],
    ['no token', {}, 401],
    ['a wrong token', { authorization: 'Bearer the-toke' }, 401],
    ['a foreign Origin', { ...bearer, origin: 'https://elsewhere.example' }, 403],
    ['another port of loopback as Origin', { ...bearer, origin: 'http://127.0.0.1:1' }, 403],
    ['the Origin null', { ...bearer, origin: 'null' }, 403],
    ['a foreign Host', { ...bearer, host: 'elsewhere.example' }, 403],
    ['a foreign Host as its own Origin', { ...bearer, host: 'a.example', origin: 'http://a.example' }, 403],
    [
      'its own Origin, through a tunnel',
      { ...bearer, host: 'localhost:9', origin: 'http://localhost:9' },
      admitted,
    ],
    ['an allowed Origin', { ...bearer, origin: 'https://app.example' }, admitted],
    ["an app's own scheme", { ...bearer, origin: 'desk://shell' }, admitted],
    ['an allowed Origin with no token', { origin: 'https://app.example' }, 401],
  ])('answers %s', async (_what, headers, status) => {
    const { endpoint, seen } = await serve();
    const reply: any = await new Promise((done) =>
      get(endpoint.replace('ws', 'http'), { headers: { ...kind, ...headers }, agent: false }, done).on(
        'upgrade',
        done,
      ),
    );
    reply.socket.destroy();
    expect(reply.statusCode).toBe(status);
    expect(seen.channels).toHaveLength(status === 101 ? 1 : 0);
  });
});

test('a client tells a wrong token, a bad URL and a Host that is down apart', async () => {
  const server = await serve();
  const open = (url, key) => new WsTransport({ url, token: key }).open(deaf);
  await expect(open(server.endpoint, 'wrong')).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(open(server.endpoint, '')).rejects.toMatchObject({ code: 'unauthorized' });
  await expect(open('not a url', token)).rejects.toMatchObject({ code: 'invalid_params' });
  (await open(server.endpoint, `${token}\n`)).close();
  await server.close();
  await expect(open(server.endpoint, token)).rejects.toMatchObject({ code: 'host_unavailable' });
});

test('a client that stops reading is cut off near the cap, and its neighbour is not', async () => {
  const { endpoint, seen } = await serve();
  const [stalled, reading] = [await dial(endpoint), await dial(endpoint)];
  stalled.socket.pause();
  const frame = 'x'.repeat(2 ** 20);
  let sent = 0;
  while (seen.closes === 0) {
    for (const channel of seen.channels) channel.send(frame);
    sent += frame.length;
    await once(reading.socket, 'message');
    // The kernel's own buffers take a few MiB more.
    expect(sent).toBeLessThan(3 * limits.unreadBytes);
  }
  expect(sent).toBeGreaterThan(limits.unreadBytes);
  expect(reading.socket.readyState).toBe(WebSocket.OPEN);
});

test('one legal frame above the cap gets through, with what follows it', async () => {
  const { endpoint, seen } = await serve();
  const { lengths } = await dial(endpoint);
  for (const length of [limits.frameBytes, 1, 2]) seen.channels[0].send('x'.repeat(length));
  await vi.waitFor(() => expect(lengths).toEqual([limits.frameBytes, 1, 2]), 20_000);
});

test('a frame far past the limit closes only its own connection', async () => {
  const { endpoint } = await serve();
  const { socket } = await dial(endpoint);
  socket.send(Buffer.alloc(2 * limits.frameBytes + 1));
  expect((await once(socket, 'close'))[0]).toBe(1009);
  await dial(endpoint);
});

test('closing delivers what was sent, and does not wait for a client that never reads', async () => {
  const { endpoint, seen, close } = await serve();
  const [reading, stalled] = [await dial(endpoint), await dial(endpoint)];
  stalled.socket.pause();
  seen.channels[0].send('x'.repeat(2 ** 20));
  await close();
  expect(reading.lengths).toEqual([2 ** 20]);
});

test("a socket path is private, takes over a killed Host's file, and never a live one", async () => {
  const path = join(scratch(), 'host.sock');
  const die = "require('net').createServer().listen(process.argv[1], () => process.kill(process.pid, 9))";
  spawnSync(process.execPath, ['-e', die, path], { env: {} });
  expect(statSync(path).isSocket()).toBe(true);

  const { endpoint, seen } = await serve(path);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  await expect(serve(path)).rejects.toThrow(/EADDRINUSE/);
  (await new WsTransport({ url: endpoint, token }).open(deaf)).close();
  expect(seen.channels).toHaveLength(1);
});

test('an address that is taken or makes no sense is refused by name, and no file is harmed', async () => {
  const file = join(scratch(), 'notes');
  writeFileSync(file, 'kept');
  const taken = new URL((await serve()).endpoint).host;
  for (const address of [taken, '8080', '127.0.0.1:99999', file, `${file} 2`, file + 'x'.repeat(110)]) {
    await expect(serve(address)).rejects.toMatchObject({ code: 'invalid_params', details: { address } });
  }
  expect(readFileSync(file, 'utf8')).toBe('kept');
});
