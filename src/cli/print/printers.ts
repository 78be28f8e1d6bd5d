import { describeReceipt, isWorrying } from '../../client/receipt.ts';
import { cardLines } from '../../client/undo/wording.ts';
import { localTime } from '../../contract/duration.ts';
import { limits } from '../../contract/limits.ts';
import type { Receipt } from '../../contract/receipt.ts';
import type { Run } from '../../contract/run.ts';
import type { Worktree } from '../../contract/session.ts';
import type { Statistics } from '../../contract/statistics.ts';
import { oneLine } from '../../contract/text.ts';
import { withHints } from '../hosting/hint.ts';
import { colorsFor, note, noteError, safe, safeLine, write, writeJson } from '../output.ts';
import type { Step } from './transcript.ts';

/** All that `-p` reports. With `--json` each is a line. */
export type Report =
  | Step
  /** Where the answer is the result's `output`, no reply is. */
  | (Extract<Step, { type: 'text' }> & { isAside: true })
  | { type: 'started'; sessionId: string; inputId: string; runId: string }
  /** In place of `started`, for `sessions continue`. */
  | { type: 'continued'; sessionId: string; runId: string; continues: string }
  /** The Run's state, as a dotted path. */
  | { type: 'state'; state: string }
  | { type: 'retry'; reason: string; waitMs: number }
  /** The Run, or that agent of it, waits for a usage limit to reset. */
  | { type: 'usage_limit'; resetAt: number; reason?: string; actorPath?: string }
  /** A person is about to be asked. */
  | { type: 'asking'; requestId: string }
  /** The command fails, with no result to give. */
  | { type: 'error'; code: string; message: string; continueCommand?: string }
  | ({ type: 'result'; continueCommand?: string; worktree?: Worktree; output?: unknown } & Pick<
      Receipt,
      'denied' | 'moreDenied'
    > &
      Pick<Run, 'sessionId' | 'runId' | 'phase' | 'result' | 'error' | 'receipt'> &
      Partial<Pick<Statistics, 'usage' | 'cost'>>);

export type Printer = (report: Report) => Promise<unknown>;

export const jsonPrinter: Printer = writeJson;

/** The answer goes to stdout, and all else to stderr. */
export function createTextPrinter(): Printer {
  const describe = createDescriber();
  let last: { itemId: string; endsLine: boolean } | undefined;
  /** The next reply is the rest of the last, which may have been cut in mid-word. */
  let isMidReply = false;

  async function endLine(): Promise<void> {
    if (!last || last.endsLine) return;
    last.endsLine = true;
    await write('\n');
  }

  return async (report) => {
    if ('isAside' in report) return;
    if (report.type === 'result' && report.output !== undefined) await writeJson(report.output);
    if (report.type === 'text') {
      if (last && last.itemId !== report.itemId && !isMidReply) await endLine();
      isMidReply = false;
      last = { itemId: report.itemId, endsLine: report.text.endsWith('\n') };
      await write(safe(report.text));
      return;
    }
    if (report.type === 'state') return;
    if (report.type === 'notice') isMidReply ||= report.joinsReplies === true;
    else if (report.type !== 'retry' && report.type !== 'usage_limit') isMidReply = false;
    // Progress starts on a line of its own, where both streams share a screen.
    if (!isMidReply || process.stdout.isTTY) await endLine();
    if (report.type === 'result' && report.error && report.phase !== 'interrupted')
      noteError(report.error.message);
    for (const line of describe(report)) note(line);
  };
}

function createDescriber(): (report: Report) => string[] {
  const { dim, cyan, yellow } = colorsFor(process.stderr);
  const announced = new Set<string>();
  let lastShown: string | undefined;

  function describeTool(tool: Extract<Step, { type: 'tool' }>): string[] {
    const wentWrong = tool.isError || tool.status === 'not_executed' || tool.status === 'unknown';
    const files = cardLines(tool, limits.listedFiles).map((line) => `  ${dim(safe(line))}`);
    if (!wentWrong && files.length === 0 && announced.has(tool.itemId)) return [];
    // Calls run side by side, so a failure or a list of files names its call again unless that is the line above.
    const lines =
      lastShown === tool.itemId
        ? []
        : [`${cyan('•')} ${safeLine(tool.check ? 'check' : tool.name)} ${dim(safeLine(tool.title))}`];
    announced.add(tool.itemId);
    lastShown = tool.itemId;
    if (!wentWrong) return [...lines, ...files];
    // A command's verdict is its last line.
    const cause =
      tool.text
        .trimEnd()
        .split('\n')
        .at(tool.name === 'bash' ? -1 : 0) || tool.status;
    return [...lines, `  ${yellow(safeLine(oneLine(cause, 200)))}`, ...files];
  }

  return (report) => {
    switch (report.type) {
      case 'tool':
        return describeTool(report);
      case 'notice':
        // What follows its first line may be a model's work.
        return [yellow(safe(report.text.replace(/.*/, withHints)))];
      case 'retry':
        return [
          yellow(`Trying again in ${Math.ceil(report.waitMs / 100) / 10} s: ${safeLine(report.reason)}`),
        ];
      case 'usage_limit': {
        const { actorPath = 'The turn', resetAt, reason = '' } = report;
        const wait = `${actorPath} waits until ${localTime(resetAt)} for a usage limit to reset. Ctrl-C stops it.`;
        return [yellow(safeLine(`${wait} ${reason}`.trimEnd()))];
      }
      case 'discarded':
        return [yellow('That reply was cut short, and does not count.')];
      case 'result': {
        const { phase, receipt } = report;
        const line = safeLine(describeReceipt(receipt));
        const done = receipt && line ? [(isWorrying(receipt) ? yellow : dim)(line)] : [];
        if (phase === 'interrupted') return [yellow('Stopped.'), ...done];
        return phase === 'unknown'
          ? [yellow('How the turn ended is unknown. Check its work before going on.'), ...done]
          : done;
      }
      default:
        return [];
    }
  };
}
