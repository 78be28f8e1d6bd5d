import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { openHost, watch } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { connectThrough, openRelay, openTap, pair, soon, startNats } from './world.ts';

needs('nats-server');
const built = useBuild();

async function startNode(nats: string) {
  const node = createCli(built).start(['relay', '--listen', '127.0.0.1:0', '--nats', nats]);
  await node.shows('\n');
  return { url: /http:\S+/.exec(node.seen.stdout)![0], kill: () => node.child.kill('SIGKILL') };
}

test.each(['client', 'Host'])(
  "killing the %s's node in mid-stream loses and doubles nothing",
  async (victim) => {
    const nats = await startNats();
    const [hostNode, clientNode] = await Promise.all([startNode(nats.url), startNode(nats.url)]);
    const [hostFront, clientFront] = [await openTap(hostNode.url), await openTap(clientNode.url)];
    const h = await openHost({ script: [{ text: 'One, two.', hold: true }, { text: 'Three.' }] });
    const phone = await connectThrough({
      ...(await pair(h.client, hostFront.url)),
      relayUrl: clientFront.url,
    });
    const seen = await watch(phone, h.sessionId);
    await h.submit('Count.', { inputId: 'first' }, phone);
    await seen.until(({ items }) => items.at(-1)?.text === 'One, two.' && items.at(-1)?.streaming);

    // It is stored, but its receipt never comes back.
    clientFront.meddle = (message, direction) => (direction === 'up' ? [message] : []);
    const second = { inputId: 'second', delivery: 'after_run' } as const;
    const cutOff = h.submit('Go on.', second, phone).catch((error) => error);
    await h.until(({ queue }) => queue.length === 1);
    const [dead, alive] = victim === 'client' ? [clientNode, hostNode] : [hostNode, clientNode];
    hostFront.target = clientFront.target = alive.url;
    dead.kill();
    expect(await cutOff).toMatchObject({ code: 'outcome_unknown' });
    clientFront.meddle = undefined;
    h.model.release();
    await h.submit('Go on.', second, phone);

    const isDone = ({ runs }) => runs.length === 2 && runs[1].phase === 'completed';
    await Promise.all([h.until(isDone), seen.until(isDone)]);
    await soon(() => expect(seen.view()).toEqual(h.view()));
    expect(seen.view().items.map(({ text }) => text)).toEqual(['Count.', 'One, two.', 'Go on.', 'Three.']);
    expect(h.model.requests).toHaveLength(2);
  },
);

test('a node that loses NATS says so and turns everybody away, until it is back with the bindings', async () => {
  const nats = await startNats();
  const { url } = await openRelay({ store: { nats: nats.url } });
  const health = async () => (await fetch(`${url}/healthz`)).status;
  const h = await openHost();
  const pairing = await pair(h.client, url);
  const phone = await connectThrough(pairing);
  await nats.kill();
  await soon(async () => expect(await health()).toBe(503));
  await soon(() => expect(phone.connection.getSnapshot().matches('reconnecting')).toBe(true));
  await startNats(nats);
  await soon(async () => expect(await phone.projects.list()).toHaveLength(1));
  expect(await health()).toBe(200);

  await h.close();
  const other = await openRelay({ store: { nats: nats.url } });
  await expect(connectThrough({ ...pairing, relayUrl: other.url })).rejects.toThrow('not connected');
  const stranger = { ...pairing, relayUrl: other.url, privateKey: 'A'.repeat(43) };
  await expect(connectThrough(stranger)).rejects.toMatchObject({ code: 'unauthorized' });
});

test('a NATS that lacks JetStream, or wants another password, is said in words', async () => {
  const { url } = await startNats({ flags: ['--user', 'relay', '--pass', 'p@ss'] });
  const as = (password: string) => openRelay({ store: { nats: url.replace('//', `//relay:${password}@`) } });
  await expect(as('p%40ss')).rejects.toThrow('nats-server -js');
  const { message } = await as('hunter2').catch((error) => error);
  expect(message).toMatch(/Authorization/);
  expect(message).not.toContain('hunter2');
});

test('a NATS that comes back with nothing stored gets the bindings again', async () => {
  const nats = await startNats();
  const h = await openHost();
  const phone = await connectThrough(
    await pair(h.client, (await openRelay({ store: { nats: nats.url } })).url),
  );
  await nats.kill();
  await soon(() => expect(phone.connection.getSnapshot().matches('reconnecting')).toBe(true));
  await startNats({ port: nats.port });
  await soon(async () => expect(await phone.projects.list()).toHaveLength(1));
});

test('a node outlasts a NATS that turns it away for a while', async () => {
  const nats = await startNats();
  const { url } = await openRelay({ store: { nats: nats.url } });
  await nats.kill();
  const strict = await startNats({ port: nats.port, flags: ['--auth', 'other'] });
  await soon(() => expect(strict.log().match(/authentication error/g)?.length).toBeGreaterThan(2));
  await strict.kill();
  await startNats(nats);
  await soon(async () => expect((await fetch(`${url}/healthz`)).status).toBe(200));
});

test.each(['%', '/', '?', '#'])(
  'a NATS password with a bare %s is refused, and not repeated',
  async (mark) => {
    // What comes before the mark would pass for an address.
    const { host } = new URL((await startNats({ flags: [] })).url);
    const nats = `nats://${host}${mark}hush@${host}`;
    const { code, message } = await openRelay({ store: { nats } }).catch((error) => error);
    expect(code).toBe('invalid_params');
    expect(message).toContain('Percent-encode');
    expect(message).not.toMatch(/127|hush/);
  },
);
