import { afterAll, beforeAll } from 'vitest';
import { limits } from '../../src/contract/limits.ts';

/**
 * For a file that strikes at each commit in turn. A batch that lingers joins two commits or not, as time has it,
 * so here none does, and every place where one can end is struck.
 */
export function keepCommitsApart(): void {
  const { lingerMs } = limits;
  beforeAll(() => void Object.assign(limits, { lingerMs: 0 }));
  afterAll(() => void Object.assign(limits, { lingerMs }));
}
