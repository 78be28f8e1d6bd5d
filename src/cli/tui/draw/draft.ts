import { counted } from '../../../contract/text.ts';
import type { Editor } from '../editor/editor.ts';
import { keyFor } from '../keymap.ts';
import { colors, wrap } from './text.ts';

/** What the draft's marks stand for. Text that only looks like a mark gets no such line. */
export function draftNotes({ marks, draft }: Editor, width: number): string[] {
  const images = marks.imagesIn(draft.text).length;
  const notes = [
    ...(images > 0 ? [`${counted(images, 'image')} attached`, `${keyFor('deleteLeft')} removes`] : []),
    ...(marks.in(draft.text).some(({ part }) => 'paste' in part)
      ? [`${keyFor('openPaste')} opens the paste`, `${keyFor('externalEditor')} in your editor`]
      : []),
  ];
  return notes.length > 0 ? wrap(notes.join(' · '), width - 2).map((row) => colors.dim(`  ${row}`)) : [];
}
