import { EventEmitter } from 'node:events';
import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline';

/** A key by its name, such as `left`, `ctrl+a` or `alt+return`; or `text` or `paste`, with their text. */
export interface Key {
  name: string;
  text?: string;
}

const [pasteStart, pasteEnd] = ['\x1b[200~', '\x1b[201~'];
/** How long an Esc waits to see whether it starts a sequence. */
const escapeMs = 40;

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's own sequences
const unfinishedSequence = /\x1b(\[[\d;:]*)?$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: the same
const extendedKey = /\x1b\[(?:27;(\d+);(\d+)~|(\d+)(?::\d*(?::(\d+))?)?(?:;(\d+))?u)/g;

/** Turns what a terminal sends, cut anywhere, into keys. Node's readline names them; a paste is kept whole. */
export function decodeKeys(onKey: (key: Key) => void): (chunk: string) => void {
  const typed = new EventEmitter();
  emitKeypressEvents(typed as NodeJS.ReadStream, { escapeCodeTimeout: 0 } as unknown as Interface);
  typed.on('keypress', (text: string | undefined, key: Keypress) => onKey(keyOf(text, key)));
  const type = (text: string): void => {
    let from = 0;
    for (const { 0: whole, index, ...parts } of text.matchAll(extendedKey)) {
      typed.emit('data', text.slice(from, index));
      const key = fromExtended(parts);
      if (typeof key === 'string') typed.emit('data', key);
      else onKey(key);
      from = index + whole.length;
    }
    typed.emit('data', text.slice(from));
  };

  let held = '';
  let pasted: string[] | undefined;
  let timer: NodeJS.Timeout | undefined;

  return (chunk) => {
    clearTimeout(timer);
    let rest = held + chunk;
    for (;;) {
      const mark = pasted ? pasteEnd : pasteStart;
      const at = rest.indexOf(mark);
      if (at < 0) break;
      if (pasted)
        onKey({ name: 'paste', text: [...pasted, rest.slice(0, at)].join('').replace(/\r\n?/g, '\n') });
      else type(rest.slice(0, at));
      pasted = pasted ? undefined : [];
      rest = rest.slice(at + mark.length);
    }
    held = unfinishedSequence.exec(rest)?.[0] ?? '';
    rest = rest.slice(0, rest.length - held.length);
    if (pasted) return void pasted.push(rest);
    type(rest);
    if (held !== '\x1b') return;
    timer = setTimeout(() => {
      held = '';
      onKey({ name: 'escape' });
    }, escapeMs);
  };
}

/** Kitty's and xterm's longer forms, which tell Shift-Enter from Enter, as a key or as bytes that readline knows. */
function fromExtended(parts: Record<number, string | undefined>): Key | string {
  const { 1: xtermHeld, 2: xtermCode, 3: kittyCode, 4: latinCode, 5: kittyHeld } = parts;
  const given = Number(xtermCode ?? kittyCode);
  const keypadEnter = 57414;
  const code = given === keypadEnter ? 13 : given > 127 ? Number(latinCode ?? 0) : given;
  const [shift, alt, ctrl] = [1, 2, 4].map((bit) => (Number(xtermHeld ?? kittyHeld ?? 1) - 1) & bit);
  if (code === 0) return '';
  if (code === 13 && (shift || ctrl)) return { name: shift ? 'shift+return' : 'ctrl+return' };
  if (code === 9 && shift) return '\x1b[Z';
  if (code === 127 && ctrl) return '\x17';
  // An Esc that is sure to be one must not start a sequence with the next key.
  if (code === 27) return { name: 'escape' };
  if (code === 32 && ctrl) return { name: 'ctrl+space' };
  if (alt && shift && !ctrl) return `\x1b${String.fromCodePoint(code).toUpperCase()}`;
  return (alt ? '\x1b' : '') + String.fromCodePoint(ctrl && code > 63 ? code & 31 : code);
}

function keyOf(text: string | undefined, { name = '', ctrl, meta, shift }: Keypress): Key {
  if (text && !ctrl && !meta && !/\p{Cc}/u.test(text)) return { name: 'text', text };
  if (name === 'escape') return { name: 'escape' };
  // Readline calls Ctrl-J `enter` and the Enter key `return`, and reads Ctrl-Space as Ctrl-`.
  if (name === 'enter') return { name: meta ? 'ctrl+alt+j' : 'ctrl+j' };
  if (name === '`' && ctrl) return { name: 'ctrl+space' };
  return { name: `${ctrl ? 'ctrl+' : ''}${meta ? 'alt+' : ''}${shift ? 'shift+' : ''}${name}` };
}
