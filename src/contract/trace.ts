// From a Run's transitions to its tree of actors and its spans, for the inspector and for the command.
import type { TracedActor, Transition } from './methods/inspection.ts';

export interface Trace {
  transitions: Transition[];
  actors: TracedActor[];
}

export interface ActorNode extends TracedActor {
  /** A dotted path. */
  state: string;
  /** Where its state alone would mislead: a tool call that completed with an error. */
  outcome?: 'failed';
  children: ActorNode[];
}

/** A stretch of time that an actor spent on one thing. */
export interface Span {
  kind: 'request' | 'wait' | 'tool';
  label: string;
  machine: string;
  actorId: string;
  /** The index of the transition that began it. */
  step: number;
  startedAt: number;
  endedAt?: number;
  /** Set where it did not end as it should: `failed`, `stopped`, `unknown`, `expired` and so on. */
  outcome?: string;
}

/** The states that are worth a span, by machine. Without a label of its own, a span takes its actor's. */
const spanned: Record<string, { kind: Span['kind']; label?: string }> = {
  'run/running.requesting': { kind: 'request', label: 'Model request' },
  'run/running.compacting': { kind: 'request', label: 'Compaction' },
  'run/running.backingOff': { kind: 'wait', label: 'Backoff' },
  'run/running.awaitingReset': { kind: 'wait', label: 'Usage limit' },
  'run/running.checking': { kind: 'wait', label: 'Check' },
  'run/running.askingHooks': { kind: 'wait', label: 'Stop hooks' },
  'run/stopping': { kind: 'wait', label: 'Stopping' },
  'toolCall/executing': { kind: 'tool' },
  'interaction/pending': { kind: 'wait' },
};

const outcomes: Record<string, string> = {
  'request.failed': 'failed',
  'request.cut': 'cut',
  'request.empty': 'empty',
  'step.failed': 'failed',
  'tool.failed': 'failed',
  'stop.requested': 'stopped',
  'call.cancelled': 'stopped',
  'owner.lost': 'host lost',
};
const oddEnds = new Set(['unknown', 'cancelled', 'expired', 'abandoned']);

const titles: Record<string, string> = {
  toolCall: 'Tool call',
  sessionLoad: 'Load',
  managedProcess: 'Process',
  outsideCall: 'Outside call',
};

/** Clients choose the ids of Sessions and Inputs, so an id alone may name two actors. */
export function actorKey({ machine, actorId }: TracedActor): string {
  return `${machine}/${actorId}`;
}

/** What one of a machine's actors is called. */
export function titleOfMachine(machine: string): string {
  return titles[machine] ?? machine.charAt(0).toUpperCase() + machine.slice(1);
}

/** The Session's actor and all below it, as they were after `count` transitions. */
export function treeOf(
  { transitions, actors }: Trace,
  sessionId: string,
  count = transitions.length,
): ActorNode {
  const states = new Map<string, string>();
  for (const [index, step] of transitions.entries()) {
    if (index < count) states.set(actorKey(step), step.to);
    else if (!states.has(actorKey(step))) states.set(actorKey(step), step.from);
  }
  const session = { machine: 'session', actorId: sessionId };
  const root: ActorNode = { ...session, state: states.get(actorKey(session)) ?? 'idle', children: [] };
  const nodes = actors
    .map((actor): ActorNode => ({ ...actor, state: states.get(actorKey(actor)) ?? '', children: [] }))
    .filter((node) => node.state !== '' && actorKey(node) !== actorKey(root));
  const failed = new Set(
    transitions.slice(0, count).flatMap((it) => (it.event === 'tool.failed' ? it.actorId : [])),
  );
  for (const node of nodes) if (failed.has(node.actorId)) node.outcome = 'failed';
  const parents = new Map(nodes.toReversed().map((node) => [node.actorId, node]));
  for (const node of nodes) (parents.get(node.parentId ?? '') ?? root).children.push(node);
  return root;
}

/** Parents first. */
export function flatten(node: ActorNode, depth = 0): { node: ActorNode; depth: number }[] {
  return [{ node, depth }, ...node.children.flatMap((child) => flatten(child, depth + 1))];
}

/** A transition in each parallel region, by the region's name. A machine with none has one, with no name. */
export function regionsOf({
  from,
  to,
}: Pick<Transition, 'from' | 'to'>): { region: string; from: string; to: string }[] {
  if (!to.includes(',')) return [{ region: '', from, to }];
  // Their order in a state is not fixed.
  const parentOf = (path: string): string => path.slice(0, path.lastIndexOf('.'));
  const before = new Map(from.split(',').map((path) => [parentOf(path), path]));
  return to.split(',').map((path) => ({
    region: path.split('.').at(-2) ?? '',
    from: before.get(parentOf(path)) ?? '',
    to: path,
  }));
}

/** Requests, waits and tools, in the order that they began. */
export function spansOf({ transitions, actors }: Trace): Span[] {
  const labels = new Map(actors.map((actor) => [actorKey(actor), actor.label]));
  const open = new Map<string, Span>();
  const spans: Span[] = [];
  for (const [step, transition] of transitions.entries()) {
    const { machine, actorId, event, from, to, at } = transition;
    if (machine === 'workflow') spans.push(...stepSpans(transition, step, open));
    // A state that is kept goes on with its span, unless a new attempt begins in it.
    if (from === to && event !== 'request.failed') continue;
    const key = actorKey(transition);
    const outcome = outcomes[event] ?? (oddEnds.has(to) ? to : undefined);
    Object.assign(open.get(key) ?? {}, { endedAt: at }, outcome && { outcome });
    open.delete(key);

    const rule = spanned[`${machine}/${to}`];
    if (!rule) continue;
    const label = rule.label ?? labels.get(key) ?? titleOfMachine(machine);
    const span: Span = { kind: rule.kind, label, machine, actorId, step, startedAt: at };
    open.set(key, span);
    spans.push(span);
  }
  return spans;
}

/** Begins and ends the spans of a workflow's steps, of which one transition may move several. */
function stepSpans(transition: Transition, step: number, open: Map<string, Span>): Span[] {
  const { machine, actorId, at } = transition;
  return regionsOf(transition).flatMap(({ region, from, to }) => {
    if (from === to || !to.startsWith('steps.')) return [];
    const [key, state] = [`${actorKey(transition)}/${region}`, to.split('.').at(-1)];
    Object.assign(open.get(key) ?? {}, { endedAt: at }, state !== 'completed' && { outcome: state });
    open.delete(key);
    if (state !== 'running') return [];
    const span: Span = { kind: 'tool', label: `Step ${region}`, machine, actorId, step, startedAt: at };
    open.set(key, span);
    return span;
  });
}
