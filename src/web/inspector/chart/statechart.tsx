import { type KeyboardEvent, type ReactNode, useMemo, useRef, useState } from 'react';
import type { AnyStateMachine, AnyStateNode } from 'xstate';
import { Drawing } from './drawing.tsx';
import { isIn, staysOn } from './graph.ts';
import { marksOf, type Step } from './marks.ts';
import { useCamera } from './use-camera.ts';
import { type Chart, useLayout } from './use-layout.ts';
import './chart.css';

interface Props {
  /** The active states, as the timeline writes them. Empty before the actor's start. */
  value: string;
  /** How it came there. */
  steps: Step[];
}

/** Any machine's chart, with one actor's way through it. */
export function Statechart({ machine, ...actor }: Props & { machine: AnyStateMachine }): ReactNode {
  const { chart, fault } = useLayout(machine);
  if (chart) return <Canvas key={machine.id} chart={chart} {...actor} />;
  return (
    <p className="inspector-empty">
      {fault ? `The chart can't be drawn. ${fault}` : 'Laying out the chart…'}
    </p>
  );
}

function Canvas({ chart: { graph, layout }, value, steps }: Props & { chart: Chart }): ReactNode {
  const frame = useRef<SVGSVGElement>(null);
  const [pointed, setPointed] = useState<AnyStateNode>();
  const marks = useMemo(() => marksOf(graph, steps), [graph, steps]);
  const active = layout.states.filter(({ state }) => isIn(value, state));
  // Of parallel regions, the one that moved last.
  const entered = new Set([...marks.last.keys()].map(({ target }) => target));
  const innermost =
    (value.includes(',') &&
      active.findLast(({ state }) => entered.has(state) && state.parent?.initial.target[0] !== state)) ||
    active.at(-1);
  const camera = useCamera(frame, layout, innermost?.box);
  const described = pointed ?? innermost?.state;
  const stays = pointed ? staysOn(pointed) : [];

  const keys: Record<string, () => void> = {
    '+': () => camera.zoomBy(1.3),
    '=': () => camera.zoomBy(1.3),
    '-': () => camera.zoomBy(1 / 1.3),
    '0': camera.fit,
    ArrowLeft: () => camera.panBy(40, 0),
    ArrowRight: () => camera.panBy(-40, 0),
    ArrowUp: () => camera.panBy(0, 40),
    ArrowDown: () => camera.panBy(0, -40),
  };
  function onKeyDown(event: KeyboardEvent): void {
    const act = keys[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  return (
    <div className="chart">
      <svg
        ref={frame}
        aria-label={`The ${graph.root.key} statechart`}
        onKeyDown={onKeyDown}
        onKeyUp={({ key }) => {
          const focused = layout.states.find(({ state }) => state === pointed);
          if (key === 'Tab' && focused) camera.reveal(focused.box);
        }}
      >
        <g transform={camera.transform.toString()}>
          <Drawing layout={layout} value={value} marks={marks} pointed={pointed} onPoint={setPointed} />
        </g>
      </svg>
      <footer>
        <p className="chart-description">
          {described ? <b>{described.key}</b> : 'It has yet to start.'} {described?.description}
          {stays.length > 0 && <span className="muted"> May stay on {stays.join(', ')}.</span>}
        </p>
        <button type="button" className="quiet" aria-label="Zoom out" onClick={keys['-']}>
          −
        </button>
        <button type="button" className="quiet" aria-label="Zoom in" onClick={keys['+']}>
          +
        </button>
        <button type="button" className="quiet" onClick={camera.fit}>
          Fit
        </button>
      </footer>
    </div>
  );
}
