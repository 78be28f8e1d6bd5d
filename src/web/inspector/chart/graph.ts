import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { eventName, statesOf, transitionsOf } from '../../../machines/chart.ts';

/** All the transitions from one state to another. */
export interface Edge {
  id: string;
  /** An initial edge starts at a dot inside its source. */
  isInitial: boolean;
  source: AnyStateNode;
  target: AnyStateNode;
  /** Event types. That of an `always` is empty. */
  events: string[];
}

/** What is drawn of a machine. */
export interface Graph {
  root: AnyStateNode;
  /** Parents first, without the root. */
  states: AnyStateNode[];
  edges: Edge[];
}

export function graphOf(machine: AnyStateMachine): Graph {
  const all = statesOf(machine);
  const edges = new Map<string, Edge>();
  const join = (source: AnyStateNode, target: AnyStateNode, event?: string): void => {
    const isInitial = event === undefined;
    const id = JSON.stringify([source.id, target.id, isInitial]);
    const edge = edges.get(id) ?? { id, isInitial, source, target, events: [] };
    if (!isInitial && !edge.events.includes(event)) edge.events.push(event);
    edges.set(id, edge);
  };
  for (const state of all) {
    if (state.type === 'compound') for (const first of state.initial.target) join(state, first);
  }
  for (const { source, target = [], eventType } of transitionsOf(machine)) {
    for (const state of target) if (state !== source) join(source, state, eventType);
  }
  // The root has no box of its own, unless an edge needs one.
  const isRootJoined = [...edges.values()].some(
    (it) => !it.isInitial && !(it.source.parent && it.target.parent),
  );
  return { root: machine.root, states: isRootJoined ? all : all.slice(1), edges: [...edges.values()] };
}

/** The events that a state may take without being left. They are listed, since loops would crowd the chart. */
export function staysOn(state: AnyStateNode): string[] {
  return [...state.transitions]
    .filter(([, branches]) => branches.some(({ target }) => !target || target.includes(state)))
    .map(([type]) => eventName(type));
}

/** Whether a state is active in `value`, which is written as the timeline does: dotted, with commas. */
export function isIn(value: string, { path }: AnyStateNode): boolean {
  if (value === '') return false;
  return path.length === 0 || value.split(',').some((leaf) => `${leaf}.`.startsWith(`${path.join('.')}.`));
}
