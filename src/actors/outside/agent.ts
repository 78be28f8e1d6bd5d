import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk';
import { type Actor, type SnapshotFrom, waitFor } from 'xstate';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import type { RunError } from '../../contract/run.ts';
import { oneLine, redact, tail } from '../../contract/text.ts';
import { within } from '../../contract/waits.ts';
import { type NextWork, sendIfActive } from '../../machines/effects.ts';
import { type OutsideAgentMachineEvent, outsideAgentMachine } from '../../machines/outside-agent.ts';
import { AcpLink, type Listener } from '../../providers/protocols/acp.ts';
import { explained } from '../../system/own-fault.ts';
import type { ManagedProcess } from '../../tools/processes/managed-process.ts';
import type { Processes } from '../../tools/processes/processes.ts';
import { Driver, type Supervisor } from '../driver.ts';

/** All that a process depends on. A turn that needs another gets a new process. */
export interface AgentLaunch {
  name: string;
  argv: string[];
  env: Env;
  workDir: string;
  model?: string;
}

export interface AgentOwner {
  sessionId: string;
  runId: string;
  owner: string;
}

interface Turn {
  prompt: ContentBlock[];
  listener: Listener & { readonly isTidy: boolean };
  stopReason?: StopReason;
}

/** The exit codes with which a shell says that it could not start a program. */
const notStarted: Record<number, string> = { 126: 'is not executable', 127: 'was not found' };

const driver = new Driver<OutsideAgent>();

/** `outsideAgentMachine`, given its effects. */
export class OutsideAgent {
  static readonly #machine = outsideAgentMachine.provide({
    actors: {
      start: driver.work((agent, signal) => agent.#orFault(agent.#start(signal))),
      prompt: driver.work((_, signal, prompt: NextWork) => prompt(signal)),
      endProcess: driver.work((agent) => agent.#endProcess()),
    },
    actions: { cancel: driver.act((agent) => agent.#link?.cancel()) },
  });

  readonly actorId: string = randomUUID();
  /** The last entry that its conversation holds. */
  knownEntryId: string | undefined;
  hasChosenModel = false;
  readonly #actor: Actor<typeof outsideAgentMachine>;
  #spawning: Promise<ManagedProcess> | undefined;
  #process: ManagedProcess | undefined;
  #link: AcpLink | undefined;

  constructor(
    readonly launch: AgentLaunch,
    private readonly agentOwner: AgentOwner,
    private readonly processes: Processes,
    supervisor: Supervisor,
    onDone: () => void,
  ) {
    const { name } = launch;
    this.#actor = driver.create(this, OutsideAgent.#machine, {
      supervisor,
      actorId: this.actorId,
      label: name,
      parentId: agentOwner.runId,
      origin: { input: { name } },
      onChange: ({ status }) => status === 'done' && onDone(),
    });
    this.#actor.start();
  }

  get snapshot(): SnapshotFrom<typeof outsideAgentMachine> {
    return this.#actor.getSnapshot();
  }

  get takesImages(): boolean {
    return this.#link?.takesImages === true;
  }

  send(event: OutsideAgentMachineEvent): void {
    sendIfActive(this.#actor, event);
  }

  /** Resolves once it is idle, or over. */
  async settled(): Promise<void> {
    await waitFor(this.#actor, (it) => it.matches('idle') || it.status !== 'active');
  }

  /** Gives no reason where it did not answer. From now on its process is for this Run's owner's Exit to end. */
  async take({ runId, owner }: AgentOwner, turn: Turn): Promise<StopReason | undefined> {
    if (this.#process) Object.assign(this.#process.record, { runId, owner });
    this.send({ type: 'turn.began', next: () => this.#orFault(this.#prompt(turn)) });
    await this.settled();
    return turn.stopReason;
  }

  end(): Promise<void> {
    this.send({ type: 'end.requested' });
    return this.settled();
  }

  /** For one that is `unknown`: resolves if its processes do turn out to be gone. */
  async gone(): Promise<void> {
    if (this.#process && !this.#process.outcome?.gone) await once(this.#process, 'gone');
  }

  /** Lets go of it, and ends nothing. */
  close(): void {
    this.#actor.stop();
    this.#link?.close();
  }

  /** Why it ended, with its last words. */
  explain(secrets: readonly string[]): RunError {
    const { name, argv } = this.launch;
    const { fault = { kind: 'provider', message: 'was ended.' } } = this.snapshot.context;
    const { code } = this.#process?.outcome ?? {};
    const obstacle = code && !this.knownEntryId && notStarted[code];
    const quote = (where: string, text = ''): string => {
      const words = oneLine(tail(redact(text, secrets), limits.previewLength), limits.previewLength);
      return words && `${where}: ${words}`;
    };
    const sentences = [
      `The outside agent "${name}"`,
      obstacle
        ? `did not start: \`${argv[0]}\`, or a program that it runs, ${obstacle}. Install it, or give its path as the command.`
        : fault.message,
      code && `Its exit code was ${code}.`,
      quote('It printed what is not ACP', this.#link?.junk?.toString()),
      quote('Its stderr ends', this.#process?.output.take().text),
    ];
    const message = redact(sentences.filter(Boolean).join(' '), secrets);
    return { kind: obstacle ? 'config' : fault.kind, message };
  }

  async #start(signal: AbortSignal): Promise<OutsideAgentMachineEvent> {
    const { name, argv, env, workDir, model } = this.launch;
    this.#spawning = this.processes.startService({
      ...this.agentOwner,
      label: name,
      argv,
      env,
      workDir,
      signal,
    });
    const process = await this.#spawning;
    this.#process = process;
    signal.throwIfAborted();
    process.windDown = () => this.#askToStop(process);
    this.#link = new AcpLink(process.pipes, (fault) => this.send({ type: 'end.requested', fault }));
    this.hasChosenModel = await this.#link.open(workDir, model);
    return { type: 'conversation.opened' };
  }

  async #prompt(turn: Turn): Promise<OutsideAgentMachineEvent> {
    turn.stopReason = await this.#link?.prompt(turn.prompt, turn.listener);
    return { type: 'turn.ended', tidy: turn.listener.isTidy };
  }

  async #endProcess(): Promise<OutsideAgentMachineEvent> {
    this.#link?.close();
    const process = await this.#spawning?.catch(() => undefined);
    return { type: 'process.ended', gone: (await process?.end()) ?? true };
  }

  /** Its work may be done elsewhere, as that of `troupe acp` is, where only the protocol reaches. */
  async #askToStop({ pipes, finished }: ManagedProcess): Promise<void> {
    this.send({ type: 'stop.requested' });
    const stopped = waitFor(this.#actor, (it) => !it.matches('working'));
    await within(limits.outsideCancelMs, stopped);
    pipes.stdin.end();
    await within(limits.outsideLeaveMs, finished);
  }

  #orFault(work: Promise<OutsideAgentMachineEvent>): Promise<OutsideAgentMachineEvent> {
    return work.catch((error) => ({
      type: 'end.requested',
      fault: this.#link?.faultOf(error) ?? { kind: 'config', message: `failed: ${explained(error)}` },
    }));
  }
}
