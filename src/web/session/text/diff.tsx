import { createElement, memo, type ReactNode } from 'react';
import { filesOfCall, withoutHeader } from '../../../contract/diffs.ts';
import { inPieces } from './pieces.tsx';
import { ScrollingPre } from './scrolling-pre.tsx';
import { visible } from './visible.ts';

interface Line {
  kind: 'added' | 'removed' | 'same' | 'note';
  text: string;
  number?: number;
}

/** The lines of one file's unified diff. Forgiving, since a diff may be cut anywhere. */
function linesOf(diff: string): Line[] {
  const all = withoutHeader(diff).replace(/\n$/, '').split('\n');
  let [before, after] = [0, 0];
  return all.map((text): Line => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (before + after === 0 || !/^[-+ ]/.test(text)) return { kind: 'note', text };
    if (text[0] === '+') return { kind: 'added', text, number: after++ };
    if (text[0] === '-') return { kind: 'removed', text, number: before++ };
    before++;
    return { kind: 'same', text, number: after++ };
  });
}

export const Diff = memo(
  ({ text }: { text: string }): ReactNode => (
    <ScrollingPre className="diff">
      <code>
        {linesOf(visible(text)).map(({ kind, text, number }, key) =>
          createElement('span', { key, className: kind, 'data-line': number }, inPieces(`${text}\n`)),
        )}
      </code>
    </ScrollingPre>
  ),
);

export const DiffCount = memo(({ text }: { text: string }): ReactNode => {
  const files = filesOfCall(text);
  const lines = files.length > 0 ? files.flatMap(({ diff }) => linesOf(diff)) : linesOf(text);
  const count = (wanted: Line['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  return (
    <span className="diff-count">
      <ins>+{count('added')}</ins> <del>−{count('removed')}</del>
    </span>
  );
});
