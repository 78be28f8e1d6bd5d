import type { ElkPoint } from 'elkjs/lib/elk-api.js';
import { memo, type ReactNode } from 'react';
import type { AnyStateNode } from 'xstate';
import { toneOf } from '../tones.ts';
import { type Edge, isIn } from './graph.ts';
import { type Box, type Layout, metrics } from './layout.ts';
import { type Marks, tookOn } from './marks.ts';

interface Props {
  layout: Layout;
  /** The active states, as the timeline writes them. */
  value: string;
  marks: Marks;
  /** The state under the pointer, or in focus. */
  pointed: AnyStateNode | undefined;
  onPoint(state: AnyStateNode | undefined): void;
}

/** From the faintest to the strongest, which is drawn last. */
const emphases = ['other', 'next', 'taken', 'pointed', 'last'] as const;

export const Drawing = memo(function Drawing({ layout, value, marks, pointed, onPoint }: Props): ReactNode {
  const emphasisOf = (edge: Edge, event?: string): (typeof emphases)[number] => {
    if (tookOn(marks.last, edge, event)) return 'last';
    if (pointed) return !edge.isInitial && [edge.source, edge.target].includes(pointed) ? 'pointed' : 'other';
    if (tookOn(marks.taken, edge, event)) return 'taken';
    return !edge.isInitial && isIn(value, edge.source) ? 'next' : 'other';
  };
  const edges = layout.edges
    .map((laid) => ({ ...laid, emphasis: emphasisOf(laid.edge) }))
    .sort((a, b) => emphases.indexOf(a.emphasis) - emphases.indexOf(b.emphasis));
  return (
    <>
      {layout.states.map(({ state, box }) => (
        <State
          key={state.id}
          state={state}
          box={box}
          mark={isIn(value, state) ? 'active' : marks.visited.has(state) ? 'visited' : 'other'}
          onPoint={onPoint}
        />
      ))}
      {edges.map(({ edge, points, emphasis }) => (
        <g key={edge.id} className="chart-edge" data-mark={emphasis} data-to={edge.target.path.join('.')}>
          {edge.isInitial && (
            <circle cx={points[0]?.x} cy={(points[0]?.y ?? 0) - metrics.dot / 2} r={metrics.dot / 2} />
          )}
          <path d={rounded(points)} />
          <polygon points="0,0 -6.5,-3.2 -6.5,3.2" transform={tipOf(points)} />
        </g>
      ))}
      {layout.labels.map(({ id, box, lines, edges: labelled }) => (
        <g key={id} className="chart-label" data-shared={labelled.length > 1 || undefined}>
          <rect {...box} rx={4} />
          {lines.map(({ event, text }, line) => {
            const found = labelled
              .filter(({ events }) => events.includes(event))
              .map((edge) => emphasisOf(edge, event));
            return (
              <text
                key={`${event} ${text}`}
                className="chart-edge"
                data-mark={emphases.findLast((emphasis) => found.includes(emphasis))}
                x={box.x + box.width / 2}
                y={box.y + 2 + (line + 0.5) * metrics.lineHeight}
              >
                {text}
              </text>
            );
          })}
        </g>
      ))}
    </>
  );
});

function State({
  state,
  box,
  mark,
  onPoint,
}: Pick<Props, 'onPoint'> & { state: AnyStateNode; box: Box; mark: string }): ReactNode {
  const isParent = state.type === 'compound' || state.type === 'parallel';
  return (
    // biome-ignore lint/a11y/noInteractiveElementToNoninteractiveRole: it takes focus only to show its description.
    <g
      className="chart-state"
      role="img"
      tabIndex={0}
      aria-label={`${state.key}. ${state.description ?? ''}`}
      aria-current={mark === 'active'}
      data-state={state.path.join('.')}
      data-mark={mark}
      data-tone={isInRegion(state) ? toneOf(isParent ? '' : state.path.join('.')) : undefined}
      data-kind={isParent ? 'parent' : state.type}
      data-region={state.parent?.type === 'parallel' || undefined}
      transform={`translate(${box.x} ${box.y})`}
      onPointerEnter={() => onPoint(state)}
      onPointerLeave={() => onPoint(undefined)}
      onFocus={() => onPoint(state)}
      onBlur={() => onPoint(undefined)}
    >
      <rect width={box.width} height={box.height} rx={isParent ? 12 : 8} />
      {state.type === 'final' && <rect x={3} y={3} width={box.width - 6} height={box.height - 6} rx={5} />}
      <text x={isParent ? 12 : box.width / 2} y={metrics.stateHeight / 2}>
        {state.key}
      </text>
    </g>
  );
}

/** Regions are in several states at once, so each has a colour of its own. */
function isInRegion({ parent }: AnyStateNode): boolean {
  return parent !== undefined && (parent.type === 'parallel' || isInRegion(parent));
}

function rounded(points: ElkPoint[]): string {
  const toward = (from: ElkPoint, to: ElkPoint): string => {
    const share = Math.min(0.5, 6 / (Math.hypot(to.x - from.x, to.y - from.y) || 1));
    return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
  };
  return points
    .map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? 'L' : 'M'}${point.x} ${point.y}`;
      return `L${toward(point, before)}Q${point.x} ${point.y} ${toward(point, after)}`;
    })
    .join('');
}

function tipOf(points: ElkPoint[]): string | undefined {
  const [from, to] = points.slice(-2);
  if (!from || !to) return undefined;
  return `translate(${to.x} ${to.y}) rotate(${(Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI})`;
}
