import PQueue from 'p-queue';
import type { Entry } from '../contract/entry.ts';
import { limits } from '../contract/limits.ts';
import type { Store } from './store.ts';

export interface Found {
  sessionId: string;
  title: string;
  itemId: string;
  type: Entry['type'];
  at: number;
  text: string;
}

// SQLite's text functions stop at a NUL, so each becomes a space.
const entryJson = String.raw`replace(data, '\u0000', '\u0020')`;
const textToIndex = `concat_ws(char(10),
  (SELECT group_concat(atom, char(10)) FROM json_tree(${entryJson}, '$.tool.input') WHERE type = 'text'),
  ${entryJson} ->> 'text')`;

/**
 * Full-text search. Triggers note which entries were written or deleted, and the index follows
 * later, in small commits, so that no turn pays for it and no stream waits for it.
 */
export class Search {
  readonly #work = new PQueue({ concurrency: 1 });

  constructor(private readonly store: Store) {}

  /** Brings the index up to what is stored now. */
  catchUp(): Promise<void> {
    return this.#work.add(async () => {
      const read = await this.store.read.slow();
      const [newest] = await read.select<{ number: number | null }>(
        'SELECT max(number) AS number FROM unindexed',
      );
      for (let done = 0; done < (newest?.number ?? 0); ) done = await this.#indexSome();
    });
  }

  /** Entries of active branches that hold `query`, in any letter case, the newest first. */
  async find(
    query: string,
    within: { sessionId?: string; projectId?: string },
    limit: number,
  ): Promise<Found[]> {
    await this.catchUp();
    const read = await this.store.read.slow();
    const { sessionId = null, projectId = null } = within;
    const plain = query.replaceAll('\0', ' ');
    // The index is of trigrams, so anything shorter takes a scan.
    const isShort = [...plain].length < 3;
    const bound = (order: string): string =>
      `(SELECT number FROM entries WHERE session_id = ?2 AND active = 1 ORDER BY depth ${order} LIMIT 1)`;
    return read.select(
      `SELECT e.session_id AS sessionId, s.data ->> '$.session.title' AS title, e.id AS itemId, e.type,
         e.data ->> 'at' AS at, ${isShort ? 't.c0' : 't.text'} AS text
       FROM ${isShort ? 'entry_text_content' : 'entry_text'} t
       CROSS JOIN entries e ON e.number = t.rowid CROSS JOIN sessions s ON s.id = e.session_id
       WHERE ${isShort ? 't.c0 GLOB ?1' : 't.text MATCH ?1'} AND e.active = 1 AND (?3 IS NULL OR s.project_id = ?3)
         ${sessionId ? `AND t.rowid BETWEEN ${bound('ASC')} AND ${bound('DESC')} AND e.session_id = ?2` : ''}
       ORDER BY t.rowid DESC LIMIT ?4`,
      isShort ? globFor(plain) : `"${plain.replaceAll('"', '""')}"`,
      sessionId,
      projectId,
      limit,
    );
  }

  /** Gives the number of the last entry that it dealt with. */
  async #indexSome(): Promise<number> {
    const read = await this.store.read.slow();
    const [chunk] = await read.select<{ last: number | null }>(
      `SELECT max(number) AS last FROM (
         SELECT number, sum(size) OVER (ORDER BY number) - size AS before FROM (
           SELECT u.number, coalesce(octet_length(e.data), 0) + coalesce(octet_length(t.c0), 0) AS size
           FROM unindexed u LEFT JOIN entries e USING (number) LEFT JOIN entry_text_content t ON t.id = u.number
           ORDER BY u.number LIMIT 1000))
       WHERE before < ?`,
      limits.indexChunkBytes,
    );
    if (!chunk?.last) return Number.POSITIVE_INFINITY;
    const chosen = 'SELECT number FROM unindexed WHERE number <= ?';
    await this.store.batch
      .execute(`DELETE FROM entry_text WHERE rowid IN (${chosen})`, chunk.last)
      .execute(
        `INSERT INTO entry_text (rowid, text) SELECT number, ${textToIndex} FROM entries WHERE number IN (${chosen})`,
        chunk.last,
      )
      .execute('DELETE FROM unindexed WHERE number <= ?', chunk.last).done;
    return chunk.last;
  }
}

/** Unlike LIKE, this ignores letter case in every script. In brackets, GLOB's own signs are plain. */
function globFor(text: string): string {
  const classes = [...text].map((char) => {
    const cases = new Set(
      [char, char.toLowerCase(), char.toUpperCase()].filter((it) => [...it].length === 1),
    );
    return cases.size > 1 || '*?['.includes(char) ? `[${[...cases].join('')}]` : char;
  });
  return `*${classes.join('')}*`;
}
