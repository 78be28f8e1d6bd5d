import { expect, test } from 'vitest';
import { keymapOf } from '../../src/contract/keybindings.ts';
import { withProject } from '../../src/host/config/layers.ts';
import { parseConfig } from '../../src/host/config/parse.ts';

test('actions and keys are read as people write them', () => {
  const keymap = keymapOf({
    EXTERNAL_EDITOR: ' Option + Control + E',
    steer: ['F2', 'Alt-Return'],
    newLine: [],
  });
  expect(keymap).toMatchObject({ externalEditor: ['ctrl+alt+e'], steer: ['f2', 'alt+enter'], newLine: [] });
});

test.each([
  [{ stear: 'f2' }, 'Did you mean "steer"?'],
  [{ 'ctrl+g': 'steer' }, 'The action comes first'],
  [{ steer: 's' }, '"s" is not a key'],
  [{ steer: 'ctrl+m' }, '"ctrl+m" is not a key'],
  [{ steer: 'cmd+s' }, '"cmd+s" is not a key'],
  [{ steer: 'Ctrl-A' }, 'ctrl+a is also the key of "lineStart"'],
  [{ steer: 'f2', Steer: 'f3' }, '"steer" is the same action'],
  [{ steer: 5 }, 'Give a key such as'],
  [{ send: [] }, 'Sending needs a key'],
])('%j is refused with its place', (keybindings, cause) => {
  const parse = () => parseConfig('config.json', JSON.stringify({ keybindings }));
  expect(parse).toThrow(cause);
  expect(parse).toThrow(/^config.json:1:\d+: keybindings/);
});

test('a Project rebinds no key', () => {
  expect(() => withProject({}, { keybindings: {} }, 'theirs')).toThrow('only be set in your own');
});
