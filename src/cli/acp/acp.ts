import { Readable, Writable } from 'node:stream';
import { agent, methods, ndJsonStream } from '@agentclientprotocol/sdk';
import { messageOf } from '../../contract/errors.ts';
import { type CommonOptions, withClient } from '../connect.ts';
import { noteError } from '../output.ts';
import { Bridge } from './bridge.ts';
import { explained } from './errors.ts';

/** Serves an editor on stdio until it closes stdin. The Host, and the work in it, go on. */
export async function acp(options: CommonOptions): Promise<void> {
  // Run as another Host's outside agent, this must not mark the shared Host that it starts as a process to end with it.
  delete process.env.TROUPE_PROCESS_ID;
  await withClient(options, async (client) => {
    const bridge = new Bridge(client);
    const { initialize, session } = methods.agent;
    const connection = agent({ name: 'troupe' })
      .onRequest(initialize, ({ params }) => bridge.initialize(params))
      .onRequest(session.new, ({ params, client: editor }) => explained(bridge.create(params, editor)))
      .onRequest(session.load, ({ params, client: editor }) => explained(bridge.load(params, editor)))
      .onRequest(session.list, ({ params }) => explained(bridge.list(params)))
      .onRequest(session.setMode, ({ params }) => explained(bridge.setMode(params)))
      .onRequest(session.prompt, ({ params }) => explained(bridge.prompt(params)))
      .onNotification(session.cancel, ({ params }) =>
        bridge.cancel(params.sessionId).catch((error) => noteError(messageOf(error))),
      )
      .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin) as ReadableStream));
    await connection.closed;
  });
}
