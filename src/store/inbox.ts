// Each of these reads a partial index, so its cost does not grow with the Sessions that are idle and seen.
import type { Reader } from './reader.ts';
import type { SessionRow } from './rows.ts';

const unseen = 'FROM sessions INDEXED BY sessions_unseen WHERE unseen AND archived = 0 AND NOT busy';

/** With no agent's, whose work is in its Session's status. */
export function busySessions(read: Reader): Promise<SessionRow[]> {
  return read.rows('SELECT data FROM sessions INDEXED BY sessions_busy WHERE busy AND archived < 2');
}

/** The latest first. */
export function unseenSessions(read: Reader, limit: number): Promise<SessionRow[]> {
  return read.rows(`SELECT data ${unseen} ORDER BY updated_at DESC LIMIT ?`, limit);
}

export async function unseenSessionIds(read: Reader, limit: number): Promise<string[]> {
  const rows = await read.select<{ id: string }>(
    `SELECT id ${unseen} ORDER BY updated_at DESC LIMIT ?`,
    limit,
  );
  return rows.map(({ id }) => id);
}

export async function countUnseen(read: Reader): Promise<number> {
  return (await read.select<{ count: number }>(`SELECT count(*) AS count ${unseen}`))[0]?.count ?? 0;
}
