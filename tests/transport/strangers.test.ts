import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { type AddressInfo, connect, createServer as createTcpServer, type Server } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket, { WebSocketServer } from 'ws';
import { waitFor } from 'xstate';
import { connectClient, HttpTransport, WsTransport } from '../../src/client/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { keysOf } from '../../src/transport/proof/seal.ts';
import { ProvenTransport } from '../../src/transport/proof/transport.ts';
import { socketTo } from '../../src/transport/ws-client.ts';
import { listen } from '../../src/transport/ws-server.ts';

const [token, linkToken] = ['the-lasting-token', 'the-link-token'];
const env = { PLANTED: 'the-environment' };
const nonce = 'a'.repeat(64);
const deaf = { onFrame() {}, onClose() {} };
const portOf = (url: string) => Number(new URL(url).port);

/** A listener that answers every call as a handshake, and keeps what it was sent. */
async function serve(options = {}) {
  const frames: string[] = [];
  const accept = vi.fn((channel) => ({
    onFrame(frame: string) {
      frames.push(frame);
      const result = { protocolVersion: 1, said: 'the-answer' };
      channel.send(JSON.stringify({ jsonrpc: '2.0', id: JSON.parse(frame).id, result }));
    },
    onClose() {},
  }));
  const server = await listen({
    address: '127.0.0.1:0',
    token,
    linkToken,
    allowedOrigins: () => [],
    accept,
    ...options,
  });
  onTestFinished(() => server.close());
  return { ...server, frames, accept };
}

