import { once } from 'node:events';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WebSocket } from 'ws';
import { TroupeError } from '../../src/client/index.ts';
import { dialRelay } from '../../src/transport/relay/dial.ts';
import { digestsOf, identityOf, loadSodium, newSeed } from '../../src/transport/relay/keys.ts';
import { invitationOf } from '../../src/transport/relay/link.ts';
import { closeCodes, relayProtocol } from '../../src/transport/relay/protocol.ts';
import { connectThrough, openRelay, pair } from '../relay/world.ts';
import { openHost } from '../support/host.ts';
import { damaged, oddText } from './arbitraries.ts';

const sodium = await loadSodium();
const someone = () => identityOf(sodium, newSeed(sodium));
const key = fc.stringMatching(/^[\w-]{43}$/);
const json = (fields: Record<string, fc.Arbitrary<unknown>>) =>
  fc.record(fields).map((it) => JSON.stringify(it));
const around = (sound: fc.Arbitrary<string>) => fc.oneof(sound, damaged(sound), fc.json(), oddText);

/** A relay with a Host and a paired client, which must outlast whatever others send. */
async function openServing() {
  const errors = [];
  const { url } = await openRelay({ onError: (error) => errors.push(error) });
  const { client } = await openHost();
  const phone = await connectThrough(await pair(client, url));
  const expectUnharmed = async () => {
    expect((await phone.host.status()).busy).toBe(false);
    expect(errors).toEqual([]);
  };
  return { url, client, expectUnharmed };
}

test('a hello that proves no key is refused by its number', async () => {
  const { url, expectUnharmed } = await openServing();
  const role = fc.constantFrom('host', 'client');
  const hello = json({
    role,
    deviceId: fc.constant('d'),
    hostKey: key,
    clientId: key,
    signature: fc.oneof(key, oddText),
  });
  await fc.assert(
    fc.asyncProperty(fc.oneof(around(hello), fc.uint8Array()), async (message) => {
      const socket = new WebSocket(url.replace('http', 'ws'), relayProtocol);
      await once(socket, 'message');
      socket.send(message);
      expect((await once(socket, 'close'))[0]).toBeOneOf([closeCodes.malformed, closeCodes.unproven]);
    }),
    { seed: 8, numRuns: 150 },
  );
  await expectUnharmed();
}, 60_000);

/** Dials in, sends the messages, and resolves once it has been put out. */
async function sayAll(url: string, hello: object, messages: (string | Uint8Array)[]) {
  const me = someone();
  const own = 'hostKey' in hello ? { clientId: me.publicKey } : { hostKey: me.publicKey };
  const pipe = await dialRelay(sodium, url, me, { ...hello, ...own } as never);
  const ended = new Promise((onEnd) => pipe.listen({ onMessage() {}, onEnd }));
  for (const message of messages) pipe.send(message as never);
  await ended;
}

test("a Host's damaged lists and packets cost only its own connection", async () => {
  const { url, expectUnharmed } = await openServing();
  const list = json({ clientIds: fc.array(key, { maxLength: 2 }), tickets: fc.array(key, { maxLength: 2 }) });
  const messages = fc.array(fc.oneof(around(list), fc.uint8Array({ minLength: 16, maxLength: 40 })), {
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(messages, (all) => sayAll(url, { role: 'host', deviceId: 'other' }, [...all, '{'])),
    { seed: 9, numRuns: 60 },
  );
  await expectUnharmed();
}, 60_000);

test('a damaged key exchange costs only its own connection, and pairs nobody', async () => {
  const { url, client, expectUnharmed } = await openServing();
  const { deviceId, hostKey, secret } = invitationOf((await client.devices.pair({ relayUrl: url })).link);
  const hello = { role: 'client', deviceId, hostKey, ticket: digestsOf(sodium, secret).ticket };
  const offer = around(
    fc.oneof(json({ fresh: key }), fc.constant(JSON.stringify({ fresh: someone().publicKey }))),
  );
  const proof = around(json({ header: fc.oneof(fc.stringMatching(/^[\w-]{32}$/), oddText), sealed: key }));
  await fc.assert(
    fc.asyncProperty(offer, proof, (...both) =>
      sayAll(
        url,
        hello,
        both.map((text) => Buffer.from(text)),
      ),
    ),
    { seed: 10, numRuns: 80 },
  );
  expect((await client.devices.list()).clients).toHaveLength(1);
  await expectUnharmed();
}, 60_000);

test('a damaged pairing link is read or refused by name', () => {
  const link = `https://relay.example.com/#pair=device.${'k'.repeat(43)}.${'s'.repeat(22)}`;
  fc.assert(
    fc.property(around(fc.constant(link)), (text) => {
      try {
        return invitationOf(text).secret.length === 22;
      } catch (error) {
        return error instanceof TroupeError && error.code === 'invalid_params';
      }
    }),
    { seed: 11, numRuns: 500 },
  );
});
