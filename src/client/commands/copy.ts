import { counted, oneLine } from '../../contract/text.ts';
import { makeWhole } from '../whole-item.ts';
import type { ScreenFace } from './face.ts';

/** `/copy 2` takes the second code block, and `/copy all` the whole reply. Otherwise it asks, where there is a choice. */
export async function copy(face: ScreenFace, which: string): Promise<void> {
  const reply = await lastReply(face);
  const whole = { what: 'the reply', text: reply };
  const blocks = codeBlocksOf(reply).map((text, at) => ({ what: `code block ${at + 1}`, text }));
  const choices = [whole, ...blocks].map((value, at) => ({
    value,
    label: at === 0 ? 'The whole reply' : `${at}. ${oneLine(value.text, 60)}`,
    hint: linesIn(value.text),
  }));
  const named = which.toLowerCase() === 'all' ? whole : blocks[Number(which) - 1];
  if (which && !named)
    throw new Error(
      `The last reply has ${counted(blocks.length, 'code block')}. Give a block's number, or "all".`,
    );
  const { what, text } =
    named ?? (blocks.length > 0 ? await face.choose({ title: 'Copy what?', choices }) : whole);
  face.say(
    (await face.copy(text)) === 'copied'
      ? `Copied ${what}: ${linesIn(text)}.`
      : `Asked your terminal to copy ${what}. It gives no answer, so if nothing pastes, allow programs to set its clipboard (OSC 52).`,
  );
}

const linesIn = (text: string): string => counted(text.trimEnd().split('\n').length, 'line');

async function lastReply({ client, sessionId, view }: ScreenFace): Promise<string> {
  const item = view().items.findLast(
    ({ type, streaming, text }) => type === 'assistant' && !streaming && text.trim(),
  );
  if (!item) throw new Error('There is no finished reply to copy.');
  return (await makeWhole(client, sessionId, item)).text;
}

/** The fenced blocks, less only what a list or a quote puts before each line. A Markdown parser would change their tabs. */
export function codeBlocksOf(markdown: string): string[] {
  const blocks: string[][] = [];
  let open: { margin: RegExp; closing: RegExp; lines: string[] } | undefined;
  for (const line of markdown.replace(/\r?\n$/, '').split(/\r?\n/)) {
    if (open) {
      const inner = line.replace(open.margin, '');
      if (open.closing.test(inner)) open = undefined;
      else open.lines.push(inner);
      continue;
    }
    const [, before = '', fence] = /^((?:[ \t>]|[-*+] |\d+[.)] )*)(`{3,}(?=[^`]*$)|~{3,})/.exec(line) ?? [];
    if (!fence) continue;
    const margin = new RegExp(`^${before.replace(/[^>\t]/g, ' ').replace(/./g, '$&?')}`);
    open = { margin, closing: new RegExp(`^ {0,3}${fence}+\\s*$`), lines: [] };
    blocks.push(open.lines);
  }
  return blocks.map((lines) => lines.join('\n')).filter((text) => text.trim());
}
