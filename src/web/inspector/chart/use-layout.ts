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
interface Engine {
  elk: InstanceType<typeof ELK>;
  lost: Promise<never>;
}

let engine: Promise<Engine> | undefined;

function notLoaded(): Error {
  engine = undefined;
  return new Error('Its layout engine did not load.');
}

/** In a worker, since loading ELK alone would hold up typing. */
async function startEngine(): Promise<Engine> {
  const code = await workerCode().catch(() => Promise.reject(notLoaded()));
  const worker = new Worker(URL.createObjectURL(code));
  const lost = new Promise<never>((_, reject) => worker.addEventListener('error', () => reject(notLoaded())));
  return { elk: new ELK({ workerFactory: () => worker }), lost };
}

/** A browser holds imports to the hashes in the page's import map, but not a worker's code. */
async function workerCode(): Promise<Blob> {
  const { integrity } = JSON.parse(document.querySelector('script[type=importmap]')?.textContent ?? '');
  return (await fetch(workerUrl, { integrity: integrity[workerUrl] })).blob();
}

/** A machine's chart, which is laid out once. */
export function useLayout(machine: AnyStateMachine): { chart?: Chart; fault?: string } {
  const [outcome, setOutcome] = useState<{ machine: AnyStateMachine; fault?: string }>();
  useEffect(() => {
    if (charts.has(machine)) return;
    engine ??= startEngine();
    const graph = graphOf(machine);
    engine
      .then(({ elk, lost }) => Promise.race([layOut(elk, graph), lost]))
      .then(
        (layout) => {
          charts.set(machine, { graph, layout });
          setOutcome({ machine });
        },
        (error) => setOutcome({ machine, fault: messageOf(error) }),
      );
  }, [machine]);
  return { chart: charts.get(machine), fault: outcome?.machine === machine ? outcome.fault : undefined };
}
