import { expect, test } from 'vitest';
import { createActor, SimulatedClock } from 'xstate';
import { limits } from '../../src/contract/limits.ts';
import { uplinkMachine } from '../../src/machines/uplink.ts';

test('a link that is lost as soon as it is made backs off too, until one lasts', () => {
  const clock = new SimulatedClock();
  const actor = createActor(uplinkMachine, { clock }).start();
  const waitAfter = (lastingMs: number) => {
    actor.send({ type: 'link.made' });
    clock.increment(lastingMs);
    actor.send({ type: 'link.lost', error: 'It hung up.' });
    const from = clock.now();
    while (actor.getSnapshot().matches('backingOff')) clock.increment(limits.uplinkBackoffFirstMs);
    return clock.now() - from;
  };
  actor.send({ type: 'relay.wanted' });
  expect([1, 1, 1, limits.heartbeatMs].map(waitAfter)).toEqual([100, 200, 400, 100]);
});
