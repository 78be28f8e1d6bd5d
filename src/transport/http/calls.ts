import { TroupeError } from '../../contract/errors.ts';
import { type MethodName, methods } from '../../contract/methods/table.ts';
import { head } from '../../contract/text.ts';
import { protocolVersion } from '../../contract/wire.ts';
import { forgetReader, noteUnread } from '../unread.ts';
import type { Connections } from './connections.ts';
import { bodyOf } from './protocol.ts';
import { type Exchange, identityOf, paramsOf } from './request.ts';

/** One method of the table, on a connection of its own. */
export async function serveCall(c: Exchange, name: string, connections: Connections): Promise<Response> {
  if (!Object.hasOwn(methods, name)) {
    const message = `This Host has no method ${JSON.stringify(head(name, 100))}. /v1/openapi.json lists those that it has.`;
    throw new TroupeError('capability_missing', message);
  }
  if (c.req.method !== 'POST') {
    return c.json(bodyOf(new TroupeError('invalid_params', `Call ${name} with POST.`)), 405, {
      allow: 'POST',
    });
  }
  const clientInfo = identityOf(c);
  const params = await paramsOf(c);
  const call = await connections.caller(c.env.outgoing);
  const hello = { protocolVersion, clientInfo };
  if (name === 'host.hello') return c.json(await call(name, { ...hello, ...params }));
  const [, result] = await Promise.all([call('host.hello', hello), call(name as MethodName, params)]);
  const body = JSON.stringify(result);
  watchUnread(c, body.length);
  return c.body(body, 200, { 'content-type': 'application/json' });
}

/** An answer that its caller does not read stays in memory, as a stream's events do. */
function watchUnread({ env: { outgoing } }: Exchange, length: number): void {
  const reader = { unread: () => (outgoing.closed ? 0 : length), cut: () => outgoing.destroy() };
  outgoing.once('close', () => forgetReader(reader));
  noteUnread(reader);
}
