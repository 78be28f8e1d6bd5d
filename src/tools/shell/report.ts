import { stripVTControlCharacters } from 'node:util';
import { headAndTail } from '../../contract/text.ts';
import { resultRoom } from '../define.ts';
import type { ManagedProcess, Outcome } from '../processes/managed-process.ts';
import type { Job } from '../processes/processes.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import type { ToolResult } from '../tool.ts';

/** Terminal output as plain text, with no escape codes or control characters. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

/** A command's unread output, and then how the command stands. */
export function report(process: ManagedProcess, sandbox: Sandbox): ToolResult {
  const text = plainText(process.output.take().text + (process.screen?.takeChanges() ?? ''));
  const { outcome } = process;
  const { background } = process.record;
  const failed = outcome !== undefined && hasFailed(outcome);
  const lines = [
    text.replace(/\n$/, '') || (background ? '(no new output)' : '(no output)'),
    `[${outcome ? ending(outcome) : 'Still running.'}]`,
    outcome?.leftProcesses &&
      !process.screen &&
      '[It left processes running, which were ended. To keep one, run it with background: true, and without & or nohup.]',
    outcome?.gone === false && '[Its end could not be verified: some of its processes may still be running.]',
    ...sandbox.explain(headAndTail(text, resultRoom), failed),
  ];
  return { text: lines.filter(Boolean).join('\n'), isError: failed };
}

/** As `report`, for a job, whose end then needs no notice. */
export function reportJob(job: Job): ToolResult {
  job.isEndTold ||= job.process.outcome !== undefined;
  return report(job.process, job.sandbox);
}

export function hasFailed({ cause, code }: Outcome): boolean {
  return cause !== 'exited' || code !== 0;
}

export function ending({ cause, code, signal }: Outcome): string {
  if (cause === 'stopped') return 'Stopped before it finished.';
  if (cause === 'timed_out') return 'Timed out. If it needs longer, raise timeoutMs or use background: true.';
  return signal ? `Killed by ${signal}.` : `Exit code ${code}.`;
}
