import { expect } from 'vitest';
import { limits } from '../../../src/contract/limits.ts';
import { exitMachine } from '../../../src/machines/index.ts';
import { follows, type Play } from './play.ts';
import { eventually } from './stage.ts';

const isPassing = ({ value }) => ['checking', 'closing'].includes(value.host.accepted);

export const exit: Play = {
  machine: exitMachine,
  canCause(snapshot, event) {
    // The request that makes an Exit is its first event.
    if (snapshot.context.shutdownHost && snapshot.matches({ host: 'not_requested' }))
      return event.type === 'exit.requested';
    // An old request never acts on a replacement Host.
    if (snapshot.matches({ host: 'unknown' })) return false;
    if (event.type === 'owner.lost') return !isPassing(snapshot);
    return event.type !== 'process.gone' && event.clean !== false;
  },
  cannotBeCaused: {
    'host.accepted.closing: host.closed → host.unknown':
      'It takes work that begins between the last check and the closing, and then never ends.',
    'host.accepted.closed: process.gone → host.succeeded': "An embedded Host's process is the test's own.",
  },
  // A repeat finds the Run already over, and so ends at once.
  movesOn: ({ snapshot }, from) =>
    isPassing(snapshot) || (snapshot.matches({ cleanup: 'pending' }) && from?.value.cleanup !== 'pending'),
  // The Host reports its findings as often as it likes. What a lost Host's receipt means, its reader works out.
  unlogged: ['work.found', 'owner.lost'],
  facts: ({ shutdownHost, issues }) => [shutdownHost, issues.length],

  async begin(stage, { start, events }) {
    const { model, clock, disk, exitLog } = stage;
    const owner = await stage.leaver();
    const runId = await stage.work(owner);
    const shutdownHost = start === 'shutdown';
    let holder: typeof owner | undefined = stage.client;
    /** Another client holds the Host. */
    async function hold(held = true) {
      if (held) holder ??= await stage.connect();
      else await holder?.disconnect();
      if (!held) holder = undefined;
    }
    async function request({ held }) {
      await hold(held);
      await owner.lifecycle.requestExit({ requestId: 'exit', shutdownHost });
    }

    await request(shutdownHost ? events[0] : { held: true });
    return {
      remote: await owner.actors.exit('exit'),
      log: async () => exitLog,
      wholeLog: async () => exitLog,
      causes: {
        'exit.requested': (event, { from }) =>
          (shutdownHost && from.matches({ host: 'not_requested' })) || request(event),
        'work.found': () =>
          eventually(async () => expect((await owner.lifecycle.readExit('exit')).runIds).toEqual([runId])),
        async 'cleanup.ended'({ outcome }, { next }) {
          if (next?.type === 'host.checked') await hold(next.held);
          if (outcome === 'unknown') return clock.advance(limits.stopConfirmMs);
          if (outcome === 'failed') {
            disk.before = () => {
              disk.before = undefined;
              throw new Error('The disk is full.');
            };
          }
          return model.end();
        },
        // The Run's own deadline comes first, so its end is kept from the store.
        async 'after cleanupDeadline'() {
          const pause = stage.pauseDisk();
          await clock.advance(2 * limits.stopConfirmMs);
          pause.open();
        },
        'host.checked': follows,
        'host.closed': follows,
        'owner.lost': () => stage.loseHost(owner),
      },
    };
  },
};
