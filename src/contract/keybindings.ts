// The terminal UI's keys, and what `keybindings` in the config makes of them.
import { nearName } from './unknown-keys.ts';

/** Each action's keys. The first is the one that hints name. */
const defaults = {
  send: 'enter',
  steer: 'ctrl+s',
  stop: 'escape',
  newLine: 'ctrl+j shift+enter alt+enter ctrl+enter',
  previous: 'up ctrl+p',
  next: 'down ctrl+n',
  searchHistory: 'ctrl+r',
  externalEditor: 'ctrl+g',
  openPaste: 'ctrl+x',
  pasteImage: 'ctrl+v',
  cycleMode: 'shift+tab',
  unfold: 'ctrl+o',
  redraw: 'ctrl+l',
  clear: 'ctrl+c',
  detach: 'ctrl+d',
  suspend: 'ctrl+z',
  left: 'left ctrl+b',
  right: 'right ctrl+f',
  wordLeft: 'alt+b alt+left ctrl+left',
  wordRight: 'alt+f alt+right ctrl+right',
  lineStart: 'home ctrl+a',
  lineEnd: 'end ctrl+e',
  deleteLeft: 'backspace',
  deleteRight: 'delete ctrl+d',
  cutToSpace: 'ctrl+w',
  cutWordLeft: 'alt+backspace',
  cutWordRight: 'alt+d ctrl+delete',
  cutToLineStart: 'ctrl+u',
  cutToLineEnd: 'ctrl+k',
  yank: 'ctrl+y',
};

export type KeyAction = keyof typeof defaults;
export type Keymap = Record<KeyAction, string[]>;
/** As the config has it: an action's key, or its list of keys. */
export type Keybindings = Record<string, string | string[]>;

const actions = Object.keys(defaults) as KeyAction[];
const modifiers = ['ctrl', 'alt', 'shift'];
const otherNames = new Map(
  Object.entries({
    control: 'ctrl',
    meta: 'alt',
    option: 'alt',
    opt: 'alt',
    return: 'enter',
    esc: 'escape',
    del: 'delete',
    pgup: 'pageup',
    pgdn: 'pagedown',
    '↑': 'up',
    '↓': 'down',
    '←': 'left',
    '→': 'right',
  }),
);
/** What terminals send as a key of its own. Ctrl-H, I and M are Backspace, Tab and Enter to them. */
const sendable = [
  /^(ctrl\+)?(alt\+)?(shift\+)?(up|down|left|right|home|end|pageup|pagedown|insert|delete|f[1-9]|f1[0-2])$/,
  /^(ctrl\+(alt\+)?[a-gj-ln-z]|alt\+(shift\+)?[a-z]|alt\+\d|(ctrl|alt)\+space)$/,
  /^(((ctrl|alt|shift)\+)?enter|(shift\+)?tab|(alt\+)?backspace|escape)$/,
];

/** `Ctrl-G`, `control + g` and their like as `ctrl+g`, if it is a key. */
function keyNamed(given: string): string | undefined {
  const words = given
    .trim()
    .toLowerCase()
    .split(/\s*[+-]\s*/)
    .map((word) => otherNames.get(word) ?? word);
  const held = words.slice(0, -1);
  const name = [...modifiers.filter((it) => held.includes(it)), words.at(-1)].join('+');
  const isKnown = held.every((word) => modifiers.includes(word));
  return isKnown && sendable.some((form) => form.test(name)) ? name : undefined;
}

/** The keys in force. What is wrong goes to `refuse`, with the action as it was written. */
export function keymapOf(
  given: Keybindings,
  refuse: (written: string, cause: string) => void = () => {},
): Keymap {
  const keymap = Object.fromEntries(actions.map((action) => [action, defaults[action].split(' ')])) as Keymap;
  const rebound = new Map<KeyAction, string>();
  for (const [written, keys] of Object.entries(given)) {
    const action = actions.find((it) => it.toLowerCase() === written.toLowerCase().replace(/[\s_-]/g, ''));
    if (!action) refuse(written, noSuchAction(written));
    else if (rebound.has(action)) refuse(written, `"${rebound.get(action)}" is the same action. Keep one.`);
    else {
      rebound.set(action, written);
      keymap[action] = [keys].flat().flatMap((key) => {
        const name = keyNamed(key);
        if (!name) refuse(written, noSuchKey(key));
        return name ?? [];
      });
    }
  }
  for (const [action, written] of rebound) {
    if (action === 'send' && keymap.send.length === 0) refuse(written, 'Sending needs a key.');
    for (const key of keymap[action]) {
      const other = actions.find((it) => !mayShare(it, action) && keymap[it].includes(key));
      if (other)
        refuse(written, `${key} is also the key of "${other}". Give that another key, or [] for none.`);
    }
  }
  return keymap;
}

/** One acts only on an empty editor, and the other only on text. */
function mayShare(one: KeyAction, other: KeyAction): boolean {
  return one === other || [one, other].sort().join() === 'deleteRight,detach';
}

function noSuchAction(written: string): string {
  if (keyNamed(written)) return 'The action comes first and then its key, as in "steer": "ctrl+s".';
  const near = nearName(written, actions);
  return `There is no such action. ${near ? `Did you mean "${near}"?` : `The actions are ${actions.join(', ')}.`}`;
}

function noSuchKey(key: string): string {
  const shown = key.length > 24 ? 'That' : JSON.stringify(key);
  return `${shown} is not a key that a terminal can tell from typing or from another key. Write one such as "ctrl+g", "alt+e", "shift+enter" or "f2", or a list of them.`;
}
