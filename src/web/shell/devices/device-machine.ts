import { assign, fromCallback, fromPromise, setup } from 'xstate';
import { connectClient, type ProductClient, type Transport, TroupeError } from '../../../client/index.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result } from '../../../contract/methods/table.ts';
import { withDistinctNames } from '../../../contract/project-names.ts';
import type { Project } from '../../../contract/session.ts';
import { thrown } from '../../../machines/effects.ts';
import { forgetOrphanDrafts } from '../../session/editor/draft.ts';
import { eitherWay, type Way, type Ways } from './ways.ts';

/** Which version of a Device's lists is current, its Projects, and its Sessions that work or wait. */
export type Listing = Result<'sessions.awaitChange'> & { projects: Project[] };

export interface DeviceContext {
  ways: Ways;
  /** The one that was last taken. */
  way?: Way;
  client?: ProductClient;
  listing?: Listing;
  /** Why there is no client. */
  error?: Error;
}

type DeviceEvent =
  | { type: 'ways.changed' }
  | { type: 'way.taken'; way: Way }
  | { type: 'lists.changed'; listing: Listing }
  | { type: 'connection.lost' }
  | { type: 'connection.restored' }
  | { type: 'connection.refused'; error?: Error };

/** Gets a client and keeps it. From then on the client's own connection machine does the reconnecting. */
export const deviceMachine = setup({
  types: { context: {} as DeviceContext, events: {} as DeviceEvent, input: {} as Ways },
  actors: {
    connect: fromPromise<ProductClient, Transport>(async ({ input: transport, signal }) => {
      const client = await connectClient({
        transport,
        clientInfo: { name: 'troupe-web' },
        whileAway: 'refuse',
      });
      if (signal.aborted) await client.disconnect();
      return client;
    }),
    watch: fromCallback<DeviceEvent, ProductClient>(({ input, sendBack }) => watch(input, sendBack)),
  },
  actions: {
    noteError: assign((_, error: unknown) => ({
      error: error as Error,
      client: undefined,
      listing: undefined,
    })),
  },
  guards: {
    isRefusal: (_, error: unknown) => error instanceof TroupeError && error.code !== 'host_unavailable',
  },
}).createMachine({
  id: 'device',
  context: ({ input }) => ({ ways: input }),
  initial: 'connecting',
  on: {
    'way.taken': { actions: assign({ way: ({ event }) => event.way }) },
    'ways.changed': { target: '.connecting', actions: assign({ error: undefined }) },
  },
  states: {
    connecting: {
      description: 'Seeks a first connection.',
      invoke: {
        src: 'connect',
        input: ({ context, self }) => eitherWay(context.ways, (way) => self.send({ type: 'way.taken', way })),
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
      description: 'The Host said no, so only another token or pairing is worth a try.',
    },
    open: {
      description: 'Has a client, and follows the lists of Projects and Sessions.',
      invoke: { src: 'watch', input: ({ context }) => context.client as ProductClient },
      initial: 'connected',
      states: {
        connected: { description: 'Its lists are current.', on: { 'connection.lost': 'lost' } },
        lost: {
          description: 'Its client is reconnecting. Its lists are the last that were heard.',
          on: { 'connection.restored': 'connected' },
        },
      },
      on: {
        // The client finds the new way when it next needs one.
        'ways.changed': {},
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
    else sendBack({ type: now.matches('connected') ? 'connection.restored' : 'connection.lost' });
  });
  void (async () => {
    for (let after: string | undefined; !signal.aborted; ) {
      const listing = await client.sessions
        .awaitChange({ after, signal })
        .then(async (lists) => ({ ...lists, projects: await readProjects({ client }) }))
        .catch(() => undefined);
      if (listing) sendBack({ type: 'lists.changed', listing });
      // A browser may refuse its storage, and the next change tries again.
      if (listing) forgetOrphanDrafts(client).catch(() => {});
      after = listing?.version;
      await new Promise((resolve) =>
        setTimeout(resolve, listing ? limits.listRefreshMs : limits.backoffMaxMs),
      );
    }
  })();
  return () => {
    ended.abort();
    connection.unsubscribe();
    void client.disconnect();
  };
}

/** By name, so that a Project stays where the hand expects it. */
export async function readProjects({ client }: { client: ProductClient }): Promise<Project[]> {
  return withDistinctNames(await client.projects.list()).sort((a, b) =>
    a.displayName.localeCompare(b.displayName),
  );
}
