import fc from 'fast-check';
import { expect, test } from 'vitest';
import { head, headAndTail, oneLine, redact, tail } from '../../src/contract/text.ts';

const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '😀', '語'), maxLength: 300, size: 'max' });

test.each([head, tail, headAndTail, oneLine])(
  '$name keeps within its length, and to whole characters',
  (cut) => {
    const property = fc.property(text, fc.integer({ min: 40, max: 200 }), (whole, length) => {
      const part = cut(whole, length);
      return part.length <= length && part.isWellFormed();
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  },
);

test('what is cut from the middle is counted exactly', () => {
  const property = fc.property(text, (whole) => {
    const [start, count = 0, end = ''] = headAndTail(whole, 60).split(/\n\[… (\d+) characters cut …\]\n/);
    return (
      whole.startsWith(start) &&
      whole.endsWith(end) &&
      start.length + Number(count) + end.length === whole.length
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a title is one line, and says so where it was cut', () => {
  expect(oneLine('  one\r\n\ttwo ', 20)).toBe('one two');
  expect(oneLine('abcdef', 4)).toBe('abc…');
});

test('every occurrence of a secret is struck out, taken literally', () => {
  expect(redact('a.c abc a.c $&', ['a.c', '$&'])).toBe('[redacted] abc [redacted] [redacted]');
});
