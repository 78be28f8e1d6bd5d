import { createServer, type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { type WebSocket, WebSocketServer } from 'ws';
import { pastLimit, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { lookAt } from '../system/file-id.ts';
import { ownFaultOf, replaced } from '../system/own-fault.ts';
import { type AdmissionRules, type Refusal, refusalOfSource, refusalOfToken } from './admission.ts';
import { bind } from './bind.ts';
import type { Accept, Channel } from './channel.ts';
import { bodyOf } from './http/protocol.ts';
import type { HttpApp, Serving } from './http-app.ts';
import { intake } from './intake.ts';
import type { Tokens } from './proof/terms.ts';
import { provenSubprotocol, subprotocol } from './subprotocol.ts';
import { capUnread } from './unread.ts';

export interface ListenOptions extends Serving, Tokens {
  /** `host:port`, or the path of a local socket. */
  address: string;
  allowedOrigins(): string[];
}

export interface Listener {
  endpoint: string;
  /** Whether it is a local socket whose file is gone, so that nobody new can reach it. */
  isUnlinked(): boolean;
  /** Makes that file again. Its connections stay. */
  relink(): Promise<void>;
  /** Lets what was sent reach its clients, then ends every connection. */
  close(): Promise<void>;
}

const goingAway = 1001;
const tryAgainLater = 1013;
/** Of a client's ping or pong. */
const controlHeaderBytes = 6;

function unloadable(error: unknown): Refusal {
  return { status: 503, error: new TroupeError('host_unavailable', (ownFaultOf(error) ?? replaced).message) };
}

export async function listen(options: ListenOptions): Promise<Listener> {
  const { address, token, linkToken, allowedOrigins, accept } = options;
  const server = createServer({ keepAlive: true, keepAliveInitialDelay: limits.keepAliveMs });
  const sockets = new WebSocketServer({
    noServer: true,
    // A frame somewhat past the limit is read, so that its call can be refused by id. A larger one closes with 1009.
    maxPayload: 2 * limits.frameBytes,
    handleProtocols: (offered) => [subprotocol, provenSubprotocol].find((it) => offered.has(it)) ?? false,
  });
  const { endpoint, hostNames } = await bind(server, address);
  const rules: AdmissionRules = { token, linkToken, hostNames, allowedOrigins };

  let http: Promise<HttpApp> | undefined;
  server.on('request', (request, response) => {
    const refuse = (refusal: Refusal): void => {
      const { headers, body } = replyTo(refusal);
      response.writeHead(refusal.status, headers).end(body);
    };
    const refusal = refusalOfSource(request, rules);
    if (refusal) return refuse(refusal);
    // Loaded only now, so that a Host that serves no page pays neither the time nor the memory.
    http ??= import('./http-app.ts').then(({ httpApp }) => httpApp(rules, options));
    http.then(
      ({ serve }) => serve(request, response),
      (error) => refuse(unloadable(error)),
    );
  });
  server.on('upgrade', (request, socket, head) => {
    socket.on('error', () => socket.destroy());
    const refuse = (refusal: Refusal): void => void socket.end(rawReplyTo(refusal), () => socket.destroy());
    const upgrade = (acceptOf: () => Accept): void =>
      sockets.handleUpgrade(request, socket, head, (webSocket) => attach(webSocket, socket, acceptOf()));
    const isProven = asksForProof(request);
    const refusal =
      refusalOfSource(request, rules) ??
      (isProven ? undefined : refusalOfToken(request, rules)) ??
      refusalOfMore(sockets, isProven);
    if (refusal) return refuse(refusal);
    if (!isProven) return upgrade(() => accept);
    // Loaded only now, since this machine's own commands need none of it.
    import('./proof/host.ts').then(
      ({ proving }) => {
        if (!server.listening) return void socket.destroy();
        upgrade(() => {
          const uncap = capUnproven(socket);
          return proving((channel) => {
            uncap();
            return accept(channel);
          }, rules);
        });
      },
      (error) => refuse(unloadable(error)),
    );
  });

  return {
    endpoint,
    isUnlinked: () => address.startsWith('/') && lookAt(address) === null,
    async relink() {
      server.close();
      await bind(server, address);
    },
    async close() {
      // The reply to `host.shutdown` is still on its way to its socket.
      await setImmediate();
      const closed = new Promise((done) => server.close(done));
      for (const socket of sockets.clients) hangUp(socket);
      await http?.then((app) => app.close()).catch(() => {});
      server.closeAllConnections();
      await closed;
    },
  };
}

/** Whether the client sends no token, and has the Host prove itself. */
function asksForProof({ headers }: IncomingMessage): boolean {
  return headers['sec-websocket-protocol'] === provenSubprotocol;
}

/** Cuts off a client that sends more than a proof takes, until the function that it returns is called. */
function capUnproven(wire: Duplex): () => void {
  let bytes = 0;
  const count = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes > limits.unprovenBytes) wire.destroy();
  };
  wire.on('data', count);
  return () => wire.off('data', count);
}

