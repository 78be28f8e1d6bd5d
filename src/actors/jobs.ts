// A Session's background jobs, as people see them. Its agents' jobs count as its own.
import type { JobSummary } from '../contract/job.ts';
import { oneLine } from '../contract/text.ts';
import type { Job, Processes } from '../tools/processes/processes.ts';
import { ending } from '../tools/shell/report.ts';

export function jobsIn(processes: Processes, sessionId: string, agents: { sessionId: string }[]): Job[] {
  return [{ sessionId }, ...agents].flatMap((it) => processes.jobsOf(it.sessionId));
}

export function summaryOf({ process: { record, outcome }, startedAt }: Job): JobSummary {
  const summary = { jobId: record.id, command: oneLine(record.command, 200), startedAt };
  // One whose end could not be verified may still run, and can be stopped again.
  return outcome?.gone ? { ...summary, ending: ending(outcome) } : summary;
}

export function runningOf(jobs: Job[]): JobSummary[] {
  return jobs.map(summaryOf).filter(({ ending }) => !ending);
}
