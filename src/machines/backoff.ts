/** A wait that starts at `firstMs`, and is twice as long after each of the `earlier` waits. */
export function doubled(firstMs: number, earlier: number, maxMs = Number.POSITIVE_INFINITY): number {
  return Math.min(firstMs * 2 ** earlier, maxMs);
}