/** Anyone may ask for a proof, so those are counted apart, and can't keep out this machine's own commands. */
function refusalOfMore({ clients }: WebSocketServer, isProven: boolean): Refusal | undefined {
  const max = limits.webSockets;
  if (clients.size < max) return undefined;
  const alike = [...clients].filter(({ protocol }) => (protocol === provenSubprotocol) === isProven);
  if (alike.length < max) return undefined;
  const message = `The Host has ${max} connections open (webSockets). Close some.`;
  return { status: 429, error: pastLimit('overloaded', 'webSockets', message) };
}

function attach(socket: WebSocket, wire: Duplex, accept: Accept): void {
  // ws answers a broken frame with a close code, and `close` follows.
  socket.on('error', () => {});
  try {
    const receiver = accept(channelOf(socket, wire));
    socket.on('message', (data) => receiver.onFrame(data.toString()));
    socket.on('close', () => receiver.onClose());
    pace(socket, wire);
  } catch {
    hangUp(socket);
  }
}

/** ws says nothing of a frame until it is whole, so its bytes are counted on their way there. */
function pace(socket: WebSocket, wire: Duplex): void {
  const arrivals = intake.arrivalsOf({
    pause: () => socket.pause(),
    resume: () => socket.resume(),
    cut({ message }) {
      socket.close(tryAgainLater, message);
      socket.terminate();
    },
  });
  wire.prependListener(
    'data',
    ({ length }: Buffer) => socket.readyState === socket.OPEN && arrivals.add(length),
  );
  for (const event of ['ping', 'pong'] as const)
    socket.on(event, ({ length }: Buffer) => arrivals.add(-length - controlHeaderBytes));
  for (const event of ['message', 'error', 'close']) socket.on(event, arrivals.end);
}

function channelOf(socket: WebSocket, wire: Duplex): Channel {
  const write = capUnread({
    unread: () => socket.bufferedAmount,
    write(frame) {
      // All that one commit releases goes in one system call.
      if (!wire.writableCorked) {
        wire.cork();
        process.nextTick(() => wire.uncork());
      }
      socket.send(frame);
    },
    cut: () => socket.terminate(),
  });
  return {
    send(frame) {
      if (socket.readyState === socket.OPEN) write(frame);
    },
    close: () => hangUp(socket),
  };
}

function hangUp(socket: WebSocket): void {
  socket.close(goingAway);
  setTimeout(() => socket.terminate(), limits.closeFlushMs).unref();
}

function replyTo({ status, error }: Refusal): { headers: Record<string, string>; body: string } {
  const body = JSON.stringify(bodyOf(error));
  const headers = {
    'content-type': 'application/json',
    'content-length': String(Buffer.byteLength(body)),
    connection: 'close',
    ...(status === 401 && { 'www-authenticate': 'Bearer' }),
  };
  return { headers, body };
}

/** An upgrade has no response object to write to. */
function rawReplyTo(refusal: Refusal): string {
  const { headers, body } = replyTo(refusal);
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return [`HTTP/1.1 ${refusal.status} ${STATUS_CODES[refusal.status]}`, ...lines, '', body].join('\r\n');
}
