import { randomBytes } from 'node:crypto';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import type { ProcessRecord } from '../../contract/process.ts';
import { noSandbox, type PreparedCommand, type Sandbox } from '../sandbox/sandbox.ts';
import { Family, markerName } from './family.ts';
import { ManagedProcess } from './managed-process.ts';
import { spawnHeld } from './spawn-held.ts';
import type { Screen } from './terminal.ts';

export interface ProcessLedger {
  /** The command begins only once this has resolved. */
  started(record: ProcessRecord): Promise<void>;
  /** Called only once all of it is verified gone. */
  ended(record: ProcessRecord): void;
}

interface Launch extends Omit<ProcessRecord, 'id' | 'pid' | 'startTime'> {
  /** It is disposed of once the command is gone, or has failed to start. */
  prepared: PreparedCommand;
  sandbox: Sandbox;
  workDir: string;
  timeoutMs?: number;
  /** For a service written for Node: it gets a channel that carries messages and sockets. */
  hasChannel?: boolean;
  /** Where `prepared` goes, if not to `workDir`. */
  folder?: string;
  /** For a job that runs in a terminal. Its input then stays open. */
  screen?: Screen;
  /** Once aborted, it keeps a command from beginning. */
  signal: AbortSignal;
}

/** With a `sessionId`, deleting that Session ends it. With an `owner`, that client's Exit does. */
interface ServiceLaunch
  extends Pick<Launch, 'workDir' | 'signal' | 'hasChannel' | 'timeoutMs'>,
    Partial<Pick<Launch, 'sessionId' | 'runId' | 'owner'>> {
  /** What its record calls it. The arguments are not stored, since they may hold a secret. */
  label: string;
  argv: string[];
  /** Its whole environment. */
  env: Env;
}

/** A command that runs in the background. */
export interface Job {
  process: ManagedProcess;
  sandbox: Sandbox;
  folder?: string;
  startedAt: number;
  /** For the secrets that its output may hold. */
  env: Env;
  /** What has been typed of a line that has not been entered. The gate judges it with the rest. */
  openLine: string;
  /** Whether the model knows that it has ended. */
  isEndTold: boolean;
}

/** Every command that a Host has started and not yet seen gone. */
export class Processes {
  /** Is told when a job of that Session has begun, and when one is gone. */
  onJobs: (sessionId: string) => void = () => {};
  private readonly live = new Map<string, ManagedProcess>();
  /** Finished jobs come in the order of their ends. */
  private readonly jobs = new Map<string, Job>();
  private readonly abandoned = new AbortController();

  constructor(private readonly ledger: ProcessLedger) {}

  /** Records a command, and only then lets it begin, so that no crash leaves an unrecorded orphan. */
  async start(launch: Launch): Promise<ManagedProcess> {
    const { prepared, sandbox, workDir, timeoutMs, signal, hasChannel, folder, screen, ...facts } = launch;
    const id = randomBytes(6).toString('hex');
    const dispose = (): Promise<void> => prepared.dispose().catch(() => {});
    const env = { ...prepared.env, [markerName]: id };
    const held = await spawnHeld(prepared, env, workDir, {
      ...facts,
      hasChannel,
      hasInput: screen !== undefined,
    }).catch(async (error: unknown) => {
      await dispose();
      throw error;
    });
    const record = { ...facts, id, pid: held.pid, startTime: held.startTime };
    const process = new ManagedProcess(record, held, screen);
    this.live.set(id, process);
    process.once('gone', () => {
      this.live.delete(id);
      void dispose();
    });

    try {
      this.abandoned.signal.throwIfAborted();
      if (record.background) this.requireRoomForJob(record.sessionId);
      const running = { id, pid: held.pid, pauseTimeout: () => process.pauseTimeout() };
      await Promise.all([this.ledger.started(record), prepared.attach?.(running)]);
      this.abandoned.signal.throwIfAborted();
    } catch (error) {
      await process.end();
      throw error;
    }

    if (record.background) {
      this.jobs.set(id, {
        process,
        sandbox,
        folder,
        env,
        startedAt: Date.now(),
        openLine: '',
        isEndTold: false,
      });
      this.onJobs(record.sessionId);
    }
    if (this.live.has(id)) process.once('gone', () => this.retire(record));
    else this.retire(record);
    if (signal.aborted) await process.end();
    else process.release(timeoutMs);
    return process;
  }

  /** Starts a program to talk to through its `pipes`. Its stderr is its `output`; `finished` says when it has ended. */
  startService({
    label,
    argv,
    env,
    sessionId = '',
    runId = '',
    owner = '',
    ...rest
  }: ServiceLaunch): Promise<ManagedProcess> {
    const facts = { sessionId, runId, owner, command: label, background: false, service: true };
    return this.start({
      ...rest,
      ...facts,
      prepared: { argv, env, dispose: async () => {} },
      sandbox: noSandbox,
    });
  }

  /** The commands, without the services. */
  list(): ProcessRecord[] {
    return [...this.live.values()].map((process) => process.record).filter(({ service }) => !service);
  }

  /** The commands and services of those Sessions. */
  of(sessionIds: string[]): ManagedProcess[] {
    return [...this.live.values()].filter(({ record }) => sessionIds.includes(record.sessionId));
  }

  /** A Session's jobs, running or lately finished. */
  jobsOf(sessionId: string): Job[] {
    return [...this.jobs.values()].filter((job) => job.process.record.sessionId === sessionId);
  }

  /** Ends the chosen commands and services side by side. One that is not verified gone stays listed. */
  end(which: (record: ProcessRecord) => boolean): Promise<{ id: string; gone: boolean }[]> {
    const chosen = [...this.live.values()].filter((process) => which(process.record));
    return Promise.all(chosen.map(async (process) => ({ id: process.record.id, gone: await process.end() })));
  }

  /** Lets go of every command and kills nothing, as a crashed Host would. */
  abandon(): void {
    this.abandoned.abort(new Error('The command did not start: the Host has stopped.'));
    for (const process of this.live.values()) process.abandon();
    this.live.clear();
    this.jobs.clear();
  }

  /** The new job is already in the list. */
  private requireRoomForJob(sessionId: string): void {
    const running = this.list().filter((record) => record.background);
    if (running.filter((record) => record.sessionId === sessionId).length > limits.jobsPerSession) {
      throw new Error(
        `This Session already runs ${limits.jobsPerSession} jobs. End one with job_kill first.`,
      );
    }
    if (running.length > limits.jobsPerHost) {
      throw new Error(
        `This Host already runs ${limits.jobsPerHost} jobs. End one, or wait for one to finish.`,
      );
    }
  }

  private retire(record: ProcessRecord): void {
    try {
      this.ledger.ended(record);
    } catch {
      // The record then outlives its process, and the next Host finds nothing to end.
    }
    const job = this.jobs.get(record.id);
    if (!job) return;
    this.jobs.delete(record.id);
    this.jobs.set(record.id, job);
    const finished = [...this.jobs.keys()].filter((id) => !this.live.has(id));
    for (const id of finished.slice(0, -limits.finishedJobs)) this.jobs.delete(id);
    this.onJobs(record.sessionId);
  }
}

/**
 * Ends what a lost Host left running, and says whether it is verified gone. It signals only what is
 * proven to be the record's, by start time, marker or descent, and never a bare pid.
 */
export function endOrphan(record: ProcessRecord): Promise<boolean> {
  return new Family(record).end(false);
}
