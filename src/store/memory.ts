import type { Reader } from './reader.ts';
import type { ProposalRow } from './rows.ts';

export function proposalsOf(read: Reader, projectId: string): Promise<ProposalRow[]> {
  return read.rows('SELECT data FROM proposals WHERE project_id = ? ORDER BY rowid', projectId);
}
