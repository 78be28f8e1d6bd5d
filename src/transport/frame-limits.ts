import { pastLimit, type TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';

/** Why a frame is past a limit, if it is. It is judged unparsed, so that a refusal costs little. */
export function excessOf(frame: string): TroupeError | undefined {
  const oversize = tooLarge(frame);
  if (oversize) return oversize;
  const { depth, values } = skim(frame);
  if (depth > limits.jsonDepth) return tooDeep();
  return values > limits.jsonValues ? tooMany() : undefined;
}

export function tooLarge(frame: string): TroupeError | undefined {
  const max = limits.frameBytes;
  // A UTF-16 unit takes one to three bytes, so few frames need measuring.
  if (frame.length * 3 <= max) return undefined;
  if (frame.length <= max && new TextEncoder().encode(frame).length <= max) return undefined;
  return frameTooLarge();
}

export function frameTooLarge(): TroupeError {
  const max = limits.frameBytes;
  return pastLimit(
    'too_large',
    'frameBytes',
    `The message is larger than ${max / 2 ** 20} MiB (frameBytes). Send or ask for less at once.`,
  );
}

export function tooDeep(): TroupeError {
  return pastLimit(
    'too_large',
    'jsonDepth',
    `The message nests deeper than ${limits.jsonDepth} levels (jsonDepth). Flatten it.`,
  );
}

function tooMany(): TroupeError {
  return pastLimit(
    'too_large',
    'jsonValues',
    `The message has more than ${limits.jsonValues} values (jsonValues). Send less at once.`,
  );
}

/** Whom to tell about a frame that can't be parsed, as far as its outermost keys say. */
export function envelopeOf(frame: string): { id: string | number | null; isReply: boolean } {
  const idValue = /\s*:\s*(?:(-?\d{1,15})\s*[,}]|"([^"\\]{0,256})")/y;
  let id: string | number | null = null;
  let isReply = false;
  skim(frame, (start, end) => {
    if (frame.startsWith('"result"', start) || frame.startsWith('"error"', start)) isReply = true;
    if (!frame.startsWith('"id"', start)) return;
    idValue.lastIndex = end + 1;
    const match = idValue.exec(frame);
    if (match) id = match[2] ?? Number(match[1]);
  });
  return { id, isReply };
}

/** Measures a JSON text, and shows where the strings of its outermost level are. An empty list or object counts twice. */
function skim(
  text: string,
  onOuterString?: (start: number, end: number) => void,
): { depth: number; values: number } {
  let depth = 0;
  let deepest = 0;
  let values = 1;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      const end = closingQuote(text, at);
      if (depth === 1) onOuterString?.(at, end);
      at = end;
    } else if (char === '{' || char === '[') {
      deepest = Math.max(deepest, ++depth);
      values++;
    } else if (char === '}' || char === ']') depth--;
    else if (char === ',') values++;
  }
  return { depth: deepest, values };
}

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let backslashes = 0;
    while (text[at - 1 - backslashes] === '\\') backslashes++;
    if (backslashes % 2 === 0) return at;
  }
  return text.length;
}
