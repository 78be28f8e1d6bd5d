// A job's end is told once: by the call that reads it, or else by a notice. It never starts a Run, which would spend unasked.
import { oneLine } from '../contract/text.ts';
import { ending } from '../tools/shell/report.ts';
import type { SessionParts } from './session-parts.ts';

/** Call it before a request, since a notice among a reply's calls would part them. */
export function noteEndedJobs({ id, services, transcript }: SessionParts, runId?: string): void {
  for (const job of services.processes.jobsOf(id)) {
    const { outcome, record } = job.process;
    if (!outcome || job.isEndTold) continue;
    job.isEndTold = true;
    const command = oneLine(record.command, 80);
    transcript.append({
      type: 'notice',
      text: `A background job has ended: ${command}. ${ending(outcome)}`,
      toModel: `The job "${record.id}" (${command}) has ended. ${ending(outcome)} job_output gives what you have not read of it.`,
      runId,
    });
  }
}

/** So that a person who waits for the job sees its end. The model reads it with their next message. */
export function noteEndedJobsIfIdle(session: SessionParts): void {
  const { journal, root } = session;
  if (session === root && !journal.isClosed && journal.row.session.state === 'idle') noteEndedJobs(session);
}
