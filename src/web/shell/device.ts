import { type ActorRefFrom, assign, fromCallback, fromPromise, setup } from 'xstate';
import { connectClient, type ProductClient, type Transport, TroupeError } from '../../client/index.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';

/** Which version of a Device's lists is current, and its Sessions that work or wait. */
export type Listing = Result<'sessions.awaitChange'>;

interface DeviceContext {
  transport: Transport;
  client?: ProductClient;
  listing?: Listing;
  /** Why there is no client. */
  error?: Error;
}

type DeviceEvent =
  | { type: 'token.changed' }
  | { type: 'lists.changed'; listing: Listing }
  | { type: 'connection.refused'; error?: Error };

/** One Host that the page shows. Its `id` is what routes call it. */
export interface Device {
  id: string;
  actor: ActorRefFrom<typeof deviceMachine>;
}

const thrown = ({ event }: { event: { error?: unknown } }): unknown => event.error;

/** Gets a client and keeps it. From then on the client's own connection machine does the reconnecting. */
export const deviceMachine = setup({
  types: { context: {} as DeviceContext, events: {} as DeviceEvent, input: {} as Transport },
  actors: {
    connect: fromPromise<ProductClient, Transport>(({ input: transport }) =>
      connectClient({ transport, clientInfo: { name: 'troupe-web' } }),
    ),
    watch: fromCallback<DeviceEvent, ProductClient>(({ input, sendBack }) => watch(input, sendBack)),
  },
  actions: { noteError: assign((_, error: unknown) => ({ error: error as Error, client: undefined })) },
  guards: {
    isRefusal: (_, error: unknown) => error instanceof TroupeError && error.code !== 'host_unavailable',
  },
}).createMachine({
  id: 'device',
  context: ({ input }) => ({ transport: input }),
  initial: 'connecting',
  states: {
    connecting: {
      description: 'Seeks a first connection.',
      invoke: {
        src: 'connect',
        input: ({ context }) => context.transport,
        onDone: {
          target: 'open',
          actions: assign(({ event }) => ({ client: event.output, error: undefined })),
        },
        onError: [
          {
            guard: { type: 'isRefusal', params: thrown },
            target: 'refused',
            actions: { type: 'noteError', params: thrown },
          },
          { target: 'unreachable', actions: { type: 'noteError', params: thrown } },
        ],
      },
    },
    unreachable: {
      description: 'No Host answered. It tries again soon.',
      after: { [limits.backoffMaxMs]: 'connecting' },
    },
    refused: {
      description: 'The Host said no, so only another token is worth a try.',
      on: { 'token.changed': 'connecting' },
    },
    open: {
      description: 'Has a client, and follows the lists of Projects and Sessions.',
      invoke: { src: 'watch', input: ({ context }) => context.client as ProductClient },
      on: {
        'lists.changed': { actions: assign({ listing: ({ event }) => event.listing }) },
        'connection.refused': {
          target: 'refused',
          actions: { type: 'noteError', params: thrown },
        },
      },
    },
  },
});

function watch(client: ProductClient, sendBack: (event: DeviceEvent) => void): () => void {
  const ended = new AbortController();
  const { signal } = ended;
  const connection = client.connection.subscribe((now) => {
    if (now.matches('disconnected')) sendBack({ type: 'connection.refused', error: now.context.error });
  });
  void (async () => {
    for (let after: string | undefined; !signal.aborted; ) {
      const listing = await client.sessions.awaitChange({ after, signal }).catch(() => undefined);
      if (listing) sendBack({ type: 'lists.changed', listing });
      after = listing?.version;
      await new Promise((resolve) =>
        setTimeout(resolve, listing ? limits.listRefreshMs : limits.backoffMaxMs),
      );
    }
  })();
  return () => {
    ended.abort();
    connection.unsubscribe();
  };
}
