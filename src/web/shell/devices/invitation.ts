import { assign, createActor, fromPromise, setup } from 'xstate';
import { hasCode } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { thrown } from '../../../machines/effects.ts';
import { hrefOf, takeLink } from '../route.ts';
import { pairBy } from './pairings.ts';

/** Sees through the pairing link that the page was opened by. The link is kept in memory only. */
const invitationMachine = setup({
  types: {
    context: {} as { link: string; error?: unknown },
    events: {} as { type: 'link.opened'; link: string } | { type: 'link.dismissed' },
  },
  actors: { pair: fromPromise<string, string>(({ input }) => pairBy(input)) },
  actions: {
    noteError: assign((_, error: unknown) => ({ error })),
    show: (_, device: string) => location.replace(hrefOf({ device })),
  },
  guards: { isOutOfReach: (_, error: unknown) => hasCode(error, 'host_unavailable') },
}).createMachine({
  id: 'invitation',
  context: { link: '' },
  initial: 'none',
  on: {
    'link.opened': {
      target: '.pairing',
      actions: assign(({ event }) => ({ link: event.link, error: undefined })),
    },
    'link.dismissed': '.none',
  },
  states: {
    none: { description: 'No link is waiting.', entry: assign({ link: '', error: undefined }) },
    pairing: {
      description: 'Offers the link to its Device.',
      invoke: {
        src: 'pair',
        input: ({ context }) => context.link,
        onDone: { target: 'none', actions: { type: 'show', params: ({ event }) => event.output } },
        onError: [
          {
            guard: { type: 'isOutOfReach', params: thrown },
            target: 'waiting',
            actions: { type: 'noteError', params: thrown },
          },
          { target: 'refused', actions: { type: 'noteError', params: thrown } },
        ],
      },
    },
    waiting: {
      description: 'The Device or its relay is offline. It tries again soon.',
      after: { [limits.backoffMaxMs]: 'pairing' },
    },
    refused: { description: 'The link is of no use. `error` says why.' },
  },
});

export const invitation = createActor(invitationMachine);

/** Takes a link from the address bar, now and whenever one is pasted there. */
export function acceptLinks(): void {
  function take(): void {
    const link = takeLink();
    if (link) invitation.send({ type: 'link.opened', link });
  }
  invitation.start();
  take();
  addEventListener('hashchange', take);
}
