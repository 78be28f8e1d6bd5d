import type { AnyStateNode } from 'xstate';
import type { Transition } from '../../../contract/methods/inspection.ts';
import { type Edge, type Graph, isIn } from './graph.ts';

export type Step = Pick<Transition, 'event' | 'from' | 'to'>;

/** Edges, each with the events of the steps that went along it. */
type Taken = Map<Edge, Set<string>>;

/** Where an actor has been. */
export interface Marks {
  visited: Set<AnyStateNode>;
  taken: Taken;
  last: Taken;
}

export function marksOf(graph: Graph, steps: Step[]): Marks {
  const marks: Marks = { visited: new Set(), taken: new Map(), last: new Map() };
  // A long Run takes the same few steps over and over.
  const ways = new Map<string, Edge[]>();
  for (const step of steps) {
    const key = JSON.stringify([step.from, step.event, step.to]);
    if (!ways.has(key)) {
      ways.set(key, wayOf(graph, step));
      for (const state of graph.states)
        if (isIn(step.from, state) || isIn(step.to, state)) marks.visited.add(state);
    }
    const way = ways.get(key) ?? [];
    for (const edge of way) {
      marks.taken.set(edge, (marks.taken.get(edge) ?? new Set<string>()).add(step.event));
      marks.visited.add(edge.target);
    }
    if (way.length > 0) marks.last = new Map(way.map((edge) => [edge, new Set([step.event])]));
  }
  return marks;
}

/** Whether an edge was taken; with `type`, on that one of its events. */
export function tookOn(taken: Taken, edge: Edge, type = ''): boolean {
  return [...(taken.get(edge) ?? [])].some((event) => type === '' || takes(type, event));
}

/** The edges of one logged step. The log leaves out the states that it passed straight through. */
function wayOf({ root, edges }: Graph, { event, from, to }: Step): Edge[] {
  function along(candidates: Edge[], seen: Edge[]): Edge[] | undefined {
    for (const edge of candidates.filter((it) => !seen.includes(it))) {
      const rest = settle(edge.target, [...seen, edge]);
      if (rest) return [edge, ...rest];
    }
    return undefined;
  }

  function settle(state: AnyStateNode, seen: Edge[]): Edge[] | undefined {
    const leaving = edges.filter(({ source }) => source === state);
    const always = (): Edge[] | undefined =>
      along(
        leaving.filter(({ events }) => events.includes('')),
        seen,
      );
    if (state.type === 'compound')
      return (
        along(
          leaving.filter(({ isInitial }) => isInitial),
          seen,
        ) ?? always()
      );
    if (!isIn(to, state)) return always();
    return Object.values(state.states).flatMap((region) => settle(region, seen) ?? []);
  }

  if (from === '') return settle(root, []) ?? [];
  const candidates = edges
    .filter(({ source, events }) => isIn(from, source) && events.some((type) => takes(type, event)))
    .sort((a, b) => b.source.path.length - a.source.path.length);
  // A state hides its parents' transitions, while each parallel region takes its own.
  const way: Edge[] = [];
  const sources: AnyStateNode[] = [];
  for (const edge of candidates) {
    if (sources.some(({ path }) => isIn(path.join('.'), edge.source))) continue;
    const found = along([edge], []);
    if (found) sources.push(edge.source);
    way.push(...(found ?? []));
  }
  // What one region does may let another move by itself, as a step's end lets the next begin.
  for (const edge of edges) {
    const { source, events } = edge;
    if (!events.includes('') || !isIn(from, source) || isIn(to, source)) continue;
    if (sources.some((it) => isIn(source.path.join('.'), it))) continue;
    const found = along([edge], []);
    if (found) sources.push(source);
    way.push(...(found ?? []));
  }
  return way;
}

function takes(descriptor: string, event: string): boolean {
  return descriptor.endsWith('*') ? event.startsWith(descriptor.slice(0, -1)) : descriptor === event;
}
