import type { Proposal } from '../contract/methods/memory.ts';
import type { Reader } from './reader.ts';

export interface ProposalRow {
  /** The proposal's fingerprint. */
  id: string;
  projectId: string;
  proposal: Proposal;
}

export function proposalsOf(read: Reader, projectId: string): Promise<ProposalRow[]> {
  return read.rows('SELECT data FROM proposals WHERE project_id = ? ORDER BY rowid', projectId);
}
