import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Store } from '../../src/store/store.ts';
import { openHost } from './host.ts';

/** Answers each Input with "re: " and its start, for 15 tokens. */
export const echo = ({ messages }) => ({
  text: `re: ${messages.at(-1).text.slice(0, 20)}`,
  usage: { input: 10, output: 5 },
});

/** A test Host, with short ways to read and move its first Session's history. */
export async function openHistory(options = {}) {
  const host = await openHost({ script: echo, ...options });
  const { sessionId, client } = host;
  const { sessions } = client;

  async function items(id = sessionId, limit = 200) {
    let [all, cursor] = [[], undefined];
    do {
      const page = await sessions.readHistory(id, { cursor, limit });
      all = [...page.items, ...all];
      cursor = page.nextCursor;
    } while (cursor);
    return all;
  }
  const boundary = async (text, id = sessionId) =>
    (await items(id)).find((item) => item.text === text).historyBoundary;
  const head = async (id = sessionId) => (await sessions.readLineage(id)).head;
  const profileDir = join(host.homeDir, 'profiles/default');

  return {
    ...host,
    sessions,
    profileDir,
    items,
    boundary,
    head,
    texts: async (id = sessionId) => (await items(id)).map(({ text }) => text),
    note: (content, id = sessionId) => sessions.appendNotice(id, { content }),
    /** Adds notices in one commit while no Host runs, where thousands of calls would be slow. */
    async seed(texts, id = sessionId) {
      await host.crash();
      const store = await Store.open(join(profileDir, 'troupe.db'));
      const row = await store.read.get('sessions', id);
      for (const text of texts) {
        const place = { id: randomUUID(), parentId: row.head?.id ?? null, depth: (row.head?.depth ?? 0) + 1 };
        store.batch.putFor(id, 'entries', { type: 'notice', text, at: 0, ...place });
        row.head = { id: place.id, depth: place.depth };
      }
      store.batch.put('sessions', row);
      await store.close();
      await host.restart();
      await sessions.read(id);
    },
    /** The texts of the last request to the scripted model. */
    sent: () => host.model.requests.at(-1).messages.map(textOf),
    rewind: async (text, more = {}, id = sessionId) =>
      sessions.rewindSession(id, {
        historyBoundary: await boundary(text, id),
        expectedHead: await head(id),
        ...more,
      }),
    /** Through the last entry, unless another is named. */
    fork: async (text?, more = {}) =>
      sessions.forkSession(sessionId, {
        historyBoundary: text ? await boundary(text) : (await items()).at(-1).historyBoundary,
        ...more,
      }),
    /** The profile's files that hold any of these. Closing the lock's file would release it, so it is left alone. */
    filesHolding: (...texts) =>
      readdirSync(profileDir, { recursive: true, withFileTypes: true })
        .filter((file) => file.isFile() && !/^host\.lock|-shm$/.test(file.name))
        .filter((file) => texts.some((text) => readFileSync(join(file.parentPath, file.name)).includes(text)))
        .map(({ name }) => name),
  };
}

function textOf(message) {
  return message.text ?? message.parts.map((part) => part.text ?? `${part.name}()`).join(' ');
}
