// The keys in force in this window. Lists and prompts keep the arrows, Tab, Enter and Esc.
import { type KeyAction, type Keymap, keymapOf } from '../../contract/keybindings.ts';
import type { Key } from './keys.ts';

let keymap = keymapOf({});

export function setKeymap(next: Keymap): void {
  keymap = next;
}

/** Where two actions share a key, `isFor` tells of the second. */
export function actionOf(key: Key): KeyAction | undefined {
  return (Object.keys(keymap) as KeyAction[]).find((action) => isFor(action, key));
}

export function isFor(action: KeyAction, { name }: Key): boolean {
  // Readline's name for the Enter key.
  return keymap[action].includes(name.replace(/return$/, 'enter'));
}

const signs: Record<string, string> = { up: '↑', down: '↓', left: '←', right: '→', escape: 'Esc' };

function label(key: string): string {
  const words = key.split('+').map((word) => signs[word] ?? word.charAt(0).toUpperCase() + word.slice(1));
  return words.join('-');
}

/** The action's key as a hint names it, such as `Ctrl-O`. */
export function keyFor(action: KeyAction): string {
  const [key] = keymap[action];
  return key ? label(key) : `the unbound "${action}"`;
}

const meanings: [KeyAction | `${'@' | '!'}${string}`, string][] = [
  ['send', 'Send. During a turn, queue for its next step'],
  ['steer', 'Steer: send now, and skip calls not yet started'],
  ['stop', 'Stop the turn'],
  ['newLine', 'A new line'],
  ['previous', 'Edit the last queued message, or go through earlier ones'],
  ['searchHistory', "Search this Project's earlier messages"],
  ['externalEditor', 'Edit the draft in $VISUAL or $EDITOR'],
  ['openPaste', 'Open a folded paste'],
  ['pasteImage', "Attach the clipboard's image"],
  ['@name', "Complete a file's path, or attach an image"],
  ['!command', 'Run a command. The model sees its output'],
  ['cycleMode', 'Switch between ask, accept-edits and plan'],
  ['unfold', 'Page through it all, with reasoning and output unfolded'],
  ['clear', 'Clear the draft, or stop; twice, quit'],
  ['detach', 'Detach'],
];

/** For `/help`: the main keys, and any other that was rebound. */
export function keyRows(): [string, string][] {
  const usual = keymapOf({});
  const rebound = (Object.keys(keymap) as KeyAction[])
    .filter((action) => keymap[action].join() !== usual[action].join())
    .filter((action) => !meanings.some(([listed]) => listed === action))
    .map((action) => [action, label(action.replace(/[A-Z]/g, (it) => ` ${it.toLowerCase()}`))] as const);
  return [...meanings, ...rebound].flatMap(([name, meaning]): [string, string][] => {
    const [first, ...more] = name in keymap ? keymap[name as KeyAction].map(label) : [name];
    return first ? [[first, more.length > 0 ? `${meaning}. Also ${more.join(', ')}` : meaning]] : [];
  });
}
