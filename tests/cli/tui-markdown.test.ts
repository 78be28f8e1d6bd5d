import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { markdown, markdownToCopy } from '../../src/cli/tui/draw/markdown.ts';
import { Reply } from '../../src/cli/tui/draw/reply.ts';
import { printable, rowsOf } from '../../src/cli/tui/draw/text.ts';

const seeded = { seed: 7, numRuns: 150 };
const bare = (lines: string[]) => lines.map((line) => stripVTControlCharacters(line).trimEnd());
const longCode = `\`\`\`js\n${Array.from({ length: 30 }, (_, at) => (at % 4 === 3 ? '' : `\tcall(${at});`)).join('\n')}\n\`\`\``;
const table = '| Name | N |\n|---|--:|\n| 日本語 | 1 |\n| ✅ ok | 200 |';
const block = fc.constantFrom(
  '# Title',
  'Title\n===',
  'Some **bold** words, `code` and [a link](https://example.com/a/rather/long/path) 日本語 😀.',
  '- one\n  - nested\n- [x] two\n\n- three',
  '9. nine\n10. ten\n\n    ```sh\n    ls\n    ```',
  '> quoted\n> - list',
  '---',
  '<div>\nhtml\n</div>',
  '~~~\n```\n\n# not a title\n~~~',
  longCode,
  table,
);
const document = fc.array(block, { minLength: 1, maxLength: 6 }).map((blocks) => blocks.join('\n\n'));

test('a table lines up with wide characters, and a list hangs', () => {
  expect(bare(markdown(`${table}\n\n1. one two three four five\n   - [ ] six`, 20))).toEqual([
    'Name   │   N',
    '───────┼────',
    '日本語 │   1',
    '✅ ok  │ 200',
    '',
    '1. one two three',
    '   four five',
    '   ☐ six',
  ]);
});

test('code keeps its tabs, and no word is broken, in prose or in a table', () => {
  const drawn = (text: string) => bare(markdownToCopy(text, 24).map(printable));
  expect(drawn('```make\nall:\n\tcc\t-o x\n```')).toEqual(['all:', '\tcc\t-o x']);
  const words = ['internationalisation', 'a/path/that/is/longer/than/a/line', 'short'];
  for (const word of words) {
    expect(drawn(`Some words, ${word} and more`).join('\n')).toContain(word);
    expect(drawn(`| A | B |\n|-|-|\n| ${word} | one two three |`).join('\n')).toContain(word);
  }
});

test('however a reply is cut as it streams, it prints as it would whole, within the width', () => {
  const property = fc.property(
    document,
    fc.integer({ min: 1, max: 80 }),
    fc.integer({ min: 20, max: 100 }),
    (text, step, width) => {
      const [streamed, whole] = [new Reply(), new Reply()];
      whole.add(text.replaceAll('\n', '\r\n'));
      const lines = [];
      for (let at = 0; at < text.length; at += step) {
        streamed.add(text.slice(at, at + step));
        lines.push(...streamed.takeFinished(width));
      }
      lines.push(...streamed.open(width));
      expect(bare(lines)).toEqual(bare(whole.open(width)));
      expect(Math.max(...rowsOf(lines, width).map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
    },
  );
  fc.assert(property, seeded);
});

test('a long block of code or a long list is given up before it ends', () => {
  for (const text of [longCode.slice(0, -3), '- item\n'.repeat(30)]) {
    const reply = new Reply();
    reply.add(text);
    expect(reply.takeFinished(80).length).toBeGreaterThan(25);
  }
});

test('control codes stay text in every place, and endless nesting is only text', () => {
  const code = '\x1b]0;x\x07&#27;\u009b\u202e';
  const places = [
    'X',
    '`X`',
    '```js\nX\n```',
    '[X](X)',
    '![X](X)',
    '<b X>',
    '| X |\n|-|\n| X |',
    '[X]: X',
    '# X',
  ];
  for (const place of places) {
    const lines = markdown(place.replaceAll('X', code), 80);
    expect(lines.join('')).toContain('\\u001b]0;x\\u0007');
    expect(bare(lines).join('')).not.toMatch(/[\p{Cc}\u202e]/u);
  }
  for (const depth of [100, 20_000])
    expect(markdown(`${'>'.repeat(depth)} deep`, 80).join('')).toContain('deep');
});
