import { randomUUID } from 'node:crypto';
import type { ProductClient } from '../../client/node.ts';
import { hasEnded, type Run } from '../../contract/run.ts';
import { exitCodeOf, exitCodes, Interrupted } from '../exit.ts';
import { note } from '../output.ts';
import { insist } from '../waiting.ts';
import { Job } from './job.ts';
import type { Printer } from './printers.ts';

/** One workflow in a Session made for it, followed to its end. `run` takes its name. */
export class WorkflowJob extends Job {
  private started?: Promise<{ runId: string }>;

  constructor(
    client: ProductClient,
    sessionId: string,
    report: Printer,
    waitForReset: boolean,
    private readonly args: string | Record<string, string>,
  ) {
    super(client, sessionId, report, waitForReset);
  }

  override async run(name: string): Promise<Run> {
    try {
      return await super.run(name);
    } catch (error) {
      // A refused start leaves no empty Session for `--continue` to find.
      const isRefused = exitCodeOf(error) === exitCodes.usage;
      if (isRefused) await this.started?.catch(() => this.client.sessions.delete(this.sessionId));
      throw error;
    }
  }

  override async stop(): Promise<void> {
    if (!this.started) throw new Interrupted();
    const { runId } = await this.started;
    await insist(() => this.client.workflows.stop(runId));
  }

  protected override async follow(name: string): Promise<Run> {
    const { client, sessionId, args, presence } = this;
    const requestId = randomUUID();
    this.started = insist(() => client.workflows.start({ sessionId, requestId, name, args, ...presence }));
    const { runId } = await this.started;
    const told = new Map<string, string>();
    for (;;) {
      const view = await this.watch.next();
      const { workflow, turn } = view.agents.find((agent) => agent.workflow?.runId === runId) ?? {};
      for (const { id, state } of workflow?.steps ?? []) {
        if (state !== 'pending' && state !== 'ready' && told.get(id) !== state) note(`${id}: ${state}`);
        told.set(id, state);
      }
      // A view leaves out the older of its idle agents.
      if (turn ? hasEnded(turn) : told.size > 0) return client.runs.await(runId);
      await this.reportAgentResets(runId, view);
      await this.answerAll(runId, view);
    }
  }
}
