import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import { jobNames, timeoutAs } from '../aliases.ts';
import { defineTool } from '../define.ts';
import type { Job } from '../processes/processes.ts';
import { reportJob } from './report.ts';
import { untilEnd, untilOutput } from './waiting.ts';

export const jobId = z.string().min(1);

/** A job that has only just begun gets this long to say something, which saves the model a call. */
const firstOutputMs = 1000;

export const jobOutput = defineTool({
  name: 'job_output',
  description: 'Get what a background job has printed since you last asked, and whether it still runs.',
  input: z.object({
    jobId,
    waitMs: z
      .int()
      .min(0)
      .optional()
      .describe(
        `First wait for its end, at most this long (up to ${limits.commandMaxTimeoutMs}). Use it instead of polling.`,
      ),
  }),
  aliases: { names: ['bash_output'], params: { jobId: jobNames }, convert: { timeout: timeoutAs('waitMs') } },
  intent: () => ({ kind: 'none' }),
  async run({ jobId, waitMs }, context) {
    const job = findJob(jobId, context.processes.jobsOf(context.sessionId));
    if (waitMs !== undefined) await untilEnd(job.process, waitMs, context);
    else if (job.process.output.isEmpty) await untilOutput(job.process, firstOutputMs, context);
    return reportJob(job);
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
    const job = findJob(jobId, context.processes.jobsOf(context.sessionId));
    const gone = await job.process.end();
    return { ...reportJob(job), isError: !gone, unconfirmed: !gone };
  },
});

export function findJob(id: string, jobs: Job[]): Job {
  const job = jobs.find(({ process }) => process.record.id === id);
  if (job) return job;
  const known = jobs.map(({ process: { record } }) => `\n${record.id}: ${oneLine(record.command, 80)}`);
  const others =
    known.length > 0 ? `Its jobs are:${known.join('')}` : 'Jobs do not outlive a restart of the Host.';
  throw new Error(`This Session has no job ${JSON.stringify(id)}. ${others}`);
}
