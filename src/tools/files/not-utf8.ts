// Files in an encoding that we do not know, and do not guess. ASCII is all that can safely be put into one.
import { narrowed, type Replacement } from './matches.ts';

/** As git does, a file is taken for binary if it has a NUL this early. */
export const sniffBytes = 8000;

const convert = 'convert it with iconv in bash, if the user agrees and you know its encoding';

export const notUtf8Note =
  '[This file is not UTF-8. Each \uFFFD stands for bytes that cannot be shown. edit keeps them, and write refuses the file.]';

export function isBinary(bytes: Buffer): boolean {
  return bytes.subarray(0, sniffBytes).includes(0);
}

export function binaryRefusal(name: string): Error {
  return new Error(
    `${name} is binary, or text that is not UTF-8, such as UTF-16, so it was not changed. Use bash. To replace it outright, delete it first.`,
  );
}

export function rewriteRefusal(name: string): Error {
  return new Error(
    `${name} is not UTF-8, and a rewrite would lose the letters that read shows as \uFFFD. Nothing was written. Edit only the part that changes, which keeps them, or ${convert}. To replace it outright, delete it first.`,
  );
}

/** Makes replacements that were found in `text`, which is `bytes` as `read` shows them, in the bytes themselves. */
export function replaceInBytes(name: string, bytes: Buffer, text: string, all: Replacement[]): Buffer {
  const offsetOf = byteOffsets(bytes, text);
  const pieces: Buffer[] = [];
  let from = 0;
  for (const each of all) {
    const { start, end, text: added } = narrowed(text, each);
    if (/[^\0-\x7f]/.test(added)) {
      throw new Error(
        `${name} is not UTF-8, so only ASCII can be put into it. Nothing was written. Change the text on each side of a \uFFFD in an edit of its own, or ${convert}.`,
      );
    }
    const [first, last] = [offsetOf(start), offsetOf(end)];
    if (maySplitLetter(bytes, first) || maySplitLetter(bytes, last)) {
      throw new Error(
        `${name} is not UTF-8, and this change starts or ends straight after a \uFFFD, which may be half of a letter. Nothing was written. Use bash, or ${convert}.`,
      );
    }
    pieces.push(bytes.subarray(from, first), Buffer.from(added));
    from = last;
  }
  return Buffer.concat([...pieces, bytes.subarray(from)]);
}

/** In Shift JIS, GBK and their like, a letter's later bytes can be digits, or anything from `@` up. */
function maySplitLetter(bytes: Buffer, offset: number): boolean {
  const [previous = 0, next = 0] = [bytes[offset - 1], bytes[offset]];
  return previous >= 0x80 && (next >= 0x40 || (next >= 0x30 && next <= 0x39));
}

/**
 * Turns indexes in the text, given in rising order, into offsets. Decoding keeps each ASCII byte, so the runs
 * between them pair up. An index inside such a run gives an offset inside it.
 */
function byteOffsets(bytes: Buffer, text: string): (index: number) => number {
  let [at, offset] = [0, 0];
  return (index) => {
    for (; at < index; at++) {
      const endsRun = text.charCodeAt(at) >= 0x80 && !(text.charCodeAt(at + 1) >= 0x80);
      offset++;
      while (endsRun && (bytes[offset] ?? 0) >= 0x80) offset++;
    }
    return offset;
  };
}
