import { limits } from './limits.ts';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isTooDeep(value: unknown, levels: number = limits.jsonDepth): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isTooDeep(inner, levels - 1));
}

/** A string as it is, and anything else as JSON. */
export function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/**
 * `{ ...base, ...more }`, for our own objects on the way of every turn. Node 20 gives each spread that adds a key
 * a hidden class of its own, which takes ten times as long and slows whatever reads it.
 */
export function extended<Base extends object, const More extends object>(
  base: Base,
  more: More,
): Base & More {
  return Object.assign({}, base, more);
}
