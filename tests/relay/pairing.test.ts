import { once } from 'node:events';
import { copyFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectClient, RelayTransport } from '../../src/client/index.ts';
import { limits } from '../../src/contract/limits.ts';
import { openLocalFabric } from '../../src/relay/local-fabric.ts';
import { digestsOf, identityOf, loadSodium, newSeed } from '../../src/transport/relay/keys.ts';
import { invitationOf } from '../../src/transport/relay/link.ts';
import { openHost } from '../support/host.ts';
import { connectThrough, openRelay, pair, soon } from './world.ts';

const sodium = await loadSodium();
const unauthorized = { code: 'unauthorized', message: expect.stringContaining('troupe pair') };
const fileOf = (h) => join(h.homeDir, 'profiles/default/relay.json');

async function open() {
  const relay = await openRelay();
  const h = await openHost({ script: [{ text: 'Hello, phone.' }] });
  return { relay, h, invite: async () => (await h.client.devices.pair({ relayUrl: relay.url })).link };
}

test('a paired client runs a turn, and is listed', async () => {
  const { relay, h } = await open();
  expect(await h.client.devices.list()).toEqual({ clients: [] });
  const phone = await connectThrough(await pair(h.client, relay.url));
  expect((await h.say('Hi', {}, phone)).result?.text).toBe('Hello, phone.');
  expect(phone.connectionIdentity.deviceId).toBe(h.client.connectionIdentity.deviceId);
  expect(await h.client.devices.list()).toMatchObject({
    relay: { url: relay.url, state: 'linked' },
    clients: [{ name: 'phone', connected: true }],
  });
});

