// The kernel does not say who wrote a file, and people save theirs while tests run. This tells which of the changes
// during a call are hard to put down to that call.
import { resolve } from 'node:path';
import { limits } from '../contract/limits.ts';
import { isInside } from '../tools/real-path.ts';
import { nameOf } from './paths.ts';
import type { Recording } from './recording.ts';
import type { Update } from './scan.ts';

/** Programs that change nothing but what they are given by name. */
const plainPrograms = new Set(
  ': [ cat chmod cp diff echo false grep head ln ls mkdir mv printf rm rmdir sed seq sleep tail tee test touch true wc'.split(
    ' ',
  ),
);
const keywords = /^(\s*(!|if|then|else|fi|until|while|do|done)(?=\s|$))*\s*/;

/** `endedAt` is left out while the call goes on. */
export function bystanders(
  { asked, row }: Recording,
  updates: ReadonlyMap<string, Update>,
  endedAt = Number.POSITIVE_INFINITY,
): (path: string) => boolean {
  if (!asked) return () => false;
  const { text, isCommand } = asked;
  const names = remembered((name) => mentions(text, name));
  if (isCommand && isPlain(text, row.workDir)) return (path) => !path.split('/').some(names);

  const edge = limits.callEdgeMs;
  const perSecond = new Map<number, number>();
  const secondOf = (time: number): number => Math.floor(time / 1000);
  for (const { changedAt } of updates.values())
    if (changedAt) perSecond.set(secondOf(changedAt), (perSecond.get(secondOf(changedAt)) ?? 0) + 1);
  return (path) => {
    const { known, changedAt } = updates.get(path) as Update;
    // To bring a deleted file back destroys nothing.
    if (!known || names(nameOf(path))) return false;
    if (known.state.kind === 'repository') return !names('git') && endedAt - row.since > 2 * edge;
    if (!changedAt || changedAt < row.since + edge || changedAt > endedAt - edge) return false;
    const beside = [-1, 0, 1].reduce((sum, by) => sum + (perSecond.get(secondOf(changedAt) + by) ?? 0), 0);
    return beside < limits.burstFiles;
  };
}

/** Whatever this can't read, such as a quoted `;`, makes it say no. */
function isPlain(command: string, workDir: string): boolean {
  if (/[$`*?{~\\]|\[\S|\/\.(\s|$)/.test(command)) return false;
  return command.split(/[;&|()\n]+/).every((part) => {
    const [program, ...words] = part.replace(keywords, '').split(/[\s'"]+/);
    const isWholeFolder = (word: string): boolean => word !== '' && isInside(workDir, resolve(workDir, word));
    return (
      part.replace(keywords, '') === '' || (plainPrograms.has(program ?? '') && !words.some(isWholeFolder))
    );
  });
}

export function mentions(text: string, name: string): boolean {
  const isPartOfName = (letter: string | undefined): boolean => /[\p{L}\p{N}_.-]/u.test(letter ?? '');
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1))
    if (!isPartOfName(text[at - 1]) && !isPartOfName(text[at + name.length])) return true;
  return false;
}

function remembered(answer: (name: string) => boolean): (name: string) => boolean {
  const answers = new Map<string, boolean>();
  return (name) => answers.get(name) ?? (answers.set(name, answer(name)).get(name) as boolean);
}
