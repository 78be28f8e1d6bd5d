import { finished, type Readable } from 'node:stream';
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { type ClientInfo, clientInfo } from '../../contract/methods/host.ts';
import { excessOf, frameTooLarge } from '../frame-limits.ts';
import { intake } from '../intake.ts';
import { headerNames } from './protocol.ts';

export type Http = { Bindings: HttpBindings };
export type Exchange = Context<Http>;

/** A body that says it is too large is refused unread, and any other as soon as it is. */
export async function textOf({ env: { incoming } }: Exchange, maxBytes: number): Promise<string> {
  if (Number(incoming.headers['content-length']) > maxBytes) throw frameTooLarge();
  const body = await bodyOf(incoming, maxBytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(body);
  } catch {
    throw new TroupeError('invalid_params', 'The body is not UTF-8. Send it in that encoding.');
  }
}

function bodyOf(incoming: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  return new Promise((resolve, reject) => {
    // The socket must outlive a refusal, to carry it.
    const end = (error?: Error | null): void => {
      incoming.off('data', take);
      stopListening();
      arrivals.end();
      const whole = chunks.splice(0);
      if (error) reject(incoming.errored ?? error);
      else resolve(Buffer.concat(whole));
    };
    const take = (chunk: Buffer): void => {
      bytes += chunk.length;
      chunks.push(chunk);
      if (bytes > maxBytes) end(frameTooLarge());
      else arrivals.add(chunk.length);
    };
    const arrivals = intake.arrivalsOf({
      pause: () => incoming.pause(),
      resume: () => incoming.resume(),
      cut: end,
    });
    const stopListening = finished(incoming, end);
    incoming.on('data', take);
  });
}

/** Whatever its `Content-Type`, since curl's default is a form's. */
export async function paramsOf(c: Exchange): Promise<object> {
  const text = (await textOf(c, limits.frameBytes)).trim() || '{}';
  const excess = excessOf(text);
  if (excess) throw excess;
  if (!text.startsWith('{')) {
    throw new TroupeError('invalid_params', 'The body is not a JSON object. Send the params as one.');
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message may quote the body, which may hold a key.
    const place = /at position \d+/.exec(messageOf(error))?.[0];
    throw new TroupeError('invalid_params', `The body is not valid JSON${place ? ` ${place}` : ''}.`);
  }
}

export function identityOf(c: Exchange): ClientInfo | undefined {
  const names = [headerNames.instanceId, headerNames.instanceSecret];
  // Node reads a header as Latin-1, and the same name must be the same identity on every transport.
  const [instanceId, instanceSecret] = names.map((name) =>
    Buffer.from(c.req.header(name) ?? '', 'latin1').toString(),
  );
  if (!instanceId && !instanceSecret) return undefined;
  const { data } = clientInfo.safeParse({ instanceId, instanceSecret });
  if (data) return data;
  throw new TroupeError(
    'invalid_params',
    `An identity takes both ${names[0]}, of up to ${limits.nameLength} characters, and ${names[1]}, of 32 or more.`,
  );
}