async function start(server: Server, port = 0) {
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Takes every connection of either kind, gives `answer` to every frame, and keeps all that it hears. */
async function standIn(answer: string, port = 0) {
  const heard: string[] = [];
  let stream;
  const server = createServer((request, response) => {
    heard.push(`${request.url} ${request.rawHeaders}`);
    if (request.method === 'GET') {
      stream = response;
      return void response.write('event: open\ndata: id\n\n');
    }
    request.on('data', (body) => heard.push(String(body)));
    request.on('end', () => {
      stream.write(`data: ${answer}\n\n`);
      response.end();
    });
  });
  new WebSocketServer({ server }).on('connection', (socket, request) => {
    heard.push(`${request.url} ${request.rawHeaders}`);
    socket.on('message', (frame) => {
      heard.push(String(frame));
      socket.send(answer);
    });
  });
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  return { url: await start(server, port), heard, stop };
}

describe.each([
  ['WsTransport', WsTransport],
  ['HttpTransport', HttpTransport],
])('%s', (_name, Way) => {
  const reach = async (url: string, given = token) => {
    const client = await connectClient({ transport: new Way({ url, token: given }), env });
    onTestFinished(() => client.disconnect());
    return client;
  };

  test.each([
    ['a made-up proof', `${nonce} ${nonce}`, 'unauthorized'],
    ["a Host's greeting", '{"jsonrpc":"2.0","id":1,"result":{"protocolVersion":1}}', 'host_unavailable'],
  ])('sends nothing secret to what answers with %s', async (_what, answer, code) => {
    const { url, heard } = await standIn(answer);
    await expect(reach(url)).rejects.toMatchObject({ code });
    expect(heard).toContainEqual(expect.stringMatching(/^[\da-f]{64}$/));
    expect(heard.join()).not.toMatch(/the-|hello|authorization/i);
  });

  test('does not fall back to sending the token where that is asked for', async () => {
    const heard: string[] = [];
    const server = createServer((request, response) => {
      heard.push(String(request.rawHeaders));
      response.writeHead(401, { connection: 'close' }).end();
    });
    await expect(reach(await start(server))).rejects.toThrow('older than 0.2.0');
    expect(heard).toEqual([expect.not.stringContaining(token)]);
  });

  test("outlasts a stranger on the port, and follows the next Host from a link's token", async () => {
    const first = await serve();
    const client = await reach(first.endpoint, linkToken);
    await first.close();
    const stranger = await standIn('Who is it?', portOf(first.endpoint));
    await waitFor(client.connection as any, (now: any) => now.context.error?.details.reason === 'unproven');
    await stranger.stop();
    expect(stranger.heard.join()).not.toContain('the-');

    const next = await serve({ address: `127.0.0.1:${portOf(first.endpoint)}`, linkToken: 'another' });
    await vi.waitFor(() => expect(next.frames.join()).toContain(env.PLANTED), 10_000);
    await expect(reach(next.endpoint, linkToken)).rejects.toMatchObject({ code: 'unauthorized' });
  });
});

test('what passes HTTP on to the real Host reads none of it', async () => {
  const host = await serve();
  let heard = '';
  const between = createTcpServer((near) => {
    const far = connect(portOf(host.endpoint), '127.0.0.1');
    for (const end of [near, far]) end.on('data', (bytes) => (heard += bytes)).on('error', () => {});
    near.pipe(far).pipe(near);
  });
  const client = await connectClient({
    transport: new HttpTransport({ url: await start(between), token }),
    env,
  });
  await client.disconnect();
  expect(host.frames.join()).toContain(env.PLANTED);
  expect(heard).toContain('POST');
  expect(heard).not.toMatch(/the-(lasting|link|environment|answer)|jsonrpc/);
});

/** A client's channel to `url` through hands that keep each frame, and can send their own. */
async function throughHands(url: string) {
  const [up, down]: string[][] = [[], []];
  let wire;
  const carrier = {
    async open(receiver) {
      const onFrame = (frame: string) => down.push(frame) && receiver.onFrame(frame);
      wire = await socketTo(url, ['troupe.proven']).open({ ...receiver, onFrame });
      return { ...wire, send: (frame: string) => up.push(frame) && wire.send(frame) };
    },
  };
  const receiver = { onFrame: vi.fn(), onClose: vi.fn() };
  const channel = await new ProvenTransport(carrier, { url, token }).open(receiver);
  return { channel, receiver, wire, up, down };
}

async function dial(url: string) {
  const socket = new WebSocket(url, ['troupe.proven']).on('error', () => {});
  await once(socket, 'open');
  return socket;
}

test('what passes frames on can neither read them, repeat one, nor open the Host with them', async () => {
  const host = await serve();
  const { channel, receiver, wire, up, down } = await throughHands(host.endpoint);
  channel.send('{"id":1,"key":"the-lease 统一"}');
  await vi.waitFor(() =>
    expect(receiver.onFrame).toHaveBeenCalledWith(expect.stringContaining('the-answer')),
  );
  const seen = [...up, ...down];
  expect(seen.map((frame) => frame + Buffer.from(frame, 'base64')).join()).not.toContain('the-');

  wire.send(up.at(-1));
  await vi.waitFor(() => expect(receiver.onClose).toHaveBeenCalled());
  const again = await dial(host.endpoint);
  for (const frame of up) again.send(frame);
  await once(again, 'close');
  for (const word of seen.flatMap((frame) => frame.split(' '))) {
    const headers = { authorization: `Bearer ${word}` };
    expect((await fetch(`${host.endpoint.replace('ws', 'http')}/v1/openapi.json`, { headers })).status).toBe(
      401,
    );
  }
  expect(host.frames).toEqual(['{"id":1,"key":"the-lease 统一"}']);
  expect(host.accept).toHaveBeenCalledTimes(1);
});

test("the Host's own proof does not pass for a client's", async () => {
  const host = await serve();
  const socket = await dial(host.endpoint);
  socket.send(nonce);
  const [hostNonce, proof] = String((await once(socket, 'message'))[0]).split(' ');
  expect(proof).toBe(keysOf(token, nonce, hostNonce).hostProof);
  socket.send(proof);
  await once(socket, 'close');
  expect(host.accept).not.toHaveBeenCalled();
});

test('a client that has proved nothing may send little, and not stay', async () => {
  const host = await serve();
  const large = await dial(host.endpoint);
  large.send('x'.repeat(2 * limits.unprovenBytes), { fin: false });
  // With no closing frame, so it was not the time that ran out.
  expect((await once(large, 'close'))[0]).toBe(1006);

  const url = `${host.endpoint.replace('ws', 'http')}/v1/proven-connection`;
  const stream = (await fetch(url)).body.pipeThrough(new TextDecoderStream()).getReader();
  const headers = {
    'troupe-connection': /data: (.+)/.exec((await stream.read()).value)[1],
    'troupe-batch': '1',
  };
  expect(
    (await fetch(url, { method: 'POST', headers, body: 'x'.repeat(2 * limits.unprovenBytes) })).status,
  ).toBe(413);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const silent = await dial(host.endpoint);
  vi.advanceTimersByTime(limits.connectMs);
  await once(silent, 'close');
  expect(host.accept).not.toHaveBeenCalled();
});

test('a client with a bearer token can still check `/healthz` first', async () => {
  const { endpoint } = await serve();
  const { proof } = await (await fetch(`${endpoint.replace('ws', 'http')}/healthz?challenge=x`)).json();
  expect(proof).toBe(createHmac('sha256', token).update('x').digest('base64'));
  (await socketTo(endpoint, ['troupe', `troupe.token.${token}`]).open(deaf)).close();
});
