// How a model gets back what masking, a cut or a summary took out of its context. It reaches only the active
// branch of that model's own Session, and there only what the model was once told or said itself.
import { z } from 'zod';
import { type Entry, labelOf, modelText } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import { head, oneLine } from '../../contract/text.ts';
import { unlessAborted } from '../../contract/waits.ts';
import { activeEntry } from '../../store/history.ts';
import { searchedText } from '../../store/search-text.ts';
import { snippetOf } from '../../store/snippet.ts';
import { defineTool } from '../../tools/define.ts';
import type { Tool, ToolResult } from '../../tools/tool.ts';
import type { SessionParts } from '../session-parts.ts';
import { isSpoken } from './cut.ts';

const definition = defineTool({
  name: 'read_history',
  description:
    'Search or reread this whole conversation, with what was left out or summed up. Give `query` to find entries, newest first, or `entry` to read one. Results are as they were then.',
  input: z.object({
    query: z.string().min(1).max(1024).optional().describe('Exact text, in any letter case.'),
    entry: z.int().min(1).optional().describe("An entry's number. The first is 1."),
    count: z
      .int()
      .min(1)
      .max(limits.historyHits)
      .optional()
      .describe('Entries to read from there. Default 1.'),
    offset: z.int().min(0).optional().describe('Characters of the entry, or matches, to skip.'),
  }),
  parallel: true,
  intent: () => ({ kind: 'none' }),
  run: async () => {
    throw new Error('Give either `query`, to search, or `entry` with an optional `count`, to read.');
  },
});

/** `pageLength` gives the most characters for one result. */
export function historyTool(run: { session: SessionParts }, pageLength: () => number): Tool {
  const tool: typeof definition = {
    ...definition,
    async run(input, context) {
      const { query, entry, count, offset = 0 } = input;
      const session = run.session;
      await session.journal.stored();
      if (query && !entry && !count)
        return { text: await unlessAborted(search(session, query, offset), context.signal) };
      if (entry && !query) return reread(session, entry, count ?? 1, offset, pageLength());
      return definition.run(input, context);
    },
  };
  return tool;
}

async function search(
  { id, services: { store } }: SessionParts,
  query: string,
  offset: number,
): Promise<string> {
  const limit = limits.historyMatches;
  const found = await store.search.find({ query, sessionId: id, limit });
  const lines: string[] = [];
  for (const [index, { itemId }] of found.entries()) {
    if (index < offset) continue;
    if (lines.length === limits.historyHits) return [...lines, `[Go on with offset ${index}.]`].join('\n');
    const entry = await store.read.getFor(id, 'entries', itemId);
    // This very call holds the query, and so do earlier searches for it.
    if (!entry || !isSpoken(entry) || (entry.type === 'tool' && entry.tool.name === 'read_history')) continue;
    const at = bodyOf(entry).toLowerCase().indexOf(query.toLowerCase());
    lines.push(
      `${titleOf(entry)}${at > 0 ? ` at offset ${at}` : ''}: ${snippetOf(searchedText(entry), query)}`,
    );
  }
  if (found.length === limit)
    lines.push(`[Only the newest ${limit} matches are listed. Use a longer query.]`);
  return lines.join('\n') || `No ${offset > 0 ? 'further ' : ''}entry holds that exact text.`;
}

async function reread(
  session: SessionParts,
  first: number,
  count: number,
  offset: number,
  length: number,
): Promise<ToolResult> {
  const { read } = session.services.store;
  const last = session.journal.row.head?.depth ?? 0;
  if (first > last) throw new Error(`There is no entry ${first}. The last is ${last}.`);
  const pieces: string[] = [];
  const images: NonNullable<ToolResult['images']> = [];
  for (let depth = first; depth < first + count; depth++) {
    const entry = await activeEntry(read, session.id, depth);
    const body = entry && bodyOf(entry);
    if (!entry || body === undefined || (!body && !isSpoken(entry))) continue;
    const from = depth === first ? offset : 0;
    if (from > body.length) throw new Error(`Entry ${depth} has only ${body.length} characters.`);
    const text = head(body.slice(from), Math.max(2, Math.floor(length / count)));
    const end = from + text.length;
    const more =
      end < body.length ? `\n[Of ${body.length} characters. Go on with entry ${depth}, offset ${end}.]` : '';
    pieces.push(`${titleOf(entry)}\n${text}${more}`);
    for (const { path } of (count === 1 && from === 0 && 'attachments' in entry && entry.attachments) || []) {
      const image = await read.getFor(session.id, 'images', path);
      if (image) images.push({ mediaType: image.mediaType, data: image.data });
    }
  }
  return {
    text: pieces.join('\n\n') || 'Nothing there was part of the conversation. Try a larger `count`.',
    images,
  };
}

function titleOf(entry: Entry): string {
  return `[Entry ${entry.depth}, ${entry.type === 'tool' ? oneLine(labelOf(entry.tool), 100) : entry.type}]`;
}

/** A result comes before its call's input, so that an offset into the result is one into this. */
function bodyOf(entry: Entry): string {
  if (entry.type === 'tool') return `${entry.text}\n[Its input] ${JSON.stringify(entry.tool.input ?? {})}`;
  if (isSpoken(entry)) return modelText(entry);
  return ('toModel' in entry && entry.toModel) || '';
}
