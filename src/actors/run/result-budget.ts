// The results of one reply share a budget, so that however many and large they are, the next request fits.
// The cut is made in requests alone, and is the same in each, so the history keeps all and the cache matches.
import type { Entry, ToolEntry } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import { counted, head, tail } from '../../contract/text.ts';
import { estimateResult, imageTokens } from '../../providers/estimate.ts';
import { targetOf } from '../../tools/files/target.ts';
import { inBoth } from '../../tools/files/unread.ts';
import type { LineRange } from '../../tools/tool.ts';
import { tempDirOf } from '../sandbox/surroundings.ts';
import type { SessionParts } from '../session-parts.ts';
import { requestOf } from './cut.ts';

/** A result as it is shown. `lines` are those that a `read` lost. */
interface Cut {
  entry: ToolEntry;
  tokens: number;
  images: number;
  lines?: LineRange;
}

/** The words that say what was cut. A result of no more than this is never cut. */
const noteTokens = 40;
const cuts = new WeakMap<Entry, Cut>();
const shownCuts = new WeakMap<Entry, Cut>();

/** `room` is what the window has for messages. */
export function budgetFor(room: number): number {
  return Math.floor(Math.max(limits.leastResultTokens, room * limits.resultsShare));
}

export function withinBudget(entries: readonly Entry[], budget: number): Entry[] {
  const shown = new Map<Entry, Entry>();
  for (const results of byReply(entries)) {
    const share = shareOf(results.map(estimateResult), budget);
    let imagesLeft = Math.max(1, Math.floor(budget / imageTokens));
    for (const entry of results) {
      const { length } = entry.attachments ?? [];
      const images = Math.min(length, imagesLeft);
      imagesLeft -= images;
      if (estimateResult(entry) > share || images < length) shown.set(entry, cutOf(entry, share, images));
    }
  }
  return shown.size === 0 ? [...entries] : entries.map((entry) => shown.get(entry) ?? entry);
}

/** Whether only `read_history` has the rest of this shown entry. A file's lines can be read again. */
export function isCutForGood(entry: Entry): boolean {
  const cut = shownCuts.get(entry);
  return cut !== undefined && !cut.lines;
}

/** `read` has noted its whole page as seen. `write` must know of the lines that the last reply's reads lost. */
export async function noteUnread(session: SessionParts, shown: readonly Entry[]): Promise<void> {
  const { id, journal, project, services } = session;
  const last = requestOf(shown.findLast(requestOf));
  for (const entry of shown) {
    const cut = shownCuts.get(entry);
    if (!cut?.lines || requestOf(entry) !== last) continue;
    const place = { workDir: project.workDir, homeDir: services.homeDir, tempDir: () => tempDirOf(session) };
    const path = await targetOf(String(Object(cut.entry.tool.input).path), place).catch(() => '');
    await journal.stored();
    const seen = await services.store.read.getFor(id, 'seen_files', path);
    if (!seen) continue;
    const [first, end] = cut.lines;
    const outside = (range: LineRange): LineRange[] => inBoth(seen.unread ?? [], [range]);
    const unread = [...outside([1, first - 1]), cut.lines, ...outside([end + 1, Infinity])];
    journal.put('seen_files', { ...seen, unread });
  }
}

/** A person's own calls between two replies also reach the model at once. */
function byReply(entries: readonly Entry[]): ToolEntry[][] {
  const groups: ToolEntry[][] = [];
  for (const [index, entry] of entries.entries()) {
    if (index === 0 || requestOf(entry) !== requestOf(entries[index - 1])) groups.push([]);
    if (entry.type === 'tool') groups.at(-1)?.push(entry);
  }
  return groups;
}

/** The most that one may have. Small results stay whole, and leave what they don't need to the large ones. */
function shareOf(sizes: number[], budget: number): number {
  let left = budget;
  for (const [index, size] of sizes.sort((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return Math.max(share, noteTokens);
    left -= size;
  }
  return budget;
}

function cutOf(entry: ToolEntry, tokens: number, images: number): ToolEntry {
  const known = cuts.get(entry);
  if (known?.tokens === tokens && known.images === images) return known.entry;
  const length = Math.floor((entry.text.length * (tokens - noteTokens)) / estimateResult(entry));
  const { text, lines } =
    estimateResult(entry) <= tokens ? { text: entry.text, lines: undefined } : shortened(entry, length);
  const lost = (entry.attachments?.length ?? 0) - images;
  const note = `\n[No room for ${counted(lost, 'image')}: see read_history, entry ${entry.depth}.]`;
  const attachments = entry.attachments?.slice(0, images);
  const cut = {
    entry: { ...entry, text: lost > 0 ? text + note : text, attachments },
    tokens,
    images,
    lines,
  };
  cuts.set(entry, cut);
  shownCuts.set(cut.entry, cut);
  return cut.entry;
}

function shortened({ text, tool, depth }: ToolEntry, length: number): { text: string; lines?: LineRange } {
  if (tool.name === 'read') {
    const end = text.lastIndexOf('\n', length);
    const numbers = [...text.slice(end + 1).matchAll(/^(\d+)\t/gm)].map(([, number]) => Number(number));
    const [first, last] = [numbers[0], numbers.at(-1)];
    if (end > 0 && first && last) {
      const note = `[No room for more at once. Go on with offset ${first}.]`;
      return { text: `${text.slice(0, end)}\n${note}`, lines: [first, last] };
    }
  }
  const [start, end] = [head(text, Math.floor(length / 2)), tail(text, Math.floor(length / 2))];
  const lost = counted(text.length - start.length - end.length, 'character');
  return {
    text: `${start}\n[No room for ${lost}: see read_history, entry ${depth}, offset ${start.length}.]\n${end}`,
  };
}
