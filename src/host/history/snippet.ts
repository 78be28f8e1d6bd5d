import { head, tail } from '../../contract/text.ts';

const margin = 60;

/** One line around the first place where `text` holds `query`. */
export function snippetOf(text: string, query: string): string {
  const match = new RegExp(query.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'), 'iu').exec(text);
  const [start, end] = match ? [match.index, match.index + match[0].length] : [0, 0];
  const [before, after] = [tail(text.slice(0, start), margin), head(text.slice(end), margin)];
  const snippet = [
    before.length < start ? '…' : '',
    before,
    text.slice(start, end),
    after,
    end + after.length < text.length ? '…' : '',
  ];
  return snippet.join('').replace(/\s+/g, ' ').trim();
}
