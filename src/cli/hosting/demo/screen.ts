import { oneLine } from '../../../contract/text.ts';
import { colorsFor, paintDiff, safe, safeLine, write } from '../../output.ts';
import type { Report } from '../../print/printers.ts';

type ToolReport = Extract<Report, { type: 'tool' }>;

const colors = colorsFor(process.stdout);
const { blue, bold, cyan, dim, green, magenta, red, yellow } = colors;
const stateColors: Record<string, typeof dim> = {
  preparing: dim,
  requesting: magenta,
  usingTools: cyan,
  completed: green,
};
const gutterWidth = 12;

/** Two columns: the Run's states on the left as they change, and on the right what happens in each. */
export class Screen {
  /** The newest state, until it is shown beside a line. */
  private state?: string;
  private midLine = false;
  private readonly announced = new Set<string>();

  async show(report: Report): Promise<void> {
    if (report.type === 'state') {
      if (this.state) await this.line('');
      this.state = report.state.split('.').at(-1);
    } else if (report.type === 'text') {
      await write((this.midLine ? '' : this.gutter()) + safe(report.text));
      this.midLine = true;
    } else if (report.type === 'tool') {
      if (!this.announced.has(report.itemId))
        await this.line(`${cyan(bold(safeLine(report.name)))} ${safeLine(report.title)}`);
      this.announced.add(report.itemId);
      if (report.status !== 'executing') for (const line of outcomeOf(report)) await this.line(`  ${line}`);
    }
  }

  async prompt(text: string): Promise<void> {
    await write(`${dim('Run state'.padStart(gutterWidth))} ${dim('│')} ${blue(bold('>'))} ${bold(text)}\n`);
  }

  async line(text: string): Promise<void> {
    await write(`${this.midLine ? '\n' : ''}${`${this.gutter()}${text}`.trimEnd()}\n`);
    this.midLine = false;
  }

  private gutter(): string {
    const state = this.state ?? '';
    this.state = undefined;
    return `${(stateColors[state] ?? yellow)(state.padStart(gutterWidth))} ${dim('│')} `;
  }
}

/** The telling part of a tool's real result. */
function outcomeOf({ name, text, diff, isError }: ToolReport): string[] {
  if (diff)
    return paintDiff(
      diff
        .split('\n')
        .filter((line) => /^[+-](?![+-]{2})/.test(line))
        .join('\n'),
      colors,
    );
  const lines = text
    .trimEnd()
    .split('\n')
    .map((line) => safeLine(oneLine(line, 60)));
  if (name === 'read' && !isError) return [dim(`${lines.length} lines`)];
  // The runner lists each test, and then repeats the failures with their stacks.
  const verdicts = new Set(lines.filter((line) => /^[✔✖] .*ms\)$|^\d+ !== \d+$/.test(line)));
  if (verdicts.size === 0) return lines.slice(0, 5).map(isError ? red : dim);
  return [...verdicts].map((line) => (line.startsWith('✔') ? green : red)(line.replace(/ \(.*ms\)$/, '')));
}