test('a link has a secret of 128 bits, which is stored nowhere and works once, even in a race', async () => {
  const { h, invite } = await open();
  const link = await invite();
  const { secret } = invitationOf(link);
  expect(Buffer.from(secret, 'base64url')).toHaveLength(16);
  expect(readFileSync(fileOf(h), 'utf8')).not.toContain(secret);
  expect(statSync(fileOf(h)).mode & 0o777).toBe(0o600);

  const tries = await Promise.allSettled([1, 2, 3].map(() => RelayTransport.pair(link)));
  expect(tries.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected', 'rejected']);
  await expect(RelayTransport.pair(link)).rejects.toMatchObject(unauthorized);
  expect((await h.client.devices.list()).clients).toHaveLength(1);
});

test('a link expires, and a Host that nobody can reach hangs up', async () => {
  const { h, invite } = await open();
  const link = await invite();
  await h.clock.advance(limits.pairingMs);
  await soon(async () => expect((await h.client.devices.list()).relay?.state).toBe('off'));
  await expect(RelayTransport.pair(link)).rejects.toMatchObject(unauthorized);
});

test('a revoked client is cut off at once, and the others stay', async () => {
  const { relay, h } = await open();
  const lost = await pair(h.client, relay.url, 'lost');
  const [thief, tablet] = [await connectThrough(lost), await connectThrough(await pair(h.client, relay.url))];
  await h.client.devices.revoke((await h.client.devices.list()).clients[0].clientId);
  await expect(thief.projects.list()).rejects.toMatchObject(unauthorized);
  expect(thief.connection.getSnapshot().value).toBe('disconnected');
  await expect(connectThrough(lost)).rejects.toMatchObject(unauthorized);
  expect(await tablet.projects.list()).toHaveLength(1);
  await expect(h.client.devices.revoke('nobody')).rejects.toMatchObject({ code: 'not_found' });
});

test("the Host's list has the last word on whom a relay lets through", async () => {
  const { relay, h, invite } = await open();
  const { secret, ...device } = invitationOf(await invite());
  const privateKey = newSeed(sodium);
  await expect(connectThrough({ ...device, privateKey })).rejects.toMatchObject(unauthorized);

  const guess = 'A'.repeat(22);
  const bindings = {
    clientIds: [identityOf(sodium, privateKey).publicKey],
    tickets: [digestsOf(sodium, guess).ticket],
  };
  const fabric = await openLocalFabric((relay.store as { file: string }).file);
  await fabric.writeBindings(`${device.deviceId}.${device.hostKey}`, bindings);
  await fabric.close();
  await expect(connectThrough({ ...device, privateKey })).rejects.toMatchObject(unauthorized);
  const link = `${relay.url}/#pair=${device.deviceId}.${device.hostKey}.${guess}`;
  await expect(RelayTransport.pair(link)).rejects.toMatchObject(unauthorized);
  expect((await h.client.host.status()).clients).toBe(1);
});

test('pairings and open links outlive the Host, and a relay that lost its file', async () => {
  const { relay, h, invite } = await open();
  const phone = await connectThrough(await pair(h.client, relay.url));
  const link = await invite();
  await h.crash();
  await soon(() => expect(phone.connection.getSnapshot().context.error?.message).toContain('not connected'));
  await h.restart();
  expect(await phone.projects.list()).toHaveLength(1);

  await relay.close();
  await soon(async () =>
    expect((await h.client.devices.list()).relay?.error).toContain('No relay is reachable'),
  );
  await openRelay({ listen: new URL(relay.url).host });
  expect(await phone.projects.list()).toHaveLength(1);
  await connectThrough(await RelayTransport.pair(link));
});

test('a relay with a token takes only the Hosts that know it', async () => {
  const { url: relayUrl } = await openRelay({ token: 'let-me-in' });
  const { devices } = (await openHost()).client;
  for (const relayToken of [undefined, 'wrong']) {
    await expect(devices.pair({ relayUrl, relayToken })).rejects.toThrow('TROUPE_RELAY_TOKEN');
  }
  await devices.pair({ relayUrl, relayToken: 'let-me-in' });
  await connectThrough(await RelayTransport.pair((await devices.pair({})).link));
  expect(JSON.stringify(await devices.list())).not.toContain('let-me-in');
});

test('a wrong relay is said in words, and not remembered', async () => {
  const { relay, h } = await open();
  const { devices } = h.client;
  const dead = await openRelay();
  await dead.close();
  await expect(devices.pair({})).rejects.toThrow('--relay URL');
  for (const relayUrl of ['relay', 'ftp://127.0.0.1', `${relay.url}/path`, 'http://me:secret@127.0.0.1']) {
    await expect(devices.pair({ relayUrl })).rejects.toMatchObject({ code: 'invalid_params' });
  }
  await expect(devices.pair({ relayUrl: dead.url })).rejects.toThrow(`No relay is reachable at ${dead.url}`);
  expect(await devices.list()).toEqual({ clients: [] });

  await pair(h.client, ` ${relay.url.replace('http', 'WS')}/\n`);
  await expect(devices.pair({ relayUrl: dead.url })).rejects.toMatchObject({ code: 'conflict' });
});

test('a link that was cut, and too many links, are refused', async () => {
  const { invite } = await open();
  const link = await invite();
  for (const cut of ['', link.slice(0, -1), link.split('#')[0]]) {
    await expect(RelayTransport.pair(cut)).rejects.toThrow('not a whole pairing link');
  }
  for (let made = 1; made < limits.openInvitations; made++) await invite();
  await expect(invite()).rejects.toMatchObject({ code: 'overloaded', details: { limit: 'openInvitations' } });
  await RelayTransport.pair(`${link}\n`);
});

test('a damaged list keeps nobody local out, and is not overwritten', async () => {
  const { h, invite } = await open();
  await invite();
  writeFileSync(fileOf(h), '{"privateKey": "hush');
  await h.restart();
  expect(await h.client.projects.list()).toHaveLength(1);
  await expect(invite()).rejects.toThrow(/relay.json is damaged/);
  expect(readFileSync(fileOf(h), 'utf8')).toBe('{"privateKey": "hush');
});

test('a revoked client does not come back by a link that it made', async () => {
  const { relay, h } = await open();
  await pair(h.client, relay.url, 'tablet');
  const thief = await connectThrough(await pair(h.client, relay.url, 'lost'));
  const { link } = await thief.devices.pair({});
  await h.client.devices.revoke((await h.client.devices.list()).clients[1].clientId);
  await expect(RelayTransport.pair(link)).rejects.toMatchObject(unauthorized);
});

test('a diagnosis has the relay only where one is used, and says what is wrong with it', async () => {
  const { relay, h } = await open();
  const finding = async () => (await h.client.host.diagnose()).find(({ name }) => name === 'relay');
  expect(await finding()).toBeUndefined();
  await pair(h.client, relay.url);
  await h.restart();
  expect(await finding()).toMatchObject({ state: 'ok', detail: relay.url });
  await relay.close();
  await h.restart();
  expect(await finding()).toMatchObject({ state: 'warning', detail: expect.stringContaining(relay.url) });
  writeFileSync(fileOf(h), '{');
  await h.restart();
  expect(await finding()).toMatchObject({ state: 'error', detail: expect.stringContaining('is damaged') });
});

test('a wrong token does not replace the one that works', async () => {
  const { url: relayUrl } = await openRelay({ token: 'let-me-in' });
  const h = await openHost();
  const { link } = await h.client.devices.pair({ relayUrl, relayToken: 'let-me-in' });
  const phone = await connectThrough(await RelayTransport.pair(link));
  await expect(h.client.devices.pair({ relayToken: 'wrong' })).rejects.toThrow('TROUPE_RELAY_TOKEN');
  expect(readFileSync(fileOf(h), 'utf8')).toContain('let-me-in');
  await soon(async () => expect(await phone.projects.list()).toHaveLength(1));
});

test('a Host closes while several links wait for a relay that does not answer', async () => {
  const mute = createServer((socket) => socket.resume()).listen(0, '127.0.0.1');
  onTestFinished(() => void mute.close());
  await once(mute, 'listening');
  const h = await openHost();
  const relayUrl = `http://127.0.0.1:${(mute.address() as AddressInfo).port}`;
  const tries = Promise.allSettled([1, 2, 3].map(() => h.client.devices.pair({ relayUrl })));
  await once(mute, 'connection');
  await h.restart();
  expect((await tries).map(({ status }) => status)).toEqual(['rejected', 'rejected', 'rejected']);
  expect(await h.client.devices.list()).toEqual({ clients: [] });
});

test("the Host's key and the relay's secrets reach no command, and no model", async () => {
  const [token, nats] = ['the-token-of-the-relay', 'nats://me:hush@127.0.0.1'];
  const { url: relayUrl } = await openRelay({ token });
  const look = { tools: [{ name: 'bash', input: { command: 'env; cat copy.json' } }] };
  const h = await openHost({
    config: { permissionMode: 'full-access' },
    script: [look, { text: 'Seen.' }, look, { text: 'Seen.' }],
  });
  await h.client.devices.pair({ relayUrl, relayToken: token });
  copyFileSync(fileOf(h), join(h.workDir, 'copy.json'));
  const env = { PATH: process.env.PATH, TROUPE_RELAY_TOKEN: 'other', TROUPE_NATS_URL: nats, KEPT: 'yes' };
  for (const _ of ['as paired', 'as loaded']) {
    const client = await connectClient({ transport: h.transport, env });
    await h.say('Look', {}, client);
    await client.disconnect();
    await h.restart();
  }
  const sent = JSON.stringify(h.model.requests);
  for (const shown of ['KEPT=yes', relayUrl]) expect(sent).toContain(shown);
  const { privateKey } = JSON.parse(readFileSync(fileOf(h), 'utf8'));
  for (const secret of [privateKey, token, nats, 'TROUPE_RELAY_TOKEN']) expect(sent).not.toContain(secret);
});

test('an Exit that ends the Host is answered through the relay', async () => {
  const { relay, h } = await open();
  const transport = new RelayTransport(await pair(h.client, relay.url));
  const clientInfo = { instanceId: 'phone', instanceSecret: 's'.repeat(32) };
  const phone = await connectClient({ transport, clientInfo });
  onTestFinished(() => phone.disconnect());
  expect(await phone.lifecycle.requestExit({ requestId: 'bye', shutdownHost: true })).toMatchObject({
    requestId: 'bye',
  });
});
