import { describe, expect, test } from 'vitest';
import { type AnyStateMachine, transition } from 'xstate';
import { adjacencyMapToArray, getAdjacencyMap, serializeSnapshot } from 'xstate/graph';
import { exitReceipt } from '../../src/contract/exit.ts';
import { interaction } from '../../src/contract/interaction.ts';
import { limits } from '../../src/contract/limits.ts';
import { runContext, runPhase } from '../../src/contract/run.ts';
import { dotted, statesOf } from '../../src/machines/chart.ts';
import { toReceipt } from '../../src/machines/exit.ts';
import { samplesOf } from '../../src/testing/paths/index.ts';
import { eventsIn } from '../../src/testing/paths/paths.ts';
import { machines } from '../support/machines.ts';

/** Every step between the snapshots that the samples reach, so that what holds here holds along every path. */
function graphOf(machine: AnyStateMachine) {
  const samples = samplesOf(machine);
  const edges = Object.values(samples.starts)
    .flatMap((input) =>
      adjacencyMapToArray(getAdjacencyMap(machine, { input, events: (it) => eventsIn(it, samples) })),
    )
    .map(({ state, event, nextState }: any) => ({ from: state, event, to: nextState }));
  const leaving = new Map<string, typeof edges>();
  for (const edge of edges) {
    const key = serializeSnapshot(edge.from);
    leaving.set(key, [...(leaving.get(key) ?? []), edge]);
  }
  type Edge = (typeof edges)[number];
  const where = (chosen: (edge: Edge) => unknown) => {
    const found = edges.filter(chosen);
    expect(found.length, 'the steps that this rule is about').toBeGreaterThan(0);
    return found;
  };
  const states = (snapshots: any[]) => [...new Set(snapshots.map(({ value }) => dotted(value)))].sort();
  return {
    edges,
    where,
    /** The states that the chosen steps lead to. */
    next: (chosen: (edge: Edge) => unknown) => states(where(chosen).map(({ to }) => to)),
    /** Those, and all that can follow them. */
    ever(chosen: (edge: Edge) => unknown) {
      const seen = new Map(where(chosen).map(({ to }) => [serializeSnapshot(to), to]));
      for (const key of seen.keys())
        for (const { to } of leaving.get(key) ?? []) seen.set(serializeSnapshot(to), to);
      return states([...seen.values()]);
    },
  };
}

const graphs = Object.fromEntries(Object.values(machines).map((machine) => [machine.id, graphOf(machine)]));
const actionsOf = ({ from, event }: any) =>
  transition(from.machine, from, event)[1].map(({ type }: any) => type);

describe.each(Object.values<AnyStateMachine>(machines))('$id', (machine) => {
  test('each state has a description', () => {
    const bare = statesOf(machine).filter(({ parent, description }) => parent && !description?.endsWith('.'));
    expect(bare.map(({ id }) => id)).toEqual([]);
  });

  test('no state but a final one is a dead end', () => {
    const { edges } = graphs[machine.id];
    const left = new Set(
      edges.filter(({ from, to }) => !to.matches(from.value)).map(({ from }) => dotted(from.value)),
    );
    const stuck = edges.filter(({ to }) => to.status !== 'done' && !left.has(dotted(to.value)));
    expect([...new Set(stuck.map(({ to }) => dotted(to.value)))]).toEqual([]);
  });

  test('a snapshot can be made again from its value and context, as a row or a frame carries them', () => {
    for (const { to } of graphs[machine.id].edges) {
      const again = machine.resolveState(JSON.parse(serializeSnapshot(to)));
      expect([again.value, again.status, again.tags]).toEqual([to.value, to.status, to.tags]);
    }
  });
});

