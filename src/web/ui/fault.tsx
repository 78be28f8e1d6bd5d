import type { ReactNode } from 'react';
import { plainWords } from '../../client/plain-words.ts';
import { visible } from '../session/text/visible.ts';

/** An error or a notice of the Host's, as the page says it. */
export function faultText(problem: unknown): string {
  return visible(plainWords(problem, 'web'));
}

/** Stands where something is still being read, or could not be. */
export function Unread({ error }: { error?: Error }): ReactNode {
  return error ? <p role="alert">{faultText(error)}</p> : <p>Reading…</p>;
}
