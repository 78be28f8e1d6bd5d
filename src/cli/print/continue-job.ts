import { randomUUID } from 'node:crypto';
import { whyNotContinue } from '../../contract/continuable.ts';
import { TroupeError } from '../../contract/errors.ts';
import type { Run } from '../../contract/run.ts';
import { Interrupted } from '../exit.ts';
import { insist } from '../waiting.ts';
import { Job } from './job.ts';

/** Continue on a Session's latest Run, followed to the end of the Run that this starts. */
export class ContinueJob extends Job {
  private started?: Promise<{ runId: string }>;

  override async stop(): Promise<void> {
    if (!this.started) throw new Interrupted();
    const { runId } = await this.started;
    await insist(() => this.client.runs.stop(runId));
  }

  protected override async follow(): Promise<Run> {
    const { client, sessionId, presence } = this;
    const first = await this.watch.next();
    const continues = first.runs.at(-1)?.runId;
    if (!continues) throw new TroupeError('conflict', whyNotContinue(first, continues) as string);
    const { allow, addDirs } = this.extras;
    const intent = { sessionId, runId: continues, requestId: randomUUID(), allow, addDirs, ...presence };
    this.started = insist(() => client.runs.continue(intent));
    const { runId } = await this.started;
    return this.followRun({ type: 'continued', sessionId, runId, continues }, first.head, first);
  }
}
