import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { connectClient, type Pairing, type ProductClient, RelayTransport } from '../../src/client/index.ts';
import { type RelayOptions, startRelay } from '../../src/relay/relay.ts';
import { relayProtocol } from '../../src/transport/relay/protocol.ts';
import { scratch } from '../support/files.ts';

export const soon = <Result>(check: () => Result) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

/** A relay node in this process. */
export async function openRelay(options: Partial<RelayOptions> = {}) {
  const store = options.store ?? { file: join(scratch(), 'relay.db') };
  const relay = await startRelay({ listen: '127.0.0.1:0', onError: () => {}, ...options, store });
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= relay.close());
  onTestFinished(close);
  return { url: relay.url, store, close };
}

export async function pair(client: ProductClient, relayUrl: string, name = 'phone') {
  return RelayTransport.pair((await client.devices.pair({ relayUrl })).link, { name });
}

export async function connectThrough(pairing: Pairing) {
  const client = await connectClient({ transport: new RelayTransport(pairing) });
  onTestFinished(() => client.disconnect());
  return client;
}

type Meddle = (message: Buffer, direction: 'up' | 'down') => Buffer[];

/** Stands in front of relays as a load balancer would. It records every message, and may change the binary ones. */
export async function openTap(target: string) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  await once(server, 'listening');
  const tap = {
    url: `http://127.0.0.1:${(server.address() as { port: number }).port}`,
    target,
    seen: [] as Buffer[],
    meddle: undefined as Meddle | undefined,
    closed: 0,
  };
  server.on('connection', (near) => {
    const far = new WebSocket(tap.target.replace('http', 'ws'), relayProtocol);
    for (const [from, to, direction] of [
      [near, far, 'up'],
      [far, near, 'down'],
    ] as const) {
      from.on('error', () => {});
      from.on('message', (data: Buffer, binary) => {
        tap.seen.push(data);
        for (const each of (binary && tap.meddle?.(data, direction)) || [data]) to.send(each, { binary });
      });
      from.on('close', (code) => (code >= 4000 ? to.close(code) : to.terminate()));
    }
    near.on('close', () => tap.closed++);
  });
  onTestFinished(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  return tap;
}

/** A real nats-server on loopback. Port -1 is any. */
export async function startNats({ folder = scratch(), port = -1, flags = ['-js', '-sd', folder] } = {}) {
  const child = spawn('nats-server', ['-a', '127.0.0.1', '-p', String(port), ...flags], {
    env: { PATH: process.env.PATH },
  });
  const ended = once(child, 'exit');
  const kill = async () => {
    child.kill('SIGKILL');
    await ended;
  };
  onTestFinished(kill);
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  await soon(() => expect(log).toContain('Server is ready'));
  const bound = Number(/client connections on [\d.]+:(\d+)/.exec(log)![1]);
  return { url: `nats://127.0.0.1:${bound}`, port: bound, folder, kill, log: () => log };
}
