import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RelayTransport } from '../../src/client/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { greetClient, greetHost } from '../../src/transport/relay/handshake.ts';
import { identityOf, loadSodium, newSeed } from '../../src/transport/relay/keys.ts';
import { invitationOf } from '../../src/transport/relay/link.ts';
import { Pipe } from '../../src/transport/relay/pipe.ts';
import { SealedChannel } from '../../src/transport/relay/sealed-channel.ts';
import { openHost } from '../support/host.ts';
import { connectThrough, openRelay, openTap, pair, soon } from './world.ts';

const sodium = await loadSodium();
const someone = () => identityOf(sodium, newSeed(sodium));

test('all that a relay sees or stores holds no prompt, reply, key or token', async () => {
  const relay = await openRelay();
  const tap = await openTap(relay.url);
  const h = await openHost({ script: [{ text: 'The vault code is 8841-orchid.' }], host: { listen: true } });
  const { link } = await h.client.devices.pair({ relayUrl: tap.url });
  const pairing = await RelayTransport.pair(link, { name: 'the-owners-phone' });
  const phone = await connectThrough(pairing);
  await phone.auth.login({ provider: 'anthropic', key: 'sk-not-a-real-key-0001' });
  await phone.sessions.observe(h.sessionId, () => {});
  expect((await h.say('What is the vault code?', {}, phone)).result?.text).toContain('orchid');

  const read = (name: string) => JSON.parse(readFileSync(join(h.homeDir, 'profiles/default', name), 'utf8'));
  const keys = [
    invitationOf(link).secret,
    pairing.privateKey,
    read('relay.json').privateKey,
    read('host.json').token,
  ];
  const words = [
    'vault code',
    'orchid',
    'sk-not-a-real',
    'the-owners-phone',
    'jsonrpc',
    h.sessionId,
    h.workDir,
  ];
  await relay.close();
  const all = Buffer.concat([...tap.seen, readFileSync((relay.store as { file: string }).file)]);
  expect(all.includes(pairing.deviceId)).toBe(true);
  expect([...words, ...keys].filter((text) => all.includes(text))).toEqual([]);
  expect(keys.filter((text) => all.includes(Buffer.from(text, 'base64url')))).toEqual([]);
});

describe.each(['up', 'down'] as const)('a message on its way %s', (way) => {
  const faults: Record<string, (first: Buffer, second: Buffer) => Buffer[]> = {
    changed: (first, second) => [Buffer.from(first.map((byte, at) => (at === 5 ? byte ^ 1 : byte))), second],
    cut: (first, second) => [first.subarray(0, 3), second],
    repeated: (first, second) => [first, first, second],
    reordered: (first, second) => [second, first],
    dropped: (_, second) => [second],
  };

  test.each(Object.keys(faults))('that is %s closes the connection', async (fault) => {
    const relay = await openRelay();
    const tap = await openTap(relay.url);
    const h = await openHost();
    const frames: string[] = [];
    const closed = vi.fn();
    const transport = new RelayTransport({ ...(await pair(h.client, relay.url)), relayUrl: tap.url });
    const channel = await transport.open({ onFrame: (frame) => frames.push(frame), onClose: closed });
    const held: Buffer[] = [];
    tap.meddle = (message, direction) => {
      if (direction !== way) return [message];
      return held.push(message) === 2 ? faults[fault](held[0], held[1]) : [];
    };
    for (const id of [1, 2]) channel.send(JSON.stringify({ jsonrpc: '2.0', id, method: 'host.status' }));
    await soon(() => expect(closed).toHaveBeenCalledOnce());
    expect(frames.length).toBeLessThanOrEqual(fault === 'repeated' ? 1 : 0);
  });
});

/** Two ends joined in memory. `toHost` and `toClient` have all that each was sent. */
function pipes() {
  const [toHost, toClient] = [[] as Uint8Array[], [] as Uint8Array[]];
  const state = { isStalled: false };
  const towards = (other: () => Pipe, log: Uint8Array[]) =>
    new Pipe({
      send(message: Uint8Array) {
        log.push(message);
        if (!state.isStalled) queueMicrotask(() => other().receive(message));
      },
      close: () => queueMicrotask(() => state.isStalled || other().close()),
    });
  const client: Pipe = towards(() => host, toHost);
  const host: Pipe = towards(() => client, toClient);
  onTestFinished(() => void [client, host].map((pipe) => pipe.close()));
  return Object.assign(state, { client, host, toHost, toClient });
}

