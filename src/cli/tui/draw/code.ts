// highlight.js's types bring in the DOM's, whose headers and streams are not iterable without these.
/// <reference lib="dom.iterable" />
/// <reference lib="dom.asynciterable" />
import { common, createEmphasize, type Sheet } from 'emphasize';
import { safe } from '../../output.ts';
import { breakLines, colors, plain, uncut } from './text.ts';

const highlighter = createEmphasize(common);

/** Red is left to errors and to what a diff removes. */
const classes = {
  gray: 'comment quote',
  magenta: 'keyword meta selector-tag',
  green: 'string regexp addition',
  yellow: 'number literal symbol variable',
  blue: 'title section name',
  cyan: 'built_in type attr attribute',
  red: 'deletion',
} as const;

// Each line is coloured by itself, since lines are printed apart.
const sheet: Sheet = Object.fromEntries(
  Object.entries(classes).flatMap(([color, names]) => {
    const paint = (text: string): string =>
      text.replace(/.+/g, (line) => colors[color as keyof typeof classes](line));
    return names.split(' ').map((name) => [name, paint]);
  }),
);

/** Code as lines of that width. */
export function code(text: string, info: string | undefined, width: number): string[] {
  return breakLines(highlighted(plain(text), info), width);
}

/** Code as it was written, tabs and all, to be selected and copied. */
export function codeToCopy(text: string, info: string | undefined): string[] {
  return highlighted(safe(text).replaceAll('\r\n', '\n'), info).split('\n').map(uncut);
}

/** Coloured, where `info` starts with a known language. */
function highlighted(text: string, info: string | undefined): string {
  const language = info?.split(/\s/)[0] ?? '';
  return highlighter.registered(language) ? highlighter.highlight(language, text, sheet).value : text;
}
