import { TroupeError } from '../../contract/errors.ts';
import type { Result } from '../../contract/methods/table.ts';
import { fold, searchedText } from '../../store/search-text.ts';
import { snippetOf } from '../../store/snippet.ts';
import { handle, storedProject } from './handler.ts';
import { defaultPageSize } from './paging.ts';

export const findingHandlers = handle({
  async 'sessions.find'({ query, projectId, limit = defaultPageSize }, { host }) {
    if (projectId) await storedProject(host, projectId);
    const { read, search } = host.services.store;
    const words = query.match(/\S+/g);
    if (!words) throw new TroupeError('invalid_params', 'Give a word to search for.');
    const all = await search.findSessions({ words, projectId, limit: limit + 1 });
    const found: Result<'sessions.find'>['found'] = [];
    for (const { sessionId, itemId } of all.slice(0, limit)) {
      // One at a time, since an entry may be megabytes long. Its Session may have been deleted meanwhile.
      const session = (await read.get('sessions', sessionId))?.session;
      const entry = itemId && (await read.getFor(sessionId, 'entries', itemId));
      if (!session) continue;
      if (!entry) found.push({ session });
      else
        found.push({ session, hit: { itemId, at: entry.at, snippet: around(searchedText(entry), words) } });
    }
    return { found, hasMore: all.length > limit };
  },
});

/** Around the words where they stand together, and else around the longest. */
function around(text: string, words: string[]): string {
  const phrase = words.join(' ');
  const longest = words.reduce((a, b) => (b.length > a.length ? b : a));
  return snippetOf(text, fold(text).includes(fold(phrase)) ? phrase : longest);
}