describe('a Run', () => {
  const { edges, where, next, ever } = graphs.run;

  test('never completes, or goes back to work, after a Stop', () => {
    expect(ever(({ event }) => event.type === 'stop.requested')).toEqual([
      'failed',
      'interrupted',
      'stopping',
      'unknown',
    ]);
  });

  test('is unknown once its Host is lost with work in flight', () => {
    expect(ever(({ event }) => event.type === 'owner.lost' && event.inFlight)).toEqual(['unknown']);
  });

  test('is unknown once a tool has failed to confirm its end', () => {
    expect(ever(({ event }) => event.confirmed === false)).toEqual(['stopping', 'unknown']);
  });

  test('outlives its Host only if it was just waiting for a person', () => {
    expect(next(({ event }) => event.type === 'owner.lost' && !event.waiting)).toEqual([
      'interrupted',
      'unknown',
    ]);
  });

  test('completes only once the last of its checks has passed', () => {
    for (const { from, event } of where(({ to }) => to.context.until && to.matches('completed'))) {
      expect([event.verdict, from.context.checks]).toEqual(['passed', from.context.until.slice(-1)]);
    }
  });

  test('leaves a loop for more work only on the word of a person', () => {
    const left = where(
      ({ from, to }) => from.value.running === 'looping' && to.value.running === 'preparing',
    );
    expect(new Set(left.map(({ event }) => event.type))).toEqual(new Set(['loop.allowed', 'steer.queued']));
  });

  test('can be stopped wherever it is running', () => {
    const running = next(({ to }) => to.matches('running'));
    const stopped = where(({ event, to }) => event.type === 'stop.requested' && to.matches('stopping'));
    expect(new Set(stopped.map(({ from }) => dotted(from.value)))).toEqual(new Set(running));
  });

  test('ends with a result or a reason, and is always one of active and ended', () => {
    for (const { to } of edges) {
      const { result, error, retry, compactions } = runContext.parse(to.context);
      runPhase.parse(dotted(to.value).split('.')[0]);
      expect([...to.tags].filter((tag) => tag === 'active' || tag === 'ended')).toEqual([
        to.status === 'done' ? 'ended' : 'active',
      ]);
      expect(result !== undefined).toBe(
        to.matches('completed') || ['checking', 'askingHooks'].includes(to.value.running),
      );
      if (to.matches('failed') || to.matches('unknown')) expect(error).toBeDefined();
      if (to.matches('running') || to.matches('completed')) expect(error).toBeUndefined();
      expect(retry !== undefined).toBe(['backingOff', 'awaitingReset'].includes(to.value.running));
      expect(to.context.shortReplies ?? 0).toBeLessThanOrEqual(limits.cutReplies);
      expect(compactions).toBeLessThanOrEqual(limits.compactionTries);
    }
  });
});

describe('a tool call', () => {
  const { where, next, ever } = graphs.toolCall;

  test('executes only when the gate allows it, even after an approval', () => {
    expect(new Set(where(({ to }) => to.matches('executing')).map(({ event }) => event.type))).toEqual(
      new Set(['gate.allowed']),
    );
  });

  test('never executes twice', () => {
    expect(ever(({ from }) => from.matches('executing'))).toEqual([
      'completed',
      'holding.asking',
      'holding.settling',
      'not_executed',
      'unknown',
    ]);
    expect(next(({ from, event }) => from.matches('executing') && event.type === 'owner.lost')).toEqual([
      'unknown',
    ]);
  });

  test('keeps its result once its command has ended, whatever becomes of its changes', () => {
    for (const { from, to } of where(({ from }) => from.matches('holding'))) {
      expect(to.matches('holding') || to.matches('completed')).toBe(true);
      expect(to.context.outcome.text).toContain(from.context.outcome.text);
    }
  });

  test('always ends with something for the model to read', () => {
    for (const { to } of where(({ to }) => to.status === 'done'))
      expect(to.context.outcome.text).toMatch(/\S/);
  });
});

