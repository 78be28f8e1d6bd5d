import type { AnyStateNode } from 'xstate';
import { eventName } from '../../../machines/chart.ts';
import type { Edge } from './graph.ts';

/** The events of one edge, or of several that end alike. */
export interface Label {
  id: string;
  edges: Edge[];
  target: AnyStateNode;
  lines: { event: string; text: string }[];
}

/** Longer than this, a lone event takes two lines: labels side by side are what makes a chart wide. */
const lineLength = 10;

/** The edges that leave one parent state for one target share a label, whichever child they come from. */
export function labelsOf(edges: Edge[]): Label[] {
  const groups = new Map<string, { edges: Edge[]; target: AnyStateNode }>();
  for (const edge of edges.filter(({ isInitial }) => !isInitial)) {
    const { source, target } = edge;
    let left: AnyStateNode | undefined = source;
    while (left && left.parent !== target.parent) left = left.parent;
    const id = `(label) ${JSON.stringify([(left && left !== target ? left : source).id, target.id])}`;
    groups.set(id, { target, edges: [...(groups.get(id)?.edges ?? []), edge] });
  }
  return [...groups].map(([id, group]) => {
    const events = [...new Set(group.edges.flatMap((edge) => edge.events))];
    const lines = events.flatMap((event) => {
      // Within the region `find`, the end of `step.find.started` says all.
      const { parent } = group.target;
      const region = parent?.parent?.type === 'parallel' && `.${parent.key}.`;
      const name = region && event.includes(region) ? event.slice(event.lastIndexOf('.')) : eventName(event);
      const parts = events.length === 1 && name.length > lineLength ? name.split(/(?=\.)| /) : [name];
      return parts.map((text) => ({ event, text }));
    });
    return { id, ...group, lines };
  });
}
