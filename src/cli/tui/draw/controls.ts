import stringWidth from 'string-width';
import type { Choice } from '../../../client/prompts.ts';
import { tail } from '../../../contract/text.ts';
import { safeLine } from '../../output.ts';
import { type Layout, layOut, windowOn } from '../editor/layout.ts';
import type { Picker } from '../picker.ts';
import { clip, colors, hang, pad, wrap } from './text.ts';

const { bold, cyan, dim } = colors;

/** Lines, and where in them the cursor is. */
export interface Part {
  lines: string[];
  cursor?: { x: number; y: number };
}

export function stack(...parts: (Part | string[])[]): Part {
  const whole: Part = { lines: [] };
  for (const part of parts) {
    const { lines, cursor }: Part = Array.isArray(part) ? { lines: part } : part;
    if (cursor) whole.cursor = { x: cursor.x, y: cursor.y + whole.lines.length };
    whole.lines = whole.lines.concat(lines);
  }
  return whole;
}

/** A place to type, from a layout two columns narrower than the window. */
export function field(layout: Layout, height: number): Part {
  const { rows, x, y } = windowOn(layout, height);
  return { lines: hang(cyan(bold('› ')), rows), cursor: { x: x + 2, y } };
}

/** At most `height` choices, around the one at `at`. That one is shown whole, since it is what Enter takes. */
export function choiceLines(choices: Choice<unknown>[], at: number, width: number, height: number): string[] {
  const top = Math.max(0, Math.min(at - (height >> 1), choices.length - height));
  const shown = choices
    .slice(top, top + height)
    .map(({ label, hint = '' }) => [safeLine(label), safeLine(hint)] as const);
  const widest = (side: 0 | 1): number => Math.max(0, ...shown.map((row) => stringWidth(row[side])));
  const left = widest(1) ? Math.min(widest(0), Math.max(width >> 1, width - widest(1) - 4)) : width - 2;
  const lines = shown.flatMap(([label, hint], row) => {
    const isAt = top + row === at;
    if (isAt && !hint)
      return hang(
        cyan('❯ '),
        wrap(label, width - 2).map((line) => cyan(line)),
      );
    const name = pad(hint ? clip(label, left) : clipMiddle(label, left), left);
    return [clip(`${isAt ? cyan(`❯ ${name}`) : `  ${name}`}${hint && `  ${dim(hint)}`}`, width)];
  });
  return choices.length > height ? [...lines, dim(`  ${Math.max(at, 0) + 1} of ${choices.length}`)] : lines;
}

/** Paths and grants differ at their ends. */
function clipMiddle(label: string, width: number): string {
  if (stringWidth(label) <= width) return label;
  const end = tail(label, width >> 2);
  return clip(label, width - stringWidth(end)) + end;
}

export function pickerPart(picker: Picker, width: number, height: number, isTyping = false): Part {
  const { offer, at, marked } = picker;
  const title = offer.title ? [clip(bold(safeLine(offer.title)), width)] : [];
  const hint = (text: string): string[] => [dim(clip(`  ${text}`, width))];
  const typing = field(layOut(picker.filter, width - 2), 3);
  if (offer.choices.length === 0 && !offer.isGrowing)
    return stack(title, typing, hint('Enter sends · Esc goes back'));

  const choices = picker.choices.map((choice) =>
    offer.multiple ? { ...choice, label: `${marked.has(choice) ? '☑' : '☐'} ${choice.label}` } : choice,
  );
  const list = choices.length > 0 ? choiceLines(choices, at, width, height) : hint('Nothing matches.');
  if (!offer.isUnasked)
    return stack(
      title,
      typing,
      list,
      (choices[at] && offer.details?.(choices[at].value, width)) ?? [],
      hint(
        `${width < 58 ? '' : 'Type to filter · '}↑↓ choose · ${offer.multiple ? 'Space marks · Enter takes them' : 'Enter takes it'} · Esc closes`,
      ),
    );
  const keys = `${at >= 0 ? '↑↓ choose' : isTyping ? 'Tab chooses' : '↓ chooses'} · ${offer.multiple ? 'Space marks · ' : ''}Enter answers`;
  return stack(title, list, hint(picker.isReady ? keys : ''));
}
