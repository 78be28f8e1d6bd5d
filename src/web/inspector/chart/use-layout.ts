import ELK from 'elkjs/lib/elk-api.js';
import workerUrl from 'elkjs/lib/elk-worker.min.js?url';
import { useEffect, useState } from 'react';
import type { AnyStateMachine } from 'xstate';
import { messageOf } from '../../../contract/errors.ts';
import { type Graph, graphOf } from './graph.ts';
import { type Layout, layOut } from './layout.ts';

export interface Chart {
  graph: Graph;
  layout: Layout;
}

const charts = new WeakMap<AnyStateMachine, Chart>();
let engine: { elk: InstanceType<typeof ELK>; lost: Promise<never> } | undefined;

/** In a worker, since loading ELK alone would hold up typing. */
function startEngine(): NonNullable<typeof engine> {
  const worker = new Worker(workerUrl);
  const lost = new Promise<never>((_, reject) =>
    worker.addEventListener('error', () => {
      engine = undefined;
      reject(new Error('Its layout engine did not load.'));
    }),
  );
  return { elk: new ELK({ workerFactory: () => worker }), lost };
}

/** A machine's chart, which is laid out once. */
export function useLayout(machine: AnyStateMachine): { chart?: Chart; fault?: string } {
  const [outcome, setOutcome] = useState<{ machine: AnyStateMachine; fault?: string }>();
  useEffect(() => {
    if (charts.has(machine)) return;
    engine ??= startEngine();
    const graph = graphOf(machine);
    Promise.race([layOut(engine.elk, graph), engine.lost]).then(
      (layout) => {
        charts.set(machine, { graph, layout });
        setOutcome({ machine });
      },
      (error) => setOutcome({ machine, fault: messageOf(error) }),
    );
  }, [machine]);
  return { chart: charts.get(machine), fault: outcome?.machine === machine ? outcome.fault : undefined };
}