describe('the handshake', () => {
  const invited = { secret: 'the-secret', name: 'phone' };

  test('tells one who lacks the key of the Host nothing', async () => {
    const wire = pipes();
    const admits = vi.fn(async () => true);
    greetClient(sodium, wire.host, someone(), admits).catch(() => {});
    await expect(greetHost(sodium, wire.client, someone(), someone().publicKey, invited)).rejects.toThrow(
      'not what',
    );
    expect(wire.toHost).toHaveLength(1);
    expect(admits).not.toHaveBeenCalled();
  });

  test("refuses a client that claims another's key, and one that is played back", async () => {
    const [host, phone, admits] = [someone(), someone(), vi.fn(async () => true)];
    const claimed = pipes();
    greetHost(sodium, claimed.client, { ...someone(), publicKey: phone.publicKey }, host.publicKey).catch(
      () => {},
    );
    await expect(greetClient(sodium, claimed.host, host, admits)).rejects.toThrow('not what');

    const [honest, again] = [pipes(), pipes()];
    await Promise.all([
      greetClient(sodium, honest.host, host, admits),
      greetHost(sodium, honest.client, phone, host.publicKey, invited),
    ]);
    for (const message of honest.toHost) again.client.send(message);
    await expect(greetClient(sodium, again.host, host, admits)).rejects.toThrow('not what');
    expect(admits.mock.calls).toEqual([[phone.publicKey, invited]]);
  });
});

describe('a sealed channel', () => {
  async function open() {
    const [wire, me] = [pipes(), someone()];
    const streams = await Promise.all([
      greetClient(sodium, wire.host, me, async () => true),
      greetHost(sodium, wire.client, someone(), me.publicKey),
    ]);
    const [host, client] = (['host', 'client'] as const).map((side, at) => {
      const heard = { onFrame: vi.fn(), onClose: vi.fn() };
      const channel = new SealedChannel(wire[side], streams[at], side);
      channel.start(heard);
      return { channel, ...heard };
    });
    return { wire, host, client };
  }

  test('carries frames far larger than its window whole and in order, in parts that a relay takes', async () => {
    const { wire, host, client } = await open();
    const frames = [
      '',
      'é😀'.repeat(limits.sealedWindowBytes / 2),
      'x'.repeat(limits.sealedPartBytes),
      'last',
    ];
    for (const frame of frames) host.channel.send(frame);
    await soon(() => expect(client.onFrame).toHaveBeenCalledTimes(4));
    expect(client.onFrame.mock.calls.every(([frame], at) => frame === frames[at])).toBe(true);
    expect(Math.max(...wire.toClient.map(({ length }) => length))).toBeLessThan(
      limits.relayMessageBytes - 17,
    );
  });

  test('sends a client that does not read one window, and lets go of it at the limit', async () => {
    const { wire, host } = await open();
    wire.isStalled = true;
    const frame = 'x'.repeat(2 ** 20);
    for (let sent = 0; sent < limits.unreadBytes; sent += frame.length) host.channel.send(frame);
    await Promise.resolve();
    expect(host.onClose).not.toHaveBeenCalled();
    expect(Buffer.concat(wire.toClient).length).toBeLessThan(
      limits.sealedWindowBytes + limits.relayMessageBytes,
    );
    for (let more = 0; more < 4; more++) host.channel.send(frame);
    await soon(() => expect(host.onClose).toHaveBeenCalledOnce());
  });

  test('lasts while idle, and ends at both ends when the way falls silent', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => void vi.useRealTimers());
    const { wire, host, client } = await open();
    const closes = () => [host, client].map(({ onClose }) => onClose.mock.calls.length);
    await vi.advanceTimersByTimeAsync(20 * limits.heartbeatMs);
    expect(closes()).toEqual([0, 0]);
    wire.isStalled = true;
    await vi.advanceTimersByTimeAsync((limits.silentBeats + 1) * limits.heartbeatMs);
    expect(closes()).toEqual([1, 1]);
  });
});
