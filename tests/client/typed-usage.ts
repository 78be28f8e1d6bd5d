// Compiled by browser.test.ts, and never run.
import { useSelector } from '@xstate/react';
import { connectClient, type RemoteActor, type RunSnapshot } from '../../src/client/node.ts';

const client = await connectClient({
  authorizeExecution(request) {
    if (request.kind === 'tool' && request.input.name === 'bash') throw new Error('Not here.');
  },
});
const { signal } = new AbortController();

await client.host.status();
await client.host.status({ signal });
await client.projects.listDirectories();
await client.projects.listDirectories('/', { signal });
await client.sessions.list({ limit: 1 });
await client.sessions.updateSettingsVersioned('s', { model: null }, { expectedRevision: 1 });
await client.inputs.submit({ sessionId: 's', inputId: 'i', text: 'hello' });
(await client.runs.await('r', { signal })).result?.text satisfies string | undefined;

// @ts-expect-error A positional param is missing.
await client.runs.read();
// @ts-expect-error The last object has a required field.
await client.sessions.updateSettingsVersioned('s', {});
// @ts-expect-error Only `authorizeExecution` binds.
await client.inputs.submit({ sessionId: 's', inputId: 'i', text: '', binding: {} });
// @ts-expect-error Plumbing has no stub.
await client.sessions.subscribe({ sessionId: 's' });

export function useBusy(run: RemoteActor<RunSnapshot>): boolean {
  const online = useSelector(client.connection, (snapshot) => snapshot.matches('connected'));
  // @ts-expect-error A Run has no such state.
  useSelector(run, (snapshot) => snapshot.matches('sleeping'));
  return useSelector(run, (snapshot) => snapshot.matches({ running: 'requesting' }) && online);
}
