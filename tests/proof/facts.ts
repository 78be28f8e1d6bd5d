import type { Evidence } from './evidence.ts';
import type { Stored } from './stored.ts';

/** The Host may be at work, so what left it is taken before the store is read, and what happened, after. */
interface Facts {
  left: Evidence;
  stored: Stored;
  happened: Evidence;
}
export type Invariant = (facts: Facts) => Iterable<string>;
