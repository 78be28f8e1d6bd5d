import { lazy, type ReactNode, Suspense } from 'react';
import { Fold } from '../session/text/fold.tsx';
import { Boundary } from '../shell/problems.tsx';
import type { MachineChartProps } from './machine-chart.tsx';
import { toneOf } from './parts.tsx';

const MachineChart = lazy(() => import('./machine-chart.tsx'));

/** The machines and their layout engine load once a person opens one. */
export function ChartFold({ state, ...chart }: MachineChartProps & { state: string }): ReactNode {
  return (
    <Fold className="project-fold" summary="Statechart">
      <div className="project-chart" data-tone={toneOf(state)}>
        <Boundary>
          <Suspense fallback={<p>Loading the chart…</p>}>
            <MachineChart {...chart} />
          </Suspense>
        </Boundary>
      </div>
    </Fold>
  );
}
