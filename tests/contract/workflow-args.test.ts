import { expect, test } from 'vitest';
import { argsOfLine, argsOfWords } from '../../src/contract/workflow-args.ts';

test.each([
  ['', ''],
  ['say "a=b",  and don\'t stop', 'say "a=b",  and don\'t stop'],
  ['folder=lib depth=', { folder: 'lib', depth: '' }],
  [String.raw`a="two words" b='x=y z' größe=one\ word`, { a: 'two words', b: 'x=y z', größe: 'one word' }],
])('the line %j gives %j', (line, args) => {
  expect(argsOfLine(line)).toEqual(args);
});

test.each([
  ['folder=my lib', '"lib" is not name=value'],
  ["note=don't", 'end inside a quote'],
])('the line %j is refused', (line, cause) => {
  expect(() => argsOfLine(line)).toThrow(cause);
});

test('words that a shell has split are not split again', () => {
  expect(argsOfWords(["note=don't stop"])).toEqual({ note: "don't stop" });
  expect(argsOfWords(['see', 'a=b'])).toBe('see a=b');
});
