import type { ELK, ElkExtendedEdge, ElkNode, ElkPoint, LayoutOptions } from 'elkjs/lib/elk-api.js';
import type { AnyStateNode } from 'xstate';
import type { Edge, Graph } from './graph.ts';
import { type Label, labelsOf } from './labels.ts';

export interface Size {
  width: number;
  height: number;
}
export type Box = ElkPoint & Size;

export interface Layout extends Size {
  states: { state: AnyStateNode; box: Box }[];
  edges: { edge: Edge; points: ElkPoint[] }[];
  labels: (Label & { box: Box })[];
}

/** The chart's text is monospaced, so its size is known without a page. These go with `chart.css`. */
export const metrics = { nameWidth: 9.1, stateHeight: 30, eventWidth: 7.25, lineHeight: 12, dot: 8 };

/** The box that a chart is usually given. */
const room: Size = { width: 640, height: 550 };

/** From the initial state downwards reads best. A chart that outgrows its room is worth a few tries at a smaller one. */
const inReadingOrder = { 'elk.layered.cycleBreaking.strategy': 'DEPTH_FIRST' };
/** Each try adds to the wait. Of the first six seeds, these gave the smallest Run chart. */
const shuffled = [4, 5].map((seed) => ({ 'elk.randomSeed': String(seed) }));

const options = {
  'elk.spacing.nodeNode': '12',
  'elk.spacing.edgeNode': '8',
  'elk.spacing.edgeEdge': '6',
  'elk.spacing.edgeLabel': '0',
  'elk.layered.spacing.nodeNodeBetweenLayers': '8',
  'elk.layered.spacing.edgeNodeBetweenLayers': '8',
  'elk.layered.spacing.edgeEdgeBetweenLayers': '4',
  'elk.layered.nodePlacement.strategy': 'NETWORK_SIMPLEX',
};

/** Regions that no edge joins are laid out one by one, and set in rows in their order. */
const inRows = {
  'elk.algorithm': 'rectpacking',
  'elk.hierarchyHandling': 'SEPARATE_CHILDREN',
  'elk.aspectRatio': String(room.width / room.height),
  'elk.spacing.nodeNode': '12',
};

const inLayers = {
  'elk.algorithm': 'layered',
  'elk.direction': 'DOWN',
  'elk.hierarchyHandling': 'INCLUDE_CHILDREN',
};

function isInRows(state: AnyStateNode | undefined, edges: Edge[]): boolean {
  if (state?.type !== 'parallel' || (state.parent && !isInRows(state.parent, edges))) return false;
  const regionOf = (node?: AnyStateNode): AnyStateNode | undefined =>
    !node || node === state || node.parent === state ? node : regionOf(node.parent);
  return edges.every(({ source, target }) => regionOf(source) === regionOf(target));
}

export async function layOut(elk: ELK, graph: Graph): Promise<Layout> {
  const labels = labelsOf(graph.edges);
  const extent = ({ width = 0, height = 0 }: ElkNode): number =>
    Math.max(width / room.width, height / room.height);
  let laid: ElkNode = await elk.layout(toElk(graph, labels, inReadingOrder));
  for (const variant of shuffled) {
    if (extent(laid) <= 1 || isInRows(graph.root, graph.edges)) break;
    const next = await elk.layout(toElk(graph, labels, variant));
    if (extent(next) < extent(laid)) laid = next;
  }

  const within = (node: ElkNode): ElkNode[] => [node, ...(node.children ?? []).flatMap(within)];
  const shapes = [...within(laid), ...(laid.edges ?? []).flatMap((edge) => edge.labels ?? [])];
  const boxes = new Map(shapes.map((shape) => [shape.id, boxOf(shape)]));
  const routes = new Map(laid.edges?.map(({ id, sections }) => [id, sections]));
  const pointsOf = (id = ''): ElkPoint[] =>
    routes.get(id)?.flatMap((it) => [it.startPoint, ...(it.bendPoints ?? []), it.endPoint]) ?? [];
  const labelOf = byEdge(labels);
  return {
    ...boxOf(laid),
    states: graph.states.map((state) => ({ state, box: boxOf(boxes.get(state.id)) })),
    edges: graph.edges.map((edge) => ({
      edge,
      points: [...pointsOf(edge.id), ...pointsOf(`${labelOf.get(edge)?.id} on`)],
    })),
    labels: labels.map((label) => ({ ...label, box: boxOf(boxes.get(label.id)) })),
  };
}

/** A label that edges share is a node of its own: they meet there, and go on as one. */
function toElk({ root, states, edges }: Graph, labels: Label[], variant: LayoutOptions): ElkNode {
  const shared = labels.filter((label) => label.edges.length > 1);
  const labelOf = byEdge(labels);
  const own = { ...options, ...variant };

  const childrenOf = (state: AnyStateNode): ElkNode[] => [
    ...(state.type === 'compound' ? [{ id: dotOf(state), width: metrics.dot, height: metrics.dot }] : []),
    ...Object.values(state.states).map(nodeOf),
    ...shared.filter(({ target }) => target.parent === state).map(shapeOf),
  ];

  function nodeOf(state: AnyStateNode): ElkNode {
    const width = state.key.length * metrics.nameWidth + 24;
    const children = childrenOf(state);
    if (children.length === 0) return { id: state.id, width, height: metrics.stateHeight };
    const layoutOptions = {
      ...own,
      ...(isInRows(state.parent, edges) && inLayers),
      ...(isInRows(state, edges) && inRows),
      'elk.padding': '[top=28,left=12,bottom=10,right=12]',
      // As wide as its name. ELK takes this pair turned, when it lays out downwards.
      'elk.nodeSize.constraints': 'MINIMUM_SIZE',
      'elk.nodeSize.minimum': `(${metrics.stateHeight},${width})`,
    };
    return { id: state.id, children, layoutOptions };
  }

  function edgeOf(edge: Edge): ElkExtendedEdge {
    const { id, source, target } = edge;
    const label = labelOf.get(edge);
    if (!label) return { id, sources: [dotOf(source)], targets: [target.id] };
    if (shared.includes(label)) return { id, sources: [source.id], targets: [label.id] };
    const inline = { ...shapeOf(label), text: label.id, layoutOptions: { 'elk.edgeLabels.inline': 'true' } };
    return { id, sources: [source.id], targets: [target.id], labels: [inline] };
  }

  return {
    id: '(chart)',
    children: states.includes(root) ? [nodeOf(root)] : childrenOf(root),
    edges: [
      ...edges.map(edgeOf),
      ...shared.map(({ id, target }) => ({ id: `${id} on`, sources: [id], targets: [target.id] })),
    ],
    layoutOptions: {
      ...own,
      ...(isInRows(root, edges) ? inRows : inLayers),
      'elk.json.shapeCoords': 'ROOT',
      'elk.json.edgeCoords': 'ROOT',
      'elk.padding': '[top=4,left=10,bottom=6,right=10]',
    },
  };
}

function byEdge(labels: Label[]): Map<Edge, Label> {
  return new Map(labels.flatMap((label) => label.edges.map((edge) => [edge, label])));
}

function dotOf(state: AnyStateNode): string {
  return `(initial) ${state.id}`;
}

function shapeOf({ id, lines }: Label): Size & { id: string } {
  const longest = Math.max(...lines.map(({ text }) => text.length));
  return { id, width: longest * metrics.eventWidth + 6, height: lines.length * metrics.lineHeight + 4 };
}

function boxOf({ x = 0, y = 0, width = 0, height = 0 }: Partial<Box> = {}): Box {
  return { x, y, width, height };
}
