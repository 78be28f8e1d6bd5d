// What the relay adds to a turn, and what an idle Host costs a relay node.
import { spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID, sign } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket } from 'ws';
import { cpuMs, dist, inWorld, median, residentMiB, sdk, timeMs } from './world.mjs';

const idleHosts = 5000;

export async function measure(mock, report) {
  await withRelay(mock, async (world, { url }) => {
    const direct = await world.start();
    const pairing = await sdk.RelayTransport.pair((await direct.devices.pair({ relayUrl: url })).link);
    const relayed = await world.connect({ transport: new sdk.RelayTransport(pairing) });
    const ways = [await world.session(direct), await world.session(relayed)];
    // In turns, so that both meet the same noise.
    const times = [[], []];
    for (let turn = 0; turn < 200; turn++) times[turn % 2].push(await timeMs(ways[turn % 2].turn));
    report('A direct turn, median of 100', median(times[0]), 'ms');
    report('  through the relay', median(times[1]) / median(times[0]), '×', 1.5);
  });

  await withRelay(mock, async (_, { url, pid }) => {
    const sockets = [await dialAsHost(url)];
    await sleep(1000);
    const before = residentMiB(pid);
    report('A relay node with one Host', before, 'MiB');
    const fill = async () => {
      while (sockets.length < idleHosts) sockets.push(await dialAsHost(url));
    };
    const dialMs = await timeMs(() => Promise.all(Array.from({ length: 20 }, fill)));
    report('  new Hosts that it admits and stores', (1000 * sockets.length) / dialMs, 'a second');
    const beatMs = cpuMs(pid);
    for (const socket of sockets) socket.send('');
    await Promise.all(sockets.map((socket) => once(socket, 'message')));
    report('  its CPU for one heartbeat', (1000 * (cpuMs(pid) - beatMs)) / sockets.length, 'µs');
    report(
      '  its memory for each of 5,000 idle Hosts',
      (1024 * (residentMiB(pid) - before)) / sockets.length,
      'KiB',
      50,
    );
    for (const socket of sockets) socket.terminate();
  });
}

function withRelay(mock, body) {
  return inWorld(mock, {}, async (world) => {
    const args = [join(dist, 'cli.js'), 'relay', '--listen', '127.0.0.1:0'];
    const child = spawn(process.execPath, args, {
      env: { TROUPE_HOME: world.homeDir },
      stdio: ['ignore', 'pipe', 2],
    });
    try {
      const [url] = /http:\S+/.exec(await once(child.stdout, 'data'));
      await body(world, { url, pid: child.pid });
    } finally {
      child.kill();
      await once(child, 'exit');
    }
  });
}

/** All that a real Host says to a relay before it idles, with a key and a paired client of its own. */
async function dialAsHost(url) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const hostKey = publicKey.export({ type: 'spki', format: 'der' }).subarray(-32).toString('base64url');
  const socket = new WebSocket(url.replace('http', 'ws'), 'troupe.relay.1');
  const { challenge } = JSON.parse(await once(socket, 'message').then(([data]) => data));
  const statement = Buffer.from(JSON.stringify(['troupe/1', 'relay', challenge]));
  const signature = sign(null, statement, privateKey).toString('base64url');
  for (const message of [
    { role: 'host', deviceId: randomUUID(), hostKey, signature },
    { clientIds: [hostKey], tickets: [] },
  ]) {
    socket.send(JSON.stringify(message));
    await once(socket, 'message');
  }
  return socket;
}
