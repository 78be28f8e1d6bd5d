import type { MarkedToken } from 'marked';
import { tail } from '../../../contract/text.ts';
import { lex, markdownToCopy } from './markdown.ts';
import { breakLines, hang, plain } from './text.ts';

/** A block of code is passed on in pieces once it is this long. A shorter one is highlighted whole. */
const codeLines = 12;
/** One block past this length is too slow to lay out at each frame, and more than a window holds. */
const liveLength = 6000;

/** A reply that streams, drawn so that what can no longer change is given up once and never read again. */
export class Reply {
  /** All of it so far. */
  text = '';
  private rest = '';
  /** What comes between the lines given up and those of `rest`. */
  private joint: 'start' | 'gap' | 'none' = 'start';
  /** Only a new line can finish anything. */
  private hasNewLine = false;
  private drawn?: { rest: string; width: number; lines: string[] };

  add(text: string): void {
    this.text += text;
    this.hasNewLine ||= /[\r\n]/.test(text);
    this.rest += text.replace(/\r\n?/g, '\n');
  }

  /** Nothing of it is on the screen any more. */
  restart(): void {
    const { text } = this;
    [this.text, this.rest, this.joint] = ['', '', 'start'];
    this.drawn = undefined;
    this.add(text);
  }

  /** Something else was printed in its middle, so what follows gets the reply's mark again. */
  interrupt(): void {
    [this.joint, this.drawn] = ['start', undefined];
  }

  /** The lines that have become final since the last call. */
  takeFinished(width: number): string[] {
    if (!this.hasNewLine) return [];
    this.hasNewLine = false;
    let lines: string[] = [];
    for (let cut = cutOf(this.rest); cut; cut = cutOf(this.rest)) {
      const drawn = this.draw(cut.finished, width);
      lines = lines.concat(drawn);
      if (drawn.length > 0) this.joint = cut.inBlock ? 'none' : 'gap';
      this.rest = cut.rest;
    }
    return lines;
  }

  /** The lines after those. */
  open(width: number): string[] {
    return this.draw(this.rest, width);
  }

  /** The same for the live region, which shows only its end. */
  live(width: number): string[] {
    const { rest } = this;
    if (this.drawn?.rest !== rest || this.drawn.width !== width) {
      const lines =
        rest.length > liveLength
          ? hang('  ', breakLines(plain(tail(rest, width * 12)), width - 2))
          : this.open(width);
      this.drawn = { rest, width, lines };
    }
    return this.drawn.lines;
  }

  private draw(source: string, width: number): string[] {
    const lines = markdownToCopy(source, width - 2);
    if (lines.length === 0) return [];
    const drawn = hang(this.joint === 'start' ? '● ' : '  ', lines);
    return this.joint === 'none' ? drawn : ['', ...drawn];
  }
}

/** Where Markdown can be cut so that more text changes nothing before the cut. Only whole lines can tell. */
function cutOf(text: string): { finished: string; rest: string; inBlock: boolean } | undefined {
  const lines = text.slice(0, text.lastIndexOf('\n') + 1);
  const tokens = lex(lines).filter(({ type }) => type !== 'space') as MarkedToken[];
  const last = tokens.at(-1);
  if (!last) return undefined;

  const before = ({ raw }: { raw: string }, inBlock: boolean): ReturnType<typeof cutOf> => {
    const at = lines.trimEnd().length - raw.trimEnd().length;
    if (at <= 0 || !lines.startsWith(raw.trimEnd(), at)) return undefined;
    return { finished: text.slice(0, at), rest: text.slice(at), inBlock };
  };
  if (tokens.length > 1) return before(last, false);
  if (last.type === 'list' && last.items.length > 1) return before(last.items.at(-1) ?? last, true);

  const [opening, fence] = /^\n* {0,3}(`{3,}|~{3,}).*\n/.exec(lines) ?? [];
  if (last.type !== 'code' || !opening) return undefined;
  const body = lines.slice(opening.length).trimEnd().split('\n');
  // The last line may close the block, so one line of code stays with it. Blank lines would be lost at an end.
  const finished = body.slice(0, -2).join('\n').replace(/\n+$/, '');
  if (body.length < codeLines || !finished) return undefined;
  const done = `${opening}${finished}\n`;
  return { finished: done + fence, rest: opening + text.slice(done.length), inBlock: true };
}
