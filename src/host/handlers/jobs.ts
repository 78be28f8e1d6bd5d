import { jobsIn, summaryOf } from '../../actors/jobs.ts';
import { hookVariablesOf } from '../../actors/sandbox/surroundings.ts';
import type { SessionActor } from '../../actors/session.ts';
import { secretsOf } from '../../actors/tool-call/secrets.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { tail } from '../../contract/text.ts';
import type { Job } from '../../tools/processes/processes.ts';
import { plainText } from '../../tools/shell/report.ts';
import { handle } from './handler.ts';

export const jobHandlers = handle({
  'jobs.list': async ({ sessionId }, { host }) => jobsOf(await host.sessions.open(sessionId)).map(summaryOf),

  async 'jobs.read'({ sessionId, jobId }, { host }) {
    const session = await host.sessions.open(sessionId);
    const job = findJob(session, jobId);
    const { services, project } = session;
    const secrets = secretsOf(services.environment, project.workDir, job.env, hookVariablesOf(session))
      .learnFrom(job.process.record.command, job.folder)
      .refresh();
    // Struck before it is cut, since half a secret would not be found.
    const output = tail(secrets.strike(plainText(job.process.latest)), limits.jobTailLength);
    return { ...summaryOf(job), output: output.toWellFormed() };
  },

  async 'jobs.stop'({ sessionId, jobId }, { host }) {
    return { gone: await findJob(await host.sessions.open(sessionId), jobId).process.end() };
  },
});

function jobsOf({ id, root, agents, services }: SessionActor): Job[] {
  return jobsIn(services.processes, id, root.id === id ? agents.all : []);
}

function findJob(session: SessionActor, jobId: string): Job {
  const job = jobsOf(session).find(({ process }) => process.record.id === jobId);
  if (job) return job;
  throw new TroupeError('not_found', 'This Session has no such job. Jobs do not outlive the Host.', {
    jobId,
  });
}
