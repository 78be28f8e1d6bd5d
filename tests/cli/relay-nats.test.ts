import { expect, test } from 'vitest';
import { connectThrough, pair, startNats } from '../relay/world.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { openHost } from '../support/host.ts';
import { needs } from '../support/needs.ts';

needs('nats-server');
const built = useBuild();

test('the built relay works over NATS, whose client the build carries', async () => {
  const relay = createCli(built).start([
    'relay',
    '--listen',
    '127.0.0.1:0',
    '--nats',
    (await startNats()).url,
  ]);
  await relay.shows('http:');
  const { client } = await openHost();
  const phone = await connectThrough(await pair(client, /http:\S+/.exec(relay.seen.stdout)[0]));
  expect(phone.connectionIdentity.hostId).toBe(client.connectionIdentity.hostId);
  expect(relay.seen.stderr).not.toMatch(/warning/i);
});