describe('a Session', () => {
  const { edges, where, next } = graphs.session;

  test('names a Run exactly while one is active', () => {
    for (const { to } of edges) expect(to.context.runId !== undefined).toBe(to.matches('busy'));
  });

  test('never starts a Run, moves its head or is deleted while it is busy', () => {
    for (const edge of where(({ from }) => from.hasTag('busy'))) {
      expect(actionsOf(edge)).not.toContain('startRun');
      expect(['head.moved', 'session.deleted']).not.toContain(edge.event.type);
      expect(edge.event.delivery).not.toBe('immediate');
    }
  });

  test('is not moved by an Input aimed at an older Run', () => {
    const stale = where(({ from, event }) => from.hasTag('busy') && event.targetRunId === 'an-older-run');
    expect(new Set(stale.flatMap(actionsOf))).toEqual(new Set(['dropInput']));
  });

  test('parks its queue for a Stop, a failure or a restart, and not for a redirect or an Exit', () => {
    for (const edge of edges) {
      const { type, park, phase } = edge.event;
      expect(actionsOf(edge).includes('parkQueue')).toBe(
        park === true || phase === 'failed' || (type === 'owner.lost' && edge.from.matches('busy')),
      );
    }
  });

  test('is idle once its Run has ended', () => {
    expect(next(({ event }) => event.type === 'run.ended')).toEqual(['idle']);
  });
});

describe('an Input', () => {
  const { next } = graphs.input;

  test('is never withdrawn or parked if it is a steer, and never dropped if it is not', () => {
    expect(next(({ from }) => from.context.delivery === 'steer')).toEqual(['dropped', 'submitted']);
    expect(next(({ from }) => from.context.delivery !== 'steer')).not.toContain('dropped');
  });

  test('is not delivered while it is parked', () => {
    expect(next(({ from }) => from.matches({ queued: 'parked' }))).toEqual(['queued.waiting', 'withdrawn']);
  });
});

describe('an Interaction', () => {
  const { edges, where, next } = graphs.interaction;

  test('is answered only in its own kind, and keeps the answer', () => {
    for (const { to } of where(({ to }) => to.matches('answered')))
      expect(to.context.response.kind).toBe(to.context.kind);
    for (const { to } of edges) interaction.parse({ ...to.context, state: to.value });
  });

  test('outlives its Host', () => {
    expect(next(({ event }) => event.type === 'owner.lost')).toEqual(['pending']);
  });
});

describe('an Exit', () => {
  const { edges, where } = graphs.exit;

  test('closes the Host only if it asked to, its cleanup succeeded and nobody holds the Host', () => {
    for (const { from, event } of where((edge) => actionsOf(edge).includes('closeHost'))) {
      expect([from.context.shutdownHost, from.value.cleanup, event.held]).toEqual([true, 'succeeded', false]);
    }
  });

  test('says that the Host ended only after a clean shutdown, with the process gone', () => {
    for (const { from, event } of where(({ to }) => to.matches({ host: 'succeeded' }))) {
      expect([from.value.host, event.type]).toEqual([{ accepted: 'closed' }, 'process.gone']);
    }
  });

  test('is never pending once its Host is lost, and says why where it did not succeed', () => {
    for (const { event, to } of edges) {
      const { cleanup, issues } = exitReceipt.parse(toReceipt(to));
      if (event.type === 'owner.lost') expect(cleanup.state).not.toBe('pending');
      expect(issues.length > 0).toBe(cleanup.state === 'unknown' || cleanup.state === 'failed');
    }
  });
});

describe('a connection', () => {
  const { where, next } = graphs.connection;

  test('stops trying after a refusal or a disconnect', () => {
    expect(next(({ event }) => event.error?.code === 'unauthorized')).toEqual(['disconnected']);
    expect(next(({ event }) => event.type === 'disconnect.requested')).toEqual(['disconnected']);
  });

  test('knows its Host, and has forgotten its failures, whenever it is connected', () => {
    for (const { to } of where(({ to }) => to.matches('connected'))) {
      expect(to.context).toEqual({ identity: expect.any(Object), failures: 0 });
    }
  });
});
