import type { DraftPart } from '../../../client/draft-files.ts';
import type { Image } from '../../../contract/common.ts';
import { limits } from '../../../contract/limits.ts';
import { counted } from '../../../contract/text.ts';

const markForm = /\[(?:Paste|Image) \d+: [^\]\n]*\]/g;

/** How a message that was sent names one of its images. It is no mark, so it never attaches anything. */
export const imageMention = /\[image: ([^\]\n]*)\]/g;

export interface MarkSpan {
  from: number;
  to: number;
  mark: string;
  part: DraftPart;
}

/** The long pastes and the images of this window. A draft holds each as a short mark. */
export class Marks {
  private readonly parts = new Map<string, DraftPart>();
  private readonly counts = { Paste: 0, Image: 0 };

  add(part: DraftPart): string {
    const kind = 'paste' in part ? 'Paste' : 'Image';
    const mark = `[${kind} ${++this.counts[kind]}: ${'paste' in part ? sizeOf(part.paste) : nameOf(part)}]`;
    this.parts.set(mark, part);
    return mark;
  }

  /** A mark for the text, if it is long. */
  fold(text: string): string {
    const isShort =
      text.length <= limits.shownPasteLength && text.split('\n').length <= limits.shownPasteLines;
    return isShort ? text : this.add({ paste: text });
  }

  in(text: string): MarkSpan[] {
    return [...text.matchAll(markForm)].flatMap(({ 0: mark, index }) => {
      const part = this.parts.get(mark);
      return part ? { from: index, to: index + mark.length, mark, part } : [];
    });
  }

  imagesIn(text: string): Image[] {
    const parts = new Set(this.in(text).map(({ part }) => part));
    return [...parts].flatMap((part) => ('image' in part ? part.image : []));
  }

  /** As it is sent. */
  expand(text: string): string {
    return this.replace(text, (part) => ('paste' in part ? part.paste : `[image: ${nameOf(part)}]`));
  }

  /** With its pastes in full, and its images still as marks. */
  unfold(text: string): string {
    return this.replace(text, (part, mark) => ('paste' in part ? part.paste : mark));
  }

  /** Takes in another window's parts, and gives what renumbers that window's texts. */
  adopt(parts: Record<string, DraftPart>): (text: string) => string {
    const own = new Map(Object.entries(parts).map(([mark, part]) => [mark, this.add(part)]));
    return (text) => text.replace(markForm, (mark) => own.get(mark) ?? mark);
  }

  private replace(text: string, by: (part: DraftPart, mark: string) => string): string {
    return text.replace(markForm, (mark) => {
      const part = this.parts.get(mark);
      return part ? by(part, mark) : mark;
    });
  }
}

function sizeOf(text: string): string {
  const lines = text.split('\n').length;
  return lines > 1 ? counted(lines, 'line') : counted(text.length, 'character');
}

function nameOf({ name }: { name: string }): string {
  return name.replace(/[[\]\p{Cc}]/gu, '_');
}
