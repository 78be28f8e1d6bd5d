import { describeReceipt, isWorrying } from '../../../client/receipt.ts';
import { roughDuration } from '../../../contract/duration.ts';
import type { Item } from '../../../contract/item.ts';
import type { RunSummary } from '../../../contract/run.ts';
import { counted, head, oneLine, tail } from '../../../contract/text.ts';
import { forScreen } from '../../hosting/hint.ts';
import { safeLine } from '../../output.ts';
import { markdownToCopy } from './markdown.ts';
import { clip, colors, fold, hang, marked } from './text.ts';
import { toolLines } from './tool.ts';

const { bold, cyan, dim, green, magenta, red, yellow } = colors;

/** An item's lines, with the gap above them. `unfolded` shows all that the view has of it. */
export function itemLines(item: Item, width: number, unfolded: boolean): string[] {
  const lines = bodyOf(item, width, unfolded);
  return lines.length > 0 ? ['', ...lines, ...footnotes(item), ...receiptLines(item, width)] : [];
}

/** What a reply's text does not say about it. */
export function footnotes({ partial, attachments }: Item): string[] {
  return [
    ...(attachments?.length ? [dim(`  (${counted(attachments.length, 'image')})`)] : []),
    ...(partial ? [yellow('  (cut short)')] : []),
  ];
}

function bodyOf(item: Item, width: number, unfolded: boolean): string[] {
  const { type, text, tool, totalLength } = item;
  if (tool) return toolLines({ ...item, tool }, width, unfolded);
  switch (type) {
    case 'user': {
      if (item.from) {
        const sender = item.from === 'client' ? 'A message from a client' : `A message from ${item.from}`;
        const lines = hang('  ', markdownToCopy(text, width - 2));
        return [...marked(cyan('»'), sender, width, cyan), ...(unfolded ? lines : fold(lines, 20))];
      }
      const shown = unfolded ? text : head(text, 4000);
      const lines = marked(cyan(bold('›')), shown.trimEnd(), width, bold);
      if (shown.length === totalLength) return unfolded ? lines : fold(lines, 20);
      return [
        ...(unfolded ? lines : lines.slice(0, 10)),
        dim(`  … ${counted(totalLength, 'character')} in all`),
      ];
    }
    case 'assistant':
      return hang('● ', markdownToCopy(text, width - 2));
    case 'thinking': {
      if (!text.trim()) return [];
      if (unfolded) return marked(dim('∴'), text.trim(), width, dim);
      const glimpse = item.streaming
        ? `Thinking: ${tail(text, width - 14)}`
        : `Thought: ${oneLine(text, width)}`;
      return [dim(clip(`∴ ${safeLine(glimpse)}`, width))];
    }
    case 'summary':
      return [
        ...marked(cyan('≡'), 'The context was compacted.', width, cyan),
        ...(unfolded ? hang('  ', markdownToCopy(text, width - 2)) : []),
      ];
    case 'error':
      return marked(red('!'), forScreen(text), width, red);
    default: {
      // What follows a notice's first paragraph is a model's work, such as a workflow's result.
      const [gist = '', ...rest] = text.split('\n\n');
      return [
        ...marked(yellow('!'), forScreen(gist), width, yellow),
        ...hang('  ', markdownToCopy(rest.join('\n\n'), width - 2)),
      ];
    }
  }
}

/** How a Run ended, and its receipt. */
export function endLines(run: RunSummary, isErrorShown: boolean, width: number): string[] {
  return [...phaseLines(run, isErrorShown, width), ...receiptLines(run, width)];
}

function receiptLines({ receipt }: Item | RunSummary, width: number): string[] {
  const line = safeLine(describeReceipt(receipt));
  return receipt && line ? marked(' ', line, width, isWorrying(receipt) ? yellow : dim) : [];
}

/** Each end has its own mark and words, so colour is never the only sign. */
function phaseLines(run: RunSummary, isErrorShown: boolean, width: number): string[] {
  const took = roughDuration(Math.max(1000, run.since - run.startedAt));
  const cause = run.error && !isErrorShown ? ` ${forScreen(run.error.message)}` : '';
  switch (run.phase) {
    case 'completed':
      // A person's own command completes even where it fails, and has said so itself.
      return run.kind === 'inputs' ? ['', `${green('✓')} ${dim(`Done in ${took}`)}`] : [];
    case 'interrupted':
      return ['', ...marked(yellow('■'), `Stopped after ${took}.`, width, yellow)];
    case 'failed':
      return ['', ...marked(red('✗'), `Failed after ${took}.${cause}`, width, red)];
    default: {
      const text = `How the turn ended is unknown.${cause} Check its work before going on.`;
      return ['', ...marked(magenta('?'), text, width, magenta)];
    }
  }
}
