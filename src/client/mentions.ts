// How every editor completes `@` and a file's path.
import { limits } from '../contract/limits.ts';

/** The `@word` that ends at the cursor, or nothing. */
export function mentionAt(text: string, cursor: number): string {
  const word = /(?<=^|\s)@\S*$/.exec(text.slice(0, cursor))?.[0] ?? '';
  return word.length > limits.nameLength ? '' : word;
}

export function mentionOf(path: string): string {
  return `@${/[\s"]/.test(path) ? JSON.stringify(path) : path}`;
}
