import type { ChildProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { type Actor, createActor, fromPromise, type SnapshotFrom, waitFor } from 'xstate';
import { Countdown } from '../../contract/countdown.ts';
import { limits } from '../../contract/limits.ts';
import type { ProcessRecord } from '../../contract/process.ts';
import { within } from '../../contract/waits.ts';
import { dotted } from '../../machines/chart.ts';
import { sendIfActive } from '../../machines/effects.ts';
import {
  type ManagedProcessEvent,
  managedProcessMachine,
  type ProcessFindings,
  type ProcessOutcome,
} from '../../machines/managed-process.ts';
import { Family } from './family.ts';
import { Output } from './output.ts';
import type { HeldProcess } from './spawn-held.ts';
import type { Screen } from './terminal.ts';

export type Outcome = ProcessOutcome;

/** `provide` rebuilds a whole machine, so it is called once, and the effects look their process up. */
const owners = new WeakMap<object, ManagedProcess>();

function ownerOf({ system }: { system: object }): ManagedProcess {
  const owner = owners.get(system);
  if (!owner) throw new Error('This actor belongs to no managed process.');
  return owner;
}

/** One command, from its held start to its verified end: `managedProcessMachine`, given its effects. */
export class ManagedProcess extends EventEmitter<{ output: [text: string]; gone: [] }> {
  private static readonly machine = managedProcessMachine.provide({
    actors: {
      drain: fromPromise((call) => ownerOf(call).drain()),
      terminate: fromPromise((call) => ownerOf(call).terminate(true, call.signal)),
      terminateAgain: fromPromise((call) => ownerOf(call).terminate(false, call.signal)),
    },
    actions: {
      begin: (call, { timeoutMs }) => ownerOf(call).begin(timeoutMs),
      stopTimeout: (call) => void ownerOf(call).pauseTimeout(),
      closeInput: (call) => void ownerOf(call).held.child.stdin?.destroy(),
    },
  });

  readonly output: Output;
  /** Resolves after the first try at ending it, whatever prompted that. */
  readonly finished: Promise<Outcome>;
  /** A bounded chance to wind down by its own protocol, before any signal. */
  windDown?: () => Promise<unknown>;

  private readonly family: Family;
  private readonly exited: Promise<unknown>;
  private readonly closed: Promise<unknown>;
  private readonly actor: Actor<typeof managedProcessMachine> = createActor(ManagedProcess.machine);
  private tail = '';
  private drawn: Promise<void> | undefined;
  private timeout: Countdown | undefined;

  constructor(
    readonly record: ProcessRecord,
    private readonly held: HeldProcess,
    readonly screen?: Screen,
  ) {
    super();
    const { child, stream } = held;
    this.family = new Family(record, held.startedAt);
    // With room for the notes that follow it, or a second cut would hide how much the first one dropped.
    const commandBytes = record.background
      ? limits.jobOutputBytes
      : limits.toolOutputBytes - limits.toolResultLength;
    this.output = new Output(record.service ? limits.serviceOutputBytes : commandBytes);
    this.exited = new Promise((resolve) => child.once('exit', resolve));
    this.closed = new Promise((resolve) => stream.once('close', resolve).on('error', resolve)).then(
      () => this.drawn,
    );
    this.finished = new Promise((resolve, reject) => {
      const next = ({ value, context }: SnapshotFrom<typeof managedProcessMachine>): void => {
        if (value === 'gone') this.emit('gone');
        if (context.outcome) resolve(context.outcome);
      };
      this.actor.subscribe({ next, error: reject });
    });
    owners.set(this.actor.system, this);
    this.actor.start();
    child.once('exit', () => this.send({ type: 'process.exited' }));
    void this.finished.then(async ({ gone }) => {
      // What held the output open may yet end by itself.
      if (!gone) await this.closed.then(() => this.end());
    });

    screen?.onAnswer((answer) => child.stdin?.writableNeedDrain || this.type(answer));
    stream.setEncoding('utf8').on('data', (text: string) => {
      const hear = (kept: string): void => {
        this.output.append(kept);
        // More than is shown, so that a secret at the cut is whole when it is struck.
        if (record.background) this.tail = (this.tail + kept).slice(-4 * limits.jobTailLength);
        this.emit('output', text);
        setImmediate(() => stream.resume());
      };
      // One chunk a turn of the event loop, so that a flood leaves time for other Sessions.
      stream.pause();
      if (screen) this.drawn = screen.draw(text).then(hear);
      else hear(text);
    });
  }

  get state(): string {
    return dotted(this.actor.getSnapshot().value);
  }

  /** Set once the first try at ending it is over. */
  get outcome(): Outcome | undefined {
    return this.actor.getSnapshot().context.outcome;
  }

  /** What a job has printed last, or what its terminal shows, whether or not the model has read it. */
  get latest(): string {
    return this.screen?.text ?? this.tail;
  }

  /** A service's own two ends. */
  get pipes(): { stdin: Writable; stdout: Readable } {
    const { stdin, stdout } = this.held.child;
    if (!this.record.service || !stdin || !stdout) throw new Error('Only a service has pipes.');
    return { stdin, stdout };
  }

  /** Of a service that was started with one. */
  get channel(): Pick<ChildProcess, 'on' | 'send'> {
    return this.held.child;
  }

  /** Lets the command begin. */
  release(timeoutMs?: number): void {
    this.send({ type: 'start.recorded', timeoutMs });
  }

  /** Sends keys to its terminal. */
  type(keys: string): void {
    const { stdin } = this.held.child;
    if (stdin?.writableNeedDrain)
      throw new Error('Nothing was typed: the job has yet to read its earlier input.');
    stdin?.write(keys);
  }

  /** Stops its timeout's clock, until what it gives is called. */
  pauseTimeout(): () => void {
    return this.timeout?.pause() ?? (() => {});
  }

  /** Ends all of it, and says whether it is verified gone. After a try that failed, it tries again. */
  async end(): Promise<boolean> {
    if (this.windDown && !this.actor.getSnapshot().matches('abandoned')) await this.windDown();
    this.send({ type: 'end.requested' });
    const hasTried = (it: SnapshotFrom<typeof managedProcessMachine>): boolean =>
      it.context.outcome !== undefined && !it.hasTag('ending');
    return (await waitFor(this.actor, hasTried)).matches('gone');
  }

  /** Lets go of it, and from now on signals nothing. */
  abandon(): void {
    this.send({ type: 'host.crashed', findings: this.findings(false) });
    this.removeAllListeners();
    this.held.stream.destroy();
    this.held.child.stdout?.destroy();
    if (this.held.child.connected) this.held.child.disconnect();
    this.held.child.unref();
  }

  private send(event: ManagedProcessEvent): void {
    sendIfActive(this.actor, event);
  }

  private begin(timeoutMs: number | undefined): void {
    this.held.child.stdin?.write('\n');
    if (!this.record.service && !this.screen) this.held.child.stdin?.end();
    if (timeoutMs !== undefined)
      this.timeout = new Countdown(timeoutMs, () => this.send({ type: 'time.expired' }));
  }

  private async drain(): Promise<void> {
    await within(limits.outputDrainMs, this.closed);
  }

  private async terminate(ownsGroup: boolean, signal: AbortSignal): Promise<ProcessFindings> {
    // Output that stays open shows that a process has slipped away unseen.
    const gone =
      (await this.family.end(ownsGroup, signal)) &&
      (await within(limits.killConfirmMs, Promise.all([this.exited, this.closed])));
    return this.findings(gone);
  }

  private findings(gone: boolean): ProcessFindings {
    const { exitCode: code, signalCode: signal } = this.held.child;
    return { code, signal, hadDescendants: this.family.hadDescendants, gone };
  }
}
