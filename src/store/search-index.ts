import { rm } from 'node:fs/promises';
import { type Entry, isUnfinished } from '../contract/entry.ts';
import { limits } from '../contract/limits.ts';
import { shrink } from './room.ts';
import { fold, searchedText } from './search-text.ts';
import { type Source, SqliteConnection } from './sqlite.ts';

/** An index of any other format is made anew. */
const format = 2;

// A fork's entries keep their ids, so one text serves them all. Its number is that of the first of them.
const schema = `BEGIN;
  CREATE TABLE texts (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, final INTEGER NOT NULL, text TEXT NOT NULL
  ) STRICT;
  CREATE INDEX texts_to_revisit ON texts (final) WHERE final = 0;

  CREATE VIRTUAL TABLE trigrams USING fts5 (
    text, content = texts, content_rowid = number, tokenize = 'trigram case_sensitive 1', columnsize = 0
  );
  INSERT INTO trigrams (trigrams, rank) VALUES ('secure-delete', 1);
  CREATE VIRTUAL TABLE occurrences USING fts5vocab (trigrams, instance);

  CREATE TRIGGER text_added AFTER INSERT ON texts
    BEGIN INSERT INTO trigrams (rowid, text) VALUES (new.number, new.text); END;
  CREATE TRIGGER text_deleted AFTER DELETE ON texts
    BEGIN INSERT INTO trigrams (trigrams, rowid, text) VALUES ('delete', old.number, old.text); END;
  CREATE TRIGGER text_changed AFTER UPDATE ON texts BEGIN
    INSERT INTO trigrams (trigrams, rowid, text) VALUES ('delete', old.number, old.text);
    INSERT INTO trigrams (rowid, text) VALUES (new.number, new.text);
  END;
  PRAGMA user_version = ${format};
  COMMIT`;

/** The most room that a text takes as it goes in: with its trigrams, in the log and in the file. */
const roomPerByte = 12;

/** Erasing a text in place costs about as much as rewriting the index of this many others. */
const erasingCost = 200;

/**
 * The search index: a database of its own, made from the store, which it has attached and only reads.
 * So no commit of a Session does any of its work, or waits for it. One caller at a time.
 */
export class SearchIndex {
  private constructor(
    readonly connection: SqliteConnection,
    /** It has dealt with every entry up to this number. */
    private seen: number,
    /** Folded words, where it is for one search alone. */
    private readonly only?: string[],
  ) {}

