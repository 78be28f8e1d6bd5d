import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { jobNames, timeoutAs } from '../aliases.ts';
import { defineTool } from '../define.ts';
import type { Job } from '../processes/processes.ts';
import { findJob, jobId } from './jobs.ts';
import { reportJob } from './report.ts';
import { untilPrompt } from './waiting.ts';

const named: Record<string, string> = {
  enter: '\n',
  tab: '\t',
  space: ' ',
  esc: '\x1b',
  escape: '\x1b',
  backspace: '\x7f',
};
const arrows: Record<string, string> = { up: 'A', down: 'B', right: 'C', left: 'D', end: 'F', home: 'H' };
const interrupt = '\x03';

interface Typing {
  text?: string;
  keys?: string[];
}

export const jobInput = defineTool({
  name: 'job_input',
  description: 'Type into a job that has a terminal, and get its output up to its next prompt.',
  input: z.object({
    jobId,
    text: z.string().optional(),
    keys: z
      .array(z.string())
      .optional()
      .describe('Pressed after text, in place of the usual enter: ctrl-c, ctrl-d, tab, esc, down…'),
    waitMs: z.int().min(0).optional().describe(`The longest wait. Default: ${limits.promptWaitMs}.`),
  }),
  aliases: {
    names: ['write_stdin'],
    params: { jobId: jobNames, text: ['input', 'chars', 'command'], waitMs: ['yield_time_ms'] },
    convert: { timeout: timeoutAs('waitMs') },
    unused: ['max_output_tokens'],
  },
  changesFiles: true,
  intent({ jobId, ...typing }, place) {
    const job = findJob(jobId, place.jobs?.() ?? []);
    const typed = keystrokes(typing, job);
    // To wait or to interrupt does no more than job_output and job_kill, which are free.
    if (typed.replaceAll(interrupt, '') === '') return { kind: 'none' };
    const unsandboxed = job.sandbox.observation.state !== 'applied';
    return { kind: 'shell', command: job.openLine + typed, folder: job.folder, unsandboxed, typedInto: job };
  },
  async run({ jobId, waitMs = limits.promptWaitMs, ...typing }, context) {
    const job = findJob(jobId, context.processes.jobsOf(context.sessionId));
    const typed = keystrokes(typing, job);
    if (job.process.state !== 'running' && typed) {
      await job.process.finished;
      return { text: `Nothing was typed, since the job has ended.\n${reportJob(job).text}`, isError: true };
    }
    job.process.type(typed.replaceAll('\n', '\r'));
    job.openLine = openLineOf(job.openLine + typed);
    await untilPrompt(job.process, waitMs, context);
    return reportJob(job);
  },
});

/** With `\n` for Enter. */
function keystrokes({ text, keys }: Typing, { process: { screen }, openLine }: Job): string {
  if (!screen) throw new Error('This job has no terminal. To type into it, start it with terminal: true.');
  const lines = text?.replace(/\r\n?/g, '\n');
  // Text that ends in a control key, as in "\u0003", has had its last key.
  const pressed = keys ?? (lines === undefined || /\p{Cc}$/u.test(lines) ? [] : ['enter']);
  const typed = (lines ?? '') + pressed.map((key) => keyOf(key, screen.hasApplicationKeys)).join('');
  const entered = typed.replaceAll('\r', '\n');
  if ((openLine + entered).split('\n').some((line) => Buffer.byteLength(line) > limits.typedLineBytes)) {
    throw new Error(
      `Nothing was typed: a terminal drops what is past ${limits.typedLineBytes} bytes in a line. Put it in a file.`,
    );
  }
  return entered;
}

function keyOf(key: string, hasApplicationKeys: boolean): string {
  if ([...key].length === 1) return key;
  const name = key.toLowerCase();
  if (Object.hasOwn(named, name)) return named[name] ?? '';
  if (Object.hasOwn(arrows, name)) return `\x1b${hasApplicationKeys ? 'O' : '['}${arrows[name]}`;
  const [, letter] = /^(?:ctrl[-+]|c-|\^)([a-z\\\]])$/.exec(name) ?? [];
  if (letter) return String.fromCharCode(letter.charCodeAt(0) % 32);
  const known = [...Object.keys(named), ...Object.keys(arrows)].join(', ');
  throw new Error(
    `There is no key ${JSON.stringify(key)}. The keys are one character, ctrl-LETTER, ${known}.`,
  );
}

/** What a shell would still be holding: all since the last interrupt, or the last Enter that no backslash precedes. */
function openLineOf(typed: string): string {
  return (
    typed
      .slice(typed.lastIndexOf(interrupt) + 1)
      .split(/(?<!\\)\n/)
      .at(-1) ?? ''
  );
}
