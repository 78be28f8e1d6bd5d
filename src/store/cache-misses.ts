// When a provider's cache missed, and why. Each request's row has marks of how it began, and nothing
// is compared until somebody asks.
import { limits } from '../contract/limits.ts';
import type { CacheMiss } from '../contract/statistics.ts';
import type { Reader } from './reader.ts';
import type { RequestPrefix, SessionTables } from './rows.ts';

type Row = SessionTables['requests'];

/** In the order of blame: a rewind also undoes masking, and masking also adds a tool. */
const changes = [
  'model',
  'rewind',
  'compaction',
  'masking',
  'system',
  'tools',
] as const satisfies (keyof RequestPrefix)[];

/** Oldest first, with those of the Session's agents; or nothing, where no model has reported on its cache. */
export async function cacheMisses(read: Reader, sessionId: string): Promise<CacheMiss[] | undefined> {
  const rows = await (await read.slow()).rows<Row>(
    'SELECT data FROM requests WHERE session_id = ? ORDER BY seq DESC LIMIT ?',
    sessionId,
    limits.examinedRequests,
  );
  const modelOf = ({ record }: Row): string => `${record.provider}\n${record.model}`;
  // A provider that says nothing of its cache is stored as one that read none of it.
  const reporting = new Set(
    rows.filter(({ record: { usage } }) => usage?.cacheRead || usage?.cacheWrite).map(modelOf),
  );
  if (reporting.size === 0) return undefined;

  const misses: CacheMiss[] = [];
  const lastOf = new Map<string | undefined, Row>();
  for (const row of rows.reverse()) {
    const { requestId, usage, target, startedAt: at } = row.record;
    if (!row.prefix || !usage) continue;
    const actorPath = 'actorPath' in target ? target.actorPath : undefined;
    const last = lastOf.get(actorPath);
    lastOf.set(actorPath, row);
    const cause = last ? causeOf(last, row) : row.prefix.isFirst && 'first';
    // What is new since the last request could not have been cached.
    const tokens = Math.min(usage.input, last?.record.usage?.input ?? Infinity) - usage.cacheRead;
    if (cause && tokens >= limits.cacheMissTokens && reporting.has(modelOf(row)))
      misses.push({ requestId, at, cause, tokens, ...(actorPath && { actorPath }) });
  }
  return misses;
}

function causeOf(last: Row, { prefix, record }: Row): CacheMiss['cause'] {
  const change = changes.find((name) => last.prefix?.[name] !== prefix?.[name]);
  return change ?? (record.startedAt - last.record.startedAt > limits.cacheLifeMs ? 'idle' : 'provider');
}
