export interface WorkflowRow {
  id: string;
}
