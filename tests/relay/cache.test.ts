import { expect, test } from 'vitest';
import { DaemonClient, RelayTransport, type Transport } from '../../src/client/index.ts';
import { openHost } from '../support/host.ts';
import { openRelay, pair } from './world.ts';

test('an attach cache that was filled directly serves through a relay, and back', async () => {
  const h = await openHost({ script: [{ text: 'One.' }, { text: 'Two.' }, { text: 'Three.' }] });
  const relayed = new RelayTransport(await pair(h.client, (await openRelay()).url));
  const direct = h.transport;
  const texts = new Map<string, string>();
  const cache = {
    get: async (key: string) => texts.get(key),
    set: async (key: string, text: string) => void texts.set(key, text),
    delete: async (key: string) => void texts.delete(key),
  };
  async function visit(transport: Transport) {
    await h.say('Count');
    const daemon = new DaemonClient({ transport, cache });
    const heard: string[] = [];
    daemon.on('entry_added', ({ item }) => item.text !== 'Count' && heard.push(item.text));
    await daemon.connect(h.sessionId);
    const shown = daemon.getLocalState().view.items.length;
    await daemon.disconnect();
    return { heard, shown };
  }

  await visit(direct);
  expect(await visit(relayed)).toEqual({ heard: ['Two.'], shown: 4 });
  expect(await visit(direct)).toEqual({ heard: ['Three.'], shown: 6 });
  const key = JSON.stringify([h.client.connectionIdentity.deviceId, h.projectId, h.sessionId]);
  expect([...texts.keys()].sort()).toEqual([key, 'diagnostics']);
});
