import { createServer } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { WebSocketServer } from 'ws';
import { limits } from '../contract/limits.ts';
import { bind } from '../transport/bind.ts';
import { pageFiles, pageHeaders } from '../transport/page.ts';
import { loadSodium } from '../transport/relay/keys.ts';
import { relayProtocol } from '../transport/relay/protocol.ts';
import { admit } from './admission.ts';
import type { Fabric } from './fabric.ts';
import { Party } from './party.ts';

export interface RelayOptions {
  /** `host:port`, or the path of a local socket. */
  listen: string;
  /** Where the bindings are kept: NATS, which nodes share, or a file of this node's own. */
  store: { nats: string } | { file: string };
  token?: string;
  maxConnections?: number;
  onError(error: unknown): void;
}

export interface Relay {
  url: string;
  close(): Promise<void>;
}

/** One relay node. It forwards what it can't read, and serves the web UI. */
export async function startRelay(options: RelayOptions): Promise<Relay> {
  const parties = new Set<Party>();
  const dropAll = (): void => {
    for (const { socket } of parties) socket.terminate();
  };
  let isInReach = true;
  const sodium = await loadSodium();
  const fabric = await openFabric(options.store, (now) => {
    isInReach = now;
    // Messages may have been lost, and another node may serve them better.
    dropAll();
  });

  const app = new Hono()
    .use(...pageHeaders(() => []))
    .get('/healthz', (c) => c.json({ ok: isInReach, relay: true }, isInReach ? 200 : 503))
    .get('*', ...pageFiles);
  const server = createServer(getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  server.maxConnections = options.maxConnections ?? limits.relayConnections;
  const sockets = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: limits.relayMessageBytes,
    handleProtocols: (offered) => offered.has(relayProtocol) && relayProtocol,
    ...{ closeTimeout: limits.closeFlushMs },
  });
  const admission = { ...options, sodium, fabric };
  const welcome = (party: Party): void => {
    parties.add(party);
    party.socket.on('close', () => parties.delete(party));
    if (isInReach && party.socket.protocol === relayProtocol) admit(party, admission);
    else party.refuse();
  };
  server.on('upgrade', (request, socket, head) =>
    sockets.handleUpgrade(request, socket, head, (webSocket) => welcome(new Party(webSocket))),
  );

  const { endpoint } = await bind(server, options.listen, '--listen').catch(async (error) => {
    await fabric.close();
    throw error;
  });
  const beats = setInterval(() => {
    for (const party of parties) party.beat();
  }, limits.heartbeatMs);
  return {
    url: endpoint.replace(/^ws/, 'http'),
    async close() {
      clearInterval(beats);
      const closed = new Promise((done) => server.close(done));
      server.closeAllConnections();
      dropAll();
      await closed;
      await fabric.close();
    },
  };
}

async function openFabric(
  store: RelayOptions['store'],
  onReach: (isInReach: boolean) => void,
): Promise<Fabric> {
  if ('nats' in store) return (await import('./nats-fabric.ts')).openNatsFabric(store.nats, onReach);
  return (await import('./local-fabric.ts')).openLocalFabric(store.file);
}
