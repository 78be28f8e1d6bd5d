// A param that nothing would read is an error, since whoever gave it believes that it has an effect.
import { closestMatch } from 'leven';
import { limits } from './limits.ts';
import { head } from './text.ts';

export interface UnknownKey {
  /** Of the object that has it. */
  path: (string | number)[];
  key: string;
  known: string[];
  /** The param that it is another name for, and that was given a different value. */
  repeats?: string;
}

/** The known name that is a typo away, if one is. */
export function nearName(name: string, known: readonly string[]): string | undefined {
  const letters = (it: string): string => it.toLowerCase().replace(/[^a-z]/g, '');
  const match = closestMatch(letters(name), known.map(letters), { maxDistance: name.length > 3 ? 2 : 1 });
  return known.find((it) => letters(it) === match);
}

export function pathText(path: UnknownKey['path']): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`));
  return head(steps.join('').replace(/^\./, ''), limits.nameLength);
}

/** A line for each. It names keys but never a value, which could be a secret. */
export function explainUnknown(keys: readonly UnknownKey[], noun = 'param'): string {
  const lines = keys.slice(0, limits.unknownKeysNamed).map(({ path, key, known, repeats }) => {
    const name = JSON.stringify(pathText([...path, key]));
    if (repeats)
      return `✖ ${name} is another name for "${repeats}", and their values differ. Give only "${repeats}".`;
    const near = nearName(key, known);
    const where = path.length > 0 ? ` of ${pathText(path)}` : '';
    const right = known.length > 0 ? `The ${noun}s${where} are: ${known.join(', ')}.` : 'It takes none.';
    return `✖ Unknown ${noun} ${name}. ${near ? `Did you mean "${near}"? ` : ''}${right}`;
  });
  if (keys.length > lines.length) lines.push(`✖ And ${keys.length - lines.length} more.`);
  return lines.join('\n');
}