  static async open(path: string, storePath: string): Promise<SearchIndex> {
    const connection = await SqliteConnection.open(path, 'write');
    try {
      await connection.script(
        'PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY',
      );
      const [stored] = await connection.all<{ user_version: number }>('PRAGMA user_version');
      if (stored?.user_version === 0) await connection.script(schema);
      else if (stored?.user_version !== format) throw new Error('The search index is of another format.');
      await connection.all('ATTACH ? AS store', storePath);
      const [newest] = await connection.all<{ number: number; isStored: number }>(
        `SELECT number, EXISTS (SELECT 1 FROM entries e WHERE e.id = texts.id) AS isStored
         FROM texts ORDER BY number DESC LIMIT 1`,
      );
      if (newest?.isStored === 0) throw new Error('The search index is of another store, or a later one.');
      return new SearchIndex(connection, newest?.number ?? 0);
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  /** An index in memory, for a disk with no room for one. It holds only these words, of the entries that have them all. */
  static async ofWords(words: string[], { name, first = '' }: Source): Promise<SearchIndex> {
    const connection = await SqliteConnection.open(':memory:', 'write');
    try {
      await connection.script(`${schema}; PRAGMA temp_store = MEMORY; ${first}`);
      await connection.all('ATTACH ? AS store', name);
      return new SearchIndex(connection, 0, words.map(fold));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  static async discard(path: string): Promise<void> {
    for (const suffix of ['-wal', '-shm', '']) await rm(path + suffix, { force: true });
  }

  /** Takes in all that is stored by now, a step at a time. `beforeStep` is told the room that one may take. */
  async catchUp(beforeStep: (room: number) => void): Promise<void> {
    const [newest] = await this.connection.all<{ number: number | null }>(
      'SELECT max(number) AS number FROM entries',
    );
    while (this.seen < (newest?.number ?? 0)) {
      const { last, bytes } = await this.#nextStep(newest?.number ?? 0);
      beforeStep(bytes * roomPerByte);
      await this.#add(
        `SELECT number, e.data FROM entries e CROSS JOIN sessions s ON s.id = e.session_id
         WHERE number > ? AND number <= ? AND s.archived IS NOT NULL
           AND NOT EXISTS (SELECT 1 FROM texts WHERE texts.id = e.id)`,
        this.seen,
        last,
      );
      this.seen = last;
    }
    // The tool calls that have ended since they were taken in.
    await this.#add(
      `SELECT t.number, e.data FROM texts t CROSS JOIN entries e ON e.id = t.id
       WHERE t.final = 0 AND e.data ->> '$.tool.status' NOT IN ('prepared', 'executing')`,
    );
  }

  /** Erases, from its files too, the texts of a hidden Session that no other Session has. */
  async forget(sessionId: string): Promise<void> {
    const { connection } = this;
    await connection.script(
      'DROP TABLE IF EXISTS temp.gone; CREATE TEMP TABLE gone (number INTEGER PRIMARY KEY)',
    );
    await connection.all(
      `INSERT INTO gone SELECT t.number FROM entries e CROSS JOIN texts t ON t.id = e.id
       WHERE e.session_id = ? AND NOT EXISTS (
         SELECT 1 FROM entries other CROSS JOIN sessions s ON s.id = other.session_id
         WHERE other.id = e.id AND s.archived IS NOT NULL)`,
      sessionId,
    );
    const [share] = await connection.all<{ isLarge: number }>(
      `SELECT (SELECT count(*) FROM gone) * ${erasingCost} > (SELECT count(*) FROM texts) AS isLarge`,
    );
    const remove = 'DELETE FROM texts WHERE number IN gone';
    const rewrite = `
      INSERT INTO trigrams (trigrams, rank) VALUES ('secure-delete', 0);
      ${remove};
      INSERT INTO trigrams (trigrams) VALUES ('optimize');
      INSERT INTO trigrams (trigrams, rank) VALUES ('secure-delete', 1)`;
    await connection.script(`BEGIN; ${share?.isLarge ? rewrite : remove}; COMMIT; DROP TABLE gone`);
    await shrink(connection);
  }

  async #nextStep(newest: number): Promise<{ last: number; bytes: number }> {
    const [step] = await this.connection.all<{ last: number | null; bytes: number }>(
      `SELECT max(number) AS last, total(bytes) AS bytes FROM (
         SELECT number, bytes, sum(bytes) OVER (ORDER BY number) - bytes AS before
         FROM (SELECT number, octet_length(data) AS bytes FROM entries WHERE number > ? ORDER BY number LIMIT ?))
       WHERE before < ?`,
      this.seen,
      limits.stepRows,
      limits.stepBytes,
    );
    return { last: step?.last ?? newest, bytes: step?.bytes ?? 0 };
  }

  /** `sql` selects the `number` and `data` of entries. */
  async #add(sql: string, ...params: number[]): Promise<void> {
    const rows = await this.connection.all<{ number: number; data: string }>(sql, ...params);
    if (rows.length === 0) return;
    const texts = rows.flatMap(({ number, data }) => {
      const entry: Entry = JSON.parse(data);
      const whole = fold(searchedText(entry));
      if (this.only?.some((word) => !whole.includes(word))) return [];
      // With two more letters, which no folded query holds, even the last character begins a trigram.
      return [[number, entry.id, Number(!isUnfinished(entry)), `${this.only?.join('\n') ?? whole}zz`]];
    });
    await this.connection.all(
      `INSERT INTO texts SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?) WHERE true
       ON CONFLICT DO UPDATE SET final = excluded.final, text = excluded.text`,
      JSON.stringify(texts),
    );
  }
}
