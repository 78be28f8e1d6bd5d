import type { TracedActor } from '../contract/methods/inspection.ts';
import { actorKey } from '../contract/trace.ts';
import type { Reader } from './reader.ts';
import type { RunRow, SessionTables } from './rows.ts';

type Logged = SessionTables['transitions'];

/** Newest first. */
export function runsBefore(
  read: Reader,
  sessionId: string,
  seq: number | undefined,
  limit: number,
): Promise<RunRow[]> {
  return read.rows(
    'SELECT data FROM runs WHERE session_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?',
    sessionId,
    seq ?? Number.MAX_SAFE_INTEGER,
    limit,
  );
}

/** The transitions from a Run's opening to the next one's, or those of them after `seq`. */
export async function traceOf(
  read: Reader,
  row: RunRow,
  seq: number | undefined,
  limit: number,
): Promise<Logged[]> {
  const { sessionId } = row.run;
  const rows = await read.after(sessionId, 'transitions', seq ?? (await openingOf(read, row)) - 1, limit);
  // Looked for last, since it may begin between the two reads.
  const next = await read.first<RunRow>(
    'SELECT data FROM runs WHERE session_id = ? AND seq > ? ORDER BY seq LIMIT 1',
    sessionId,
    row.afterSeq,
  );
  const end = next ? await openingOf(read, next) : Number.POSITIVE_INFINITY;
  return rows.filter((it) => it.seq < end);
}

/** A Run opens with the Session's step that started it, or with the arrival of the Input that caused that. */
async function openingOf(read: Reader, { run, afterSeq }: RunRow): Promise<number> {
  const step = await read.first<Logged>(
    `SELECT data FROM transitions INDEXED BY transitions_by_actor
     WHERE session_id = ?1 AND actor_id = ?1 AND seq < ?2 AND data ->> '$.transition.machine' = 'session'
     ORDER BY seq DESC LIMIT 1`,
    run.sessionId,
    afterSeq,
  );
  if (!step) return afterSeq;
  return step.transition.event === 'input.offered' ? step.seq - 1 : step.seq;
}

/** Each actor that is named, once and in order, with what was logged at its start. */
export async function actorsOf(
  read: Reader,
  sessionId: string,
  named: TracedActor[],
): Promise<TracedActor[]> {
  const actors = new Map(
    named.map(({ machine, actorId }) => [actorKey({ machine, actorId }), { machine, actorId }]),
  );
  const starts = await read.select<{ data: string | null }>(
    `SELECT (SELECT data FROM transitions INDEXED BY transitions_by_actor
       WHERE session_id = ? AND actor_id = named.value ->> 'actorId'
       AND data ->> '$.transition.machine' = named.value ->> 'machine' ORDER BY seq LIMIT 1) AS data
     FROM json_each(?) AS named ORDER BY named.key`,
    sessionId,
    JSON.stringify([...actors.values()]),
  );
  return [...actors.values()].map((actor, index) => {
    const start: Logged | null = JSON.parse(starts[index]?.data ?? 'null');
    return { ...actor, label: start?.transition.label, parentId: start?.transition.parentId };
  });
}
