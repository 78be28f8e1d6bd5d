export interface PanelProps {
  projectId: string;
  isBusy: boolean;
  /** Changes when a Run takes a step or the head moves, and never with a delta: the time to read again. */
  step: string;
}
