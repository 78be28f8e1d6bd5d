// The search for Sessions, where `search-query.ts` is the one for places in them.
import { fold } from './search-text.ts';
import type { SqliteConnection } from './sqlite.ts';

export interface SessionQuery {
  /** Each must occur, in any order. */
  words: string[];
  projectId?: string;
  limit: number;
}

export interface FoundSession {
  sessionId: string;
  /** Its newest entry that has all the words, unless its title has them. */
  itemId?: string;
}

/** Entries that are read at a time. The Sessions among them are then left out of the next reading. */
const stride = 200;
const isListed = 's.archived < 2 AND (?1 IS NULL OR s.project_id = ?1)';

/** Those whose titles have the words, then those whose active branches do. Each comes once, the latest first. */
export async function findSessions(index: SqliteConnection, query: SessionQuery): Promise<FoundSession[]> {
  const { projectId = null, limit } = query;
  const words = query.words.map(fold);
  // SQLite folds only ASCII, so the titles are compared here.
  const titles = await index.all<{ sessionId: string; title: string }>(
    `SELECT id AS sessionId, data ->> '$.session.title' AS title FROM sessions s
     WHERE ${isListed} ORDER BY updated_at DESC`,
    projectId,
  );
  const found = new Map<string, FoundSession>();
  for (const { sessionId, title } of titles) {
    const folded = fold(title);
    if (found.size < limit && words.every((word) => folded.includes(word)))
      found.set(sessionId, { sessionId });
  }

  // A word of one or two characters is no trigram, so it is only looked for in what the others find.
  const phrases = words.filter((word) => [...word].length >= 3).map((it) => `"${it.replaceAll('"', '""')}"`);
  const [from, number, matches] =
    phrases.length > 0
      ? ['trigrams CROSS JOIN texts t ON t.number = trigrams.rowid', 'trigrams.rowid', 'trigrams MATCH ?2']
      : ['texts t', 't.number', "?2 = ''"];
  for (let newest = Number.MAX_SAFE_INTEGER; found.size < limit; ) {
    const hits = await index.all<Required<FoundSession> & { number: number }>(
      `SELECT e.session_id AS sessionId, e.id AS itemId, ${number} AS number
       FROM ${from} CROSS JOIN entries e ON e.id = t.id CROSS JOIN sessions s ON s.id = e.session_id
       WHERE ${matches} AND ${number} <= ?3 AND e.active = 1 AND ${isListed}
         AND e.session_id NOT IN (SELECT value FROM json_each(?4))
         AND NOT EXISTS (SELECT 1 FROM json_each(?5) WHERE NOT instr(t.text, value))
       ORDER BY ${number} DESC LIMIT ${stride}`,
      projectId,
      phrases.join(' AND '),
      newest,
      JSON.stringify([...found.keys()]),
      JSON.stringify(words.filter((word) => [...word].length < 3)),
    );
    for (const { sessionId, itemId, number } of hits) {
      if (found.size < limit && !found.has(sessionId)) found.set(sessionId, { sessionId, itemId });
      newest = number;
    }
    if (hits.length < stride) break;
  }
  return [...found.values()];
}
