// A user's code for a browser. Each expected error shows that a type has not decayed to `any`.
import { connectClient, DaemonClient, WsTransport } from 'troupe/client';
import { reduceView, type View } from 'troupe/contract';
import { runMachine } from 'troupe/machines';
import { statePaths } from 'troupe/testing/paths';

const transport = new WsTransport({ url: 'ws://127.0.0.1:1', token: '' });
const client = await connectClient({ transport });
const { runId = '' } = await client.inputs.submit({ sessionId: 's', inputId: 'i', text: 'Hello' });
// @ts-expect-error The text is missing.
await client.inputs.submit({ sessionId: 's', inputId: 'i' });
// @ts-expect-error There is no such phase.
(await client.runs.await(runId)).phase === 'done';

const run = await client.actors.run(runId);
run.getSnapshot().matches({ running: 'usingTools' });
// @ts-expect-error There is no such state.
run.getSnapshot().matches('flying');
statePaths(runMachine).map(({ snapshot }) => snapshot.hasTag('active'));

declare let view: View;
new DaemonClient({ transport }).on('message_delta', (event) => {
  view = reduceView(view, { ...event, text: event.text.trim() });
});
