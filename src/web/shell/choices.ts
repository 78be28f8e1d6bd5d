import type { KeyboardEvent } from 'react';
import { neighbour } from './shortcuts.tsx';

/** Lets ↑ and ↓ walk from a field through the `.choice`s below it. */
export function walkChoices(event: KeyboardEvent<HTMLElement>): void {
  if (event.key !== 'ArrowDown' && event.key !== 'ArrowUp') return;
  event.preventDefault();
  const all = [...event.currentTarget.querySelectorAll<HTMLElement>('input, .choice')];
  neighbour(all, document.activeElement, event.key === 'ArrowDown' ? 1 : -1)?.focus();
}
