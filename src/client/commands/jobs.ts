import { roughDuration } from '../../contract/duration.ts';
import type { JobSummary } from '../../contract/job.ts';
import { type Face, leaveIt, offer, showWhole } from './face.ts';

export async function jobs(face: Face): Promise<void> {
  const { client, sessionId } = face;
  const all = await client.jobs.list(sessionId);
  if (all.length === 0) return face.say('This Session has no background jobs.');
  const choices = all
    .toSorted((a, b) => Number(Boolean(a.ending)) - Number(Boolean(b.ending)) || b.startedAt - a.startedAt)
    .map((job) => ({ value: job.jobId, label: job.command, hint: standingOf(job) }));
  await showJob(face, await face.choose({ title: "Show which job's output?", choices }));
}

async function showJob(face: Face, jobId: string): Promise<void> {
  const { client, sessionId } = face;
  const job = await client.jobs.read(sessionId, jobId);
  showWhole(face, `${job.command} · ${standingOf(job)}`, job.output.trim() ? job.output : '(no output)');
  if (job.ending) return;
  await offer(face, job.command, [
    leaveIt,
    { label: 'Show its output again', run: () => showJob(face, jobId) },
    {
      label: 'Stop it',
      async run() {
        const { gone } = await client.jobs.stop(sessionId, jobId);
        if (!gone) throw new Error('The job was told to stop, but was not seen to end. It may still run.');
        face.say(`Stopped: ${job.command}`);
      },
    },
  ]);
}

function standingOf({ ending, startedAt }: JobSummary): string {
  return ending ?? `Running for ${roughDuration(Math.max(1000, Date.now() - startedAt))}`;
}
