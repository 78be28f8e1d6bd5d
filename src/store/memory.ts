export interface ProposalRow {
  id: string;
  projectId: string;
}
