import { describeReceipt, receiptLists } from '../../client/receipt.ts';
import { cardLines } from '../../client/undo/wording.ts';
import type { WholeItem } from '../../client/whole-item.ts';
import { dateAndTime } from '../../client/wording.ts';
import type { Receipt } from '../../contract/receipt.ts';
import type { Session } from '../../contract/session.ts';
import { colorsFor, markdownLine, paintDiff, safe, safeLine } from '../output.ts';

/** A way to print a Session, a piece at a time. */
interface Format {
  start(session: Session): string;
  item(item: WholeItem, index: number): string;
  /** After the last item of a Run that did something. */
  receipt(receipt: Receipt): string;
  /** It is given all of those, by their Runs' ids. */
  end(receipts: Record<string, Receipt>): string;
}

const speakers: Record<WholeItem['type'], string> = {
  user: 'You',
  assistant: 'Assistant',
  thinking: 'Thinking',
  tool: 'Tool',
  notice: 'Notice',
  error: 'Error',
  summary: 'Summary',
};

const colors = colorsFor(process.stdout);

const text: Format = {
  start: ({ id, title, createdAt }) =>
    `${colors.bold(safeLine(title) || 'Untitled')}\n${colors.dim(safeLine(`${id} · ${dateAndTime(createdAt)}`))}\n`,
  item(item) {
    const { tool } = item;
    const paint = item.type === 'user' ? colors.green : item.type === 'error' ? colors.red : colors.cyan;
    const lines = [
      `${paint(colors.bold(heading(item)))} ${safeLine(tool?.title ?? '')}`.trimEnd(),
      tool ? colors.dim(safe(item.text.trimEnd())) : safe(item.text.trimEnd()),
      ...(tool?.diff ? paintDiff(tool.diff, colors) : []),
      ...cardLines(tool ?? {}).map(safe),
      ...images(item),
    ];
    return `\n${lines.filter(Boolean).join('\n')}\n`;
  },
  receipt: (receipt) => `\n${colors.bold('Receipt')} ${safeLine(describeReceipt(receipt))}\n`,
  end: () => '',
};

const markdown: Format = {
  start: ({ id, title, createdAt }) =>
    `# ${markdownLine(title) || 'Untitled'}\n\nSession ${markdownLine(id)}, started ${new Date(createdAt).toISOString()}\n`,
  item(item) {
    const { tool } = item;
    const body = tool
      ? [
          fence(JSON.stringify(tool.input, null, 2), 'json'),
          fence(item.output ?? item.text, 'text'),
          fence(tool.diff, 'diff'),
          cardLines(tool)
            .map((line) => `- ${markdownLine(line)}`)
            .join('\n'),
        ]
      : // Only a code block is text to every renderer: no HTML comes alive, no image loads, no heading forges a turn.
        [fence(item.text.trimEnd(), 'markdown')];
    return safe(
      `\n${[`## ${markdownLine(heading(item))}`, ...body, ...images(item)].filter(Boolean).join('\n\n')}\n`,
    );
  },
  receipt(receipt) {
    const { files, commands } = receiptLists(receipt);
    const list = [...files, ...commands].map((line) => `- ${markdownLine(line)}\n`).join('');
    return `\n## Receipt\n\n${markdownLine(describeReceipt(receipt))}\n\n${list}`;
  },
  end: () => '',
};

const json: Format = {
  start: (session) => `{"session":${safe(JSON.stringify(session))},"items":[`,
  item: (item, index) => `${index > 0 ? ',' : ''}\n${safe(JSON.stringify(item))}`,
  receipt: () => '',
  end: (receipts) => `\n],"receipts":${safe(JSON.stringify(receipts))}}\n`,
};

export const formats = { text, markdown, json };

function heading({ type, tool, partial }: WholeItem): string {
  if (!tool) return speakers[type] + (partial ? ' (cut short)' : '');
  const outcome = tool.status === 'completed' ? tool.isError && 'failed' : tool.status.replace('_', ' ');
  return safeLine(`${speakers.tool}: ${tool.name}${outcome ? ` (${outcome})` : ''}`);
}

function images({ attachments = [] }: WholeItem): string[] {
  return attachments.map(({ mediaType }) => `(an image, ${safeLine(mediaType)})`);
}

/** A code block that nothing in the code can close. */
function fence(code: string | undefined, language: string): string {
  if (!code) return '';
  const longest = (code.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const marks = '`'.repeat(longest + 1);
  return `${marks}${language}\n${code.replace(/\n$/, '')}\n${marks}`;
}
