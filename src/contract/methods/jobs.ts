import { z } from 'zod';
import { id } from '../common.ts';
import { job } from '../job.ts';
import { read, write } from './declare.ts';

const ofJob = { args: ['sessionId', 'jobId'], params: { sessionId: id, jobId: id } } as const;

export const jobMethods = {
  'jobs.list': read({
    doc: 'The background jobs of a Session and its agents, running or lately ended.',
    args: ['sessionId'],
    params: { sessionId: id },
    result: z.array(job),
  }),
  'jobs.read': read({
    doc: "One job, with the end of its output, or its terminal's screen. It takes nothing from what the model has yet to read.",
    ...ofJob,
    result: job.extend({ output: z.string() }),
  }),
  'jobs.stop': write({
    doc: 'Ends a job and all that it started. `gone` says whether that was verified.',
    ...ofJob,
    result: z.object({ gone: z.boolean() }),
  }),
};
