import { head, splitsPair, tail } from '../contract/text.ts';
import { fold } from './search-text.ts';

const margin = 60;
/** Accents, and the vowel and final of a Hangul syllable, fold together with what they follow. */
const restOfCharacter = /[\p{M}\u1160-\u11ff]{0,30}/uy;

/** One line of `text`, as it was written, around the first place where a search finds `query`. */
export function snippetOf(text: string, query: string): string {
  const sought = fold(query);
  const at = Math.max(0, fold(text).indexOf(sought));
  const start = unfolded(text, 0, at);
  const end = unfolded(text, start, sought.length);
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

/** Folding changes lengths. This is the offset in `text` that lies `length` folded units after `from`. */
function unfolded(text: string, from: number, length: number): number {
  let [offset, left] = [from, length];
  // A character folds to at most three, so a stride of a third of what is left never goes too far.
  while (left > 0 && offset < text.length) {
    const stride = Math.min(text.length, offset + Math.ceil(left / 3));
    restOfCharacter.lastIndex = splitsPair(text, stride) ? stride + 1 : stride;
    restOfCharacter.test(text);
    const next = restOfCharacter.lastIndex;
    left -= fold(text.slice(offset, next)).length;
    offset = next;
  }
  return offset;
}
