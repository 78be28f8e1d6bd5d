import type { ReactNode } from 'react';
import { Fold } from '../session/text/fold.tsx';
import { Boundary } from '../shell/problems.tsx';
import { onDemand } from '../ui/on-demand.tsx';
import type { MachineChartProps } from './machine-chart.tsx';
import { toneOf } from './parts.tsx';

const MachineChart = onDemand(
  () => import('./machine-chart.tsx'),
  (cause) => cause || <p>Loading the chart…</p>,
);

/** The machines and their layout engine load once a person opens one. */
export function ChartFold({ state, ...chart }: MachineChartProps & { state: string }): ReactNode {
  return (
    <Fold className="project-fold" summary="Statechart">
      <div className="project-chart" data-tone={toneOf(state)}>
        <Boundary>
          <MachineChart {...chart} />
        </Boundary>
      </div>
    </Fold>
  );
}
