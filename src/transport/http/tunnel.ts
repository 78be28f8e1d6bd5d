import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { pastLimit, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Channel } from '../channel.ts';
import type { Connections } from './connections.ts';
import { EventStream } from './event-stream.ts';
import { headerNames } from './protocol.ts';
import { type Exchange, type Http, textOf } from './request.ts';

interface Tunnel {
  channel: Channel;
  /** How many it has taken. */
  batches: number;
  frames: number;
}

/**
 * The far end of `HttpTransport`: frames go down one event stream, and come up in numbered POSTs.
 * The first `unprovenFrames` of a connection may be anybody's, so they must be small.
 */
export function tunnelRoutes(connections: Connections, unprovenFrames = 0): Hono<Http> {
  const tunnels = new Map<string, Tunnel>();

  function tunnelOf(c: Exchange): Tunnel {
    const tunnel = tunnels.get(c.req.header(headerNames.connection) ?? '');
    if (tunnel) return tunnel;
    throw new TroupeError('not_found', `${headerNames.connection} names no open connection. Open another.`);
  }

  return new Hono<Http>()
    .get('/', async (c) => {
      const id = randomUUID();
      const stream = new EventStream(c);
      const channel = await connections.open(c.env.outgoing, {
        onFrame: (frame) => stream.send(frame),
        onClose() {
          tunnels.delete(id);
          stream.end();
        },
      });
      tunnels.set(id, { channel, batches: 0, frames: 0 });
      stream.send(id, { event: 'open' });
      return stream.respond();
    })
    .post('/', async (c) => {
      const tunnel = tunnelOf(c);
      // A frame somewhat past its limit is read, so that its call can be refused by id.
      const maxBytes = tunnel.frames < unprovenFrames ? limits.unprovenBytes : 2 * limits.frameBytes;
      const frames = await framesOf(c, maxBytes);
      const batch = Number(c.req.header(headerNames.batch));
      const next = tunnel.batches + 1;
      // A browser or a proxy may repeat a POST by itself, and no write may be sent twice.
      if (batch >= 1 && batch < next) return c.body(null, 204);
      if (batch !== next) throw new TroupeError('conflict', `The next ${headerNames.batch} is ${next}.`);
      tunnel.batches = next;
      for (const frame of frames.filter(Boolean)) {
        tunnel.frames++;
        tunnel.channel.send(frame);
      }
      return c.body(null, 204);
    })
    .delete('/', (c) => {
      tunnelOf(c).channel.close();
      return c.body(null, 204);
    });
}

async function framesOf(c: Exchange, maxBytes: number): Promise<string[]> {
  const max = limits.httpBatchFrames;
  const frames = (await textOf(c, maxBytes)).trimEnd().split('\n', max + 1);
  if (frames.length <= max) return frames;
  const message = `A POST takes at most ${max} frames (httpBatchFrames). Send the rest in the next.`;
  throw pastLimit('too_large', 'httpBatchFrames', message);
}
