import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import { within } from '../../contract/waits.ts';
import { jobNames, timeoutAs } from '../aliases.ts';
import { defineTool } from '../define.ts';
import type { ManagedProcess } from '../processes/managed-process.ts';
import type { Job } from '../processes/processes.ts';
import type { ToolContext } from '../tool.ts';
import { report } from './report.ts';

const jobId = z.string().min(1).describe('As bash gave it.');

/** A job that has only just begun gets this long to say something, which saves the model a call. */
const firstOutputMs = 1000;

export const jobOutput = defineTool({
  name: 'job_output',
  description:
    'Get what a background job has printed since you last asked, and whether it still runs. To await its end, set waitMs instead of asking again and again.',
  input: z.object({
    jobId,
    waitMs: z
      .int()
      .min(0)
      .optional()
      .describe('First wait up to this many milliseconds for the job to finish.'),
  }),
  aliases: { names: ['bash_output'], params: { jobId: jobNames }, convert: { timeout: timeoutAs('waitMs') } },
  intent: () => ({ kind: 'none' }),
  async run({ jobId, waitMs }, context) {
    const { process, sandbox } = findJob(jobId, context);
    if (waitMs === undefined) await someOutput(process, context.signal);
    else await within(Math.min(waitMs, limits.commandMaxTimeoutMs), process.finished, context.signal);
    return report(process, sandbox);
  },
});

export const jobKill = defineTool({
  name: 'job_kill',
  description:
    'End a background job and all that it started, and get its last output. End your jobs once you no longer need them.',
  input: z.object({ jobId }),
  aliases: { names: ['kill_shell', 'kill_bash'], params: { jobId: jobNames } },
  intent: () => ({ kind: 'none' }),
  async run({ jobId }, context) {
    const { process, sandbox } = findJob(jobId, context);
    const gone = await process.end();
    return { ...report(process, sandbox), isError: !gone, unconfirmed: !gone };
  },
});

function findJob(id: string, { processes, sessionId }: ToolContext): Job {
  const jobs = processes.jobsOf(sessionId);
  const job = jobs.find(({ process }) => process.record.id === id);
  if (job) return job;
  const known = jobs.map(({ process: { record } }) => `\n${record.id}: ${oneLine(record.command, 80)}`);
  const others =
    known.length > 0 ? `Its jobs are:${known.join('')}` : 'Jobs do not outlive a restart of the Host.';
  throw new Error(`This Session has no job ${JSON.stringify(id)}. ${others}`);
}

async function someOutput(process: ManagedProcess, signal: AbortSignal): Promise<void> {
  if (!process.output.isEmpty) return;
  let heard = (): void => {};
  const printed = new Promise<void>((resolve) => {
    heard = resolve;
  });
  process.on('output', heard);
  await within(firstOutputMs, Promise.race([printed, process.finished]), signal);
  process.off('output', heard);
}
