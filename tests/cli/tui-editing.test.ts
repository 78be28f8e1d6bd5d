import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test, vi } from 'vitest';
import { graphemes } from '../../src/cli/tui/editor/draft.ts';
import { Editor } from '../../src/cli/tui/editor/editor.ts';
import { decodeKeys } from '../../src/cli/tui/keys.ts';
import { Picker } from '../../src/cli/tui/picker.ts';

const seeded = { seed: 7, numRuns: 200 };
const [left, up, down] = ['\x1b[D', '\x1b[A', '\x1b[B'];

function typed(...chunks: string[]) {
  const editor = new Editor();
  const feed = decodeKeys((key) => editor.press(key));
  for (const chunk of chunks) feed(chunk);
  return Object.assign(editor, { feed });
}

test.each([
  ['a👨‍👩‍👧e\u0301\x7f\x7f', 'a'],
  [`🇸🇪日${left}${left}x`, 'x🇸🇪日'],
  ['one two/three\x17', 'one '],
  ['one two/three\x1b\x7f', 'one two/'],
  ['één twee\x1bb\x0b\x01\x19', 'tweeéén '],
  ['one two\x01\x1bd\x1b[3~', 'two'],
  ['a\nb\x1b\rc\x1b[13;2ud\x1b[27;2;13~e', 'a\nb\nc\nd\ne'],
  ['one\ntwo\x15', 'one\n'],
  [`日本語\nabcd${up}x`, '日本x語\nabcd'],
  ['b\x1b[97;5ua', 'ab'],
])('the keys %j give %j', (keys, text) => expect(typed(keys).text).toBe(text));

test('a paste is one key with plain line ends, wherever its bytes are cut', () => {
  const sent = 'a\x1b[200~one\r\ntwo\r\x1b[Athree\n\x1b[201~\x1b[13;2u\r';
  for (let cut = 0; cut <= sent.length; cut++) {
    const keys = [];
    const feed = decodeKeys((key) => keys.push(key.text ?? key.name));
    feed(sent.slice(0, cut));
    feed(sent.slice(cut));
    expect(keys).toEqual(['a', 'one\ntwo\n\x1b[Athree\n', 'shift+return', 'return']);
  }
});

test('a long paste is one mark, which is sent whole and erased whole', () => {
  const long = 'line $& \n'.repeat(100_000);
  const editor = typed(`see \x1b[200~${long}\x1b[201~`);
  expect(editor.draft.text).toBe('see [Paste 1: 100,001 lines]');
  expect(editor.text === `see ${long}`).toBe(true);
  editor.feed('\x7f');
  expect(editor.text).toBe('see ');
});

test('looking through the history keeps the draft', () => {
  const editor = typed('draft');
  editor.addOlder(['first', 'second', 'first']);
  editor.feed(up.repeat(3));
  expect(editor.text).toBe('second');
  editor.feed(down);
  expect(editor.take()).toBe('first');
  expect(editor.text).toBe('draft');
});

test('after any keys the cursor is between graphemes, and the rows fit and hold all the text', () => {
  const key = fc.constantFrom(
    ...'a \n日😀\u0301\u200d\x7f\x01\x05\x0b\x15\x17\x19',
    '🇸',
    left,
    up,
    down,
    '\x1bb',
    '\x1bf',
  );
  const property = fc.property(
    fc.array(key, { maxLength: 60, size: 'max' }),
    fc.integer({ min: 6, max: 20 }),
    (keys, width) => {
      const editor = typed(...keys);
      const { text, cursor } = editor.draft;
      expect([...[...graphemes.segment(text)].map(({ index }) => index), text.length]).toContain(cursor);
      const { rows, x, y } = editor.layout(width);
      expect(rows.join('')).toBe(text.replaceAll('\n', ''));
      expect(Math.max(x, ...rows.map((row) => stringWidth(row)))).toBeLessThan(width);
      expect(rows[y]).toBeDefined();
    },
  );
  fc.assert(property, seeded);
});

test('no typing, however slow, answers a prompt that came unasked', ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const picker = new Picker({ title: '', choices: [{ value: true, label: 'yes' }], isUnasked: true });
  expect(picker.press({ name: 'down' })).toBe(false);
  for (const key of [
    { name: 'return' },
    { name: 'text', text: 'y' },
    { name: 'up' },
    { name: 'down' },
    { name: 'return' },
  ]) {
    vi.advanceTimersByTime(5000);
    expect(picker.press(key, true)).toBe(false);
  }
  vi.advanceTimersByTime(5000);
  expect([picker.press({ name: 'tab' }, true), picker.press({ name: 'return' }, true)]).toEqual([true, true]);
});
