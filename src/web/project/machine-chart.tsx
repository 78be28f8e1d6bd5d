import type { ReactNode } from 'react';
import { lessonMachine } from '../../machines/lesson.ts';
import { mcpServerMachine } from '../../machines/mcp-server.ts';
import { outsideAgentMachine } from '../../machines/outside-agent.ts';
import type { Step } from '../inspector/chart/marks.ts';
import { Statechart } from '../inspector/chart/statechart.tsx';

const machines = { lesson: lessonMachine, mcpServer: mcpServerMachine, outsideAgent: outsideAgentMachine };
const noSteps: Step[] = [];

export interface MachineChartProps {
  machine: keyof typeof machines;
  statePath: string;
  /** How it came there, where the Host keeps that. */
  steps?: Step[];
}

export default function MachineChart({ machine, statePath, steps = noSteps }: MachineChartProps): ReactNode {
  return <Statechart machine={machines[machine]} value={statePath} steps={steps} />;
}
