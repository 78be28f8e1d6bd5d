import type { Entry } from '../../contract/entry.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { TextPage } from '../../contract/item.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { head, splitsPair } from '../../contract/text.ts';
import type { HostCore } from '../core.ts';

type Wanted = Pick<ValidParams<'sessions.readItem'>, 'part' | 'offset'>;

/** A page of an entry, or of an item that is still streaming. */
export async function readText(
  host: HostCore,
  sessionId: string,
  id: string,
  wanted: Wanted,
): Promise<TextPage> {
  const { part = 'text', offset = 0 } = wanted;
  const { read } = host.services.store;
  let entry = await read.getFor(sessionId, 'entries', id);
  if (!entry) {
    const draft = await host.sessions.use(sessionId, ({ run }) => run?.draftText(id));
    if (draft !== undefined) return pageOf(part === 'text' ? draft.toWellFormed() : '', offset, 'streaming');
    // It may have become an entry meanwhile.
    entry = await read.getFor(sessionId, 'entries', id);
  }
  if (!entry) throw notFound('item', id);
  const kept = part === 'output' ? await (await read.slow()).getFor(sessionId, 'outputs', id) : undefined;
  return pageOf(
    kept?.text ?? partOf(entry, part),
    offset,
    entry.type === 'tool' ? entry.tool.status : 'final',
  );
}

function partOf(entry: Entry, part: Wanted['part']): string {
  if (part === 'text' || part === 'output') return entry.text;
  if (entry.type === 'user' && part === 'input') return entry.expansion ?? '';
  if (entry.type !== 'tool') return '';
  return part === 'diff' ? (entry.tool.diff ?? '') : JSON.stringify(entry.tool.input ?? null);
}

function pageOf(whole: string, asked: number, stage: string): TextPage {
  const totalLength = whole.length;
  if (asked > totalLength) {
    throw new TroupeError(
      'invalid_params',
      `The offset ${asked} is past the end of the text (${totalLength}).`,
    );
  }
  const offset = splitsPair(whole, asked) ? asked - 1 : asked;
  const text = head(whole.slice(offset), limits.textPageLength);
  const end = offset + text.length;
  return {
    text,
    offset,
    totalLength,
    revision: `${stage}:${totalLength}`,
    nextOffset: end < totalLength ? end : undefined,
  };
}
