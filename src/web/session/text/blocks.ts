import { Lexer, type Token } from 'marked';

export interface Parsed {
  blocks: Token[];
  /** The start of the text that more text can't change, and how many blocks it makes. */
  settledText: string;
  settledCount: number;
}

export const nothingParsed: Parsed = { blocks: [], settledText: '', settledCount: 0 };

/** Parses a text that grows, from where its finished blocks end. Those keep their identity. */
export function parseMore(earlier: Parsed, text: string): Parsed {
  const { blocks, settledText, settledCount } = text.startsWith(earlier.settledText)
    ? earlier
    : nothingParsed;
  const fresh = Lexer.lex(text.slice(settledText.length), { gfm: true, breaks: true });
  const all = [...blocks.slice(0, settledCount), ...fresh];
  // The last block may yet turn out to go on the one before it, as "2" does once it is "2. Item".
  const openFrom = fresh.flatMap(({ type }, index) => (type === 'space' ? [] : [index])).at(-2) ?? 0;
  const finished =
    settledText +
    fresh
      .slice(0, openFrom)
      .map(({ raw }) => raw)
      .join('');
  // The lexer leaves out a few things, such as a repeated link definition.
  if (!text.startsWith(finished)) return { blocks: all, settledText, settledCount };
  return { blocks: all, settledText: finished, settledCount: settledCount + openFrom };
}
