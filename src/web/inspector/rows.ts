import type { KeyboardEvent } from 'react';

/** A list is one stop for Tab, and the arrows move within it. */
export function moveFocus(event: KeyboardEvent): void {
  const [row, list] = [event.target as Element, event.currentTarget];
  const next = {
    ArrowUp: row.previousElementSibling,
    ArrowDown: row.nextElementSibling,
    Home: list.firstElementChild,
    End: list.lastElementChild,
  }[event.key];
  if (!(next instanceof HTMLElement)) return;
  event.preventDefault();
  next.focus();
}

/** Scrolls a row into sight, unless someone is reading the list. */
export function showRow(list: Element | null, index: number): void {
  if (!list?.matches(':hover, :focus-within')) list?.children[index]?.scrollIntoView({ block: 'nearest' });
}
