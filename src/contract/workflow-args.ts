// How every client reads the args that a person types after a workflow's name.
import { split } from 'shlex';
import { TroupeError } from './errors.ts';
import { argName } from './workflow.ts';

type Args = string | Record<string, string>;

const pair = new RegExp(`^(${argName})=(.*)$`, 'su');

/** Args by name if the first word is `name=value`, and otherwise text. */
export function argsOfWords(words: string[]): Args {
  if (!pair.test(words[0] ?? '')) return words.join(' ');
  return Object.fromEntries(
    words.map((word) => {
      const [, name, value = ''] = pair.exec(word) ?? [];
      if (name) return [name, value];
      throw refusal(`"${word}" is not name=value. Put a value that has spaces in quotes.`);
    }),
  );
}

/** The same for a line that no shell has split. Text is kept as it was typed, quotes and all. */
export function argsOfLine(line: string): Args {
  return pair.test(line) ? argsOfWords(wordsOf(line)) : line;
}

function wordsOf(line: string): string[] {
  try {
    return split(line);
  } catch {
    throw refusal('The args end inside a quote, or with a backslash. Quote them as in a shell.');
  }
}

function refusal(message: string): TroupeError {
  return new TroupeError('invalid_params', message);
}
