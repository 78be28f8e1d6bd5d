// Picks lines to comment on, by their numbers: with a mouse, a finger or the keys.
import { type KeyboardEvent, type MouseEvent, useState } from 'react';
import { newId } from '../../../client/new-id.ts';
import { usePane } from '../pane.ts';
import { boxId } from './comment-box.tsx';
import { anchorOf, isOn, isWritten, type Placed, type Side } from './comments.ts';
import type { ReviewFile } from './files.ts';
import { unsentOf } from './unsent.ts';

interface Pick {
  side: Side;
  at: number;
}

interface Picking {
  /** The comment whose other end the next pick is. */
  stretching: string | undefined;
  setStretching(id: string | undefined): void;
  onClick(event: MouseEvent): void;
  onKeyDown(event: KeyboardEvent): void;
}

export function usePicking(file: ReviewFile, comments: Placed[]): Picking {
  const unsent = unsentOf(usePane());
  const [stretching, setStretching] = useState<string>();
  // The latest comment, and the line that it began on.
  const [origin, setOrigin] = useState<Pick & { id: string }>();
  const covers = ({ place, side }: Placed, pick: Pick): boolean =>
    [place?.first, place?.last].includes(pick.at) && [pick.side, 'both'].includes(side);

  function begin(from: Pick): Pick & { id: string } {
    const id = newId();
    const kept = unsent.getSnapshot().comments.filter(isWritten);
    unsent.change({ comments: [...kept, { ...anchorOf(file, from.side, from.at), id, text: '' }] });
    setOrigin({ ...from, id });
    return { ...from, id };
  }

  /** The end of a comment that stays where it is. */
  function fixedEnd(comment: Placed | undefined): (Pick & { id: string }) | undefined {
    if (!comment?.place) return undefined;
    const { id, side, place } = comment;
    return origin?.id === id && covers(comment, origin) ? origin : { id, side, at: place.first };
  }

  function stretch(from: Pick & { id: string }, to: Pick): void {
    const ends = [from, to].flatMap(({ at }) => file.lines[at] ?? []);
    const side = [from.side, to.side].find((it) => ends.every((line) => isOn(it, line))) ?? 'both';
    unsent.edit(from.id, anchorOf(file, side, from.at, to.at));
    setOrigin(from);
  }

  function focus(id: string): void {
    unsent.focused = id;
    document.getElementById(boxId(id))?.focus();
  }

  return {
    stretching,
    setStretching,
    onClick({ target, shiftKey }) {
      const pick = pickOf(target);
      if (!pick) return;
      const from = fixedEnd(comments.find(({ id }) => id === (stretching ?? (shiftKey && origin?.id))));
      setStretching(undefined);
      if (from) stretch(from, pick);
      focus((from ?? comments.find((it) => covers(it, pick)) ?? begin(pick)).id);
    },
    onKeyDown(event) {
      const pick = pickOf(event.target);
      if (!pick || !event.key.startsWith('Arrow') || event.altKey || event.metaKey) return;
      event.preventDefault();
      const next = neighbour(event.target as HTMLElement, event.key, event.shiftKey);
      const to = pickOf(next);
      if (event.shiftKey && to) stretch(fixedEnd(comments.find((it) => covers(it, pick))) ?? begin(pick), to);
      next?.focus();
    },
  };
}

function pickOf(target: EventTarget | undefined): Pick | undefined {
  if (!(target instanceof HTMLElement) || !target.matches('.review-number')) return undefined;
  return { side: target.dataset.side as Side, at: Number(target.dataset.at) };
}

/** Up and down stay in their column. A range passes over a gap in it, where a plain step crosses to the other. */
function neighbour(from: HTMLElement, key: string, keepsColumn: boolean): HTMLElement | undefined {
  const numbersIn = (box: Element | null | undefined): HTMLElement[] => [
    ...(box?.querySelectorAll<HTMLElement>('.review-number') ?? []),
  ];
  const row = from.closest('.review-row');
  if (key === 'ArrowLeft' || key === 'ArrowRight') return numbersIn(row).at(key === 'ArrowLeft' ? 0 : -1);
  const all = numbersIn(from.closest('.review-lines'));
  if (key === 'ArrowUp') all.reverse();
  const ahead = all.slice(all.indexOf(from)).filter((it) => !row?.contains(it));
  const isInColumn = (it: HTMLElement): boolean => it.offsetLeft === from.offsetLeft;
  if (keepsColumn) return ahead.find(isInColumn);
  return numbersIn(ahead[0]?.closest('.review-row')).find(isInColumn) ?? ahead[0];
}
