import {
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser';
import { configError, type TroupeError } from '../../contract/errors.ts';
import { type Json, validate } from './validate.ts';

const syntaxCauses: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'Unexpected text. Keys and strings go in straight double quotes, and comments start with //',
  InvalidNumberFormat: 'This number is malformed',
  UnexpectedEndOfNumber: 'This number is malformed',
  PropertyNameExpected: 'Expected a key in double quotes',
  ValueExpected: 'Expected a value',
  ColonExpected: 'Expected a colon',
  CommaExpected: 'Expected a comma before this',
  CloseBraceExpected: 'Expected a closing }',
  CloseBracketExpected: 'Expected a closing ]',
  EndOfFileExpected: 'Expected the end of the file, which holds one object',
  UnexpectedEndOfComment: 'This comment is never closed',
  UnexpectedEndOfString: 'This string is never closed',
  InvalidEscapeCharacter: 'This string has a bad escape. Write a backslash as \\\\',
  InvalidUnicode: 'This string has a bad escape. Write a backslash as \\\\',
  InvalidCharacter: 'This string holds a tab or another control character',
};

/** What the text of a config file says, with no defaults. Any fault is thrown with its line and column. */
export function parseConfig(
  file: string,
  text: string,
  check: (...args: Parameters<typeof validate>) => unknown = validate,
): Json {
  const faultAt = (offset: number, cause: string): TroupeError => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    const [line, column] = [lines.length, (lines.at(-1) ?? '').length + 1];
    return configError(`${file}:${line}:${column}: ${cause}`, { file, line });
  };

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    throw faultAt(errors[0].offset, syntaxCauses[printParseErrorCode(errors[0].error)] ?? 'This is not JSON');
  }
  if (!root) return {};

  const repeated = findRepeatedKey(root);
  if (repeated) {
    throw faultAt(repeated.offset, `The key ${JSON.stringify(repeated.value)} is given twice. Keep one.`);
  }

  // The parser's objects have no prototype, and the clone's do.
  const value: Json = structuredClone(getNodeValue(root));
  check(value, ({ path, inKey, cause }) => {
    // A missing key has no place of its own, so its object stands for it.
    const node = findNodeAtLocation(root, path) ?? findNodeAtLocation(root, path.slice(0, -1)) ?? root;
    return faultAt(((inKey && node.parent) || node).offset, cause);
  });
  return value;
}

function findRepeatedKey(node: Node): Node | undefined {
  const seen = new Set<string>();
  for (const child of node.children ?? []) {
    const key = child.type === 'property' ? child.children?.[0] : undefined;
    if (key && seen.has(key.value)) return key;
    if (key) seen.add(key.value);
    const inside = findRepeatedKey(child);
    if (inside) return inside;
  }
  return undefined;
}
