// What observers cost: bytes on the wire, the Host's CPU, and its memory when one stops reading.
import { once } from 'node:events';
import WebSocket from 'ws';
import { cpuMs, inWorld, median, observed, residentMiB } from './world.mjs';

const longReply = 'stream 2000 x 8';

export async function measure(mock, report) {
  await inWorld(mock, {}, async (world) => {
    const client = await world.start();
    const { pid } = world.host();
    const session = await world.session(client);

    const counter = await bareSubscriber(world, session.id);
    let bytes = 0;
    counter.on('message', (frame) => (bytes += frame.length));
    await session.turn(longReply);
    counter.close();
    await once(counter, 'close');
    report('Bytes to an observer, for 16,000 characters in 2,000 chunks', bytes / 1000, 'KB', 24);

    const observers = [];
    async function hostCpuMs() {
      const costs = [];
      while (costs.length < 9) {
        const before = cpuMs(pid);
        const runId = await session.turn(longReply);
        await Promise.all(observers.map(({ ended }) => ended(runId)));
        costs.push(cpuMs(pid) - before);
      }
      return median(costs);
    }
    await hostCpuMs();
    const one = await hostCpuMs();
    while (observers.length < 199) observers.push(await observed(await world.connect(), session.id));
    report("The Host's CPU for that reply, with one observer", one, 'ms');
    report('  with 200 observers', (await hostCpuMs()) / one, '×', 5);
  });

  // Notices, since they add nothing to a model's context, which would grow by itself.
  await inWorld(mock, {}, async (world) => {
    const client = await world.start();
    const session = await world.session(client);
    const content = 'x'.repeat(32_000);
    const flood = async (megabytes) => {
      for (let sent = 0; sent < megabytes * 1e6; sent += content.length) {
        await client.sessions.appendNotice(session.id, { content });
      }
      return residentMiB(world.host().pid);
    };
    const stalled = await bareSubscriber(world, session.id);
    stalled.pause();
    const early = await flood(40);
    const late = await flood(80);
    report('Memory with a subscriber that stopped reading, after 40 MB', early, 'MiB');
    report('  after 120 MB', late / early, '×', 1.25);
    stalled.terminate();
  });
}

async function bareSubscriber(world, sessionId) {
  const { endpoint, token } = world.host();
  const socket = new WebSocket(endpoint, { headers: { authorization: `Bearer ${token}` } });
  await once(socket, 'open');
  for (const [method, params] of [
    ['host.hello', { protocolVersion: 1 }],
    ['sessions.subscribe', { sessionId }],
  ]) {
    socket.send(JSON.stringify({ jsonrpc: '2.0', id: method, method, params }));
    await once(socket, 'message');
  }
  return socket;
}
