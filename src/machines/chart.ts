import type { AnyStateMachine, AnyStateNode, AnyTransitionDefinition, StateValue } from 'xstate';

/** Every state of a chart, parents first, and the root before all. */
export function statesOf({ root }: AnyStateMachine): AnyStateNode[] {
  const within = (node: AnyStateNode): AnyStateNode[] => [
    node,
    ...Object.values(node.states).flatMap(within),
  ];
  return within(root);
}

/** Every transition of a chart: each guarded branch, `after` and `always` too. */
export function transitionsOf(machine: AnyStateMachine): AnyTransitionDefinition[] {
  return statesOf(machine).flatMap((node) => [
    ...[...node.transitions.values()].flat(),
    ...(node.always ?? []),
  ]);
}

/** As `running.requesting: request.failed [canRetry] → running.backingOff`. */
export function nameOf(transition: AnyTransitionDefinition): string {
  const { source, eventType, target } = transition;
  const guard = guardOf(transition);
  const to = target?.map(({ path }) => path.join('.')).join(',');
  const from = source.path.join('.') || source.id;
  return `${from}: ${eventName(eventType)}${guard ? ` [${guard}]` : ''}${to ? ` → ${to}` : ''}`;
}

/** XState's own events, in fewer words. */
export function eventName(type: string): string {
  if (type === '') return 'always';
  return type
    .replace(/^xstate\.after\.([^.]+).*/, 'after $1')
    .replace(/^xstate\.(done|error)\.actor\.(.*)/, '$2 $1');
}

export function guardOf({ guard }: AnyTransitionDefinition): string | undefined {
  if (guard === undefined || typeof guard === 'string') return guard;
  if ('stateValue' in guard) return `in ${dotted(guard.stateValue as StateValue)}`;
  if (typeof guard === 'function') return guard.name;
  return guard.params && typeof guard.params !== 'function' ? `${guard.type} ${guard.params}` : guard.type;
}

/** A state as `inspect.timeline` writes it: `running.requesting`, with commas between parallel regions. */
export function dotted(value: StateValue): string {
  if (typeof value === 'string') return value;
  return Object.keys(value)
    .map((name) => `${name}.${dotted(value[name] ?? '').replaceAll(',', `,${name}.`)}`)
    .join(',');
}
