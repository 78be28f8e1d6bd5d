import { onTestFinished } from 'vitest';
import { limits } from '../../src/contract/limits.ts';

/** Changes limits until the end of this test. */
export function withLimits(changes: Partial<Record<keyof typeof limits, number>>) {
  const before = Object.fromEntries(Object.keys(changes).map((name) => [name, limits[name]]));
  onTestFinished(() => void Object.assign(limits, before));
  Object.assign(limits, changes);
}
