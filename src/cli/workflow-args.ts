import { argName } from '../contract/workflow.ts';
import { usageError } from './exit.ts';

const pair = new RegExp(`^(${argName})=(.*)$`, 'su');

/** Whether a workflow's args are given by name, which their first word tells. */
export function areNamed(args: string): boolean {
  return pair.test(args);
}

export function namedArgs(words: string[]): Record<string, string> {
  return Object.fromEntries(
    words.map((word) => {
      const [, name, value = ''] = pair.exec(word) ?? [];
      if (name) return [name, value];
      throw usageError(`"${word}" is not name=value. Put a value that has spaces in quotes.`);
    }),
  );
}
