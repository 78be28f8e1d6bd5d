import type { Env } from '../../../contract/common.ts';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { RunningCommand, ShellCommand } from '../sandbox.ts';

/** Where a command wants to connect: a site by its origin, or a port of the user's own loopback. */
export interface Destination {
  kind: 'site' | 'port';
  value: string;
  /** The allowed name that led to this private address. */
  via?: string;
}

/** `why` is for the model. Without `isFinal`, the same connection is judged anew. */
export type Answer = { isAllowed: true } | { isAllowed: false; why: string; isFinal: boolean };

export type JudgeConnection = (
  destination: Destination,
  asker: {
    background: boolean;
    /** Aborts when the answer is no longer needed. */
    signal: AbortSignal;
    /** Call it before anybody is asked. */
    onAsking(): void;
    /** Whether the command is gone, so that an answer can only serve the next. */
    hasEnded(): boolean;
  },
) => Promise<Answer>;

/** One command's connections: what was decided of them, and what the model has yet to be told. */
export class Traffic {
  running: RunningCommand | undefined;
  readonly #answers = new Map<string, Promise<Answer>>();
  /** One question at a time, since its answer may be a grant that covers the next. */
  readonly #turns = new TaskQueue();
  readonly #notes = new Set<string>();
  readonly #ended = new AbortController();
  readonly #dropped = new AbortController();

  constructor(
    private readonly command: ShellCommand,
    private readonly gate: { judgeConnection: JudgeConnection; hostEnv: Env },
  ) {}

  get isJob(): boolean {
    return this.command.background;
  }

  /** Where the user's own proxy may be named, the first that does so counting. */
  get environments(): Env[] {
    return [this.command.env, this.gate.hostEnv];
  }

  /** It never rejects. */
  judge(destination: Destination): Promise<Answer> {
    const key = `${destination.kind} ${destination.value}`;
    const known = this.#answers.get(key);
    if (known) return known;
    if (this.#answers.size >= limits.destinationsPerCommand) {
      const why = `The sandbox refused further hosts, past ${limits.destinationsPerCommand} for one command.`;
      this.note(why);
      return Promise.resolve({ isAllowed: false, why, isFinal: true });
    }
    const answer = this.#turns.add(() => this.#ask(destination));
    this.#answers.set(key, answer);
    void answer.then((it) => it.isAllowed || it.isFinal || this.#answers.delete(key));
    return answer;
  }

  note(text: string): void {
    if (this.#notes.size < limits.notesPerCommand) this.#notes.add(text);
  }

  takeNotes(): string[] {
    const notes = [...this.#notes];
    this.#notes.clear();
    return notes;
  }

  /** Its processes are gone. A job has no call left to wait for its questions. */
  end(): void {
    this.#ended.abort();
    if (this.isJob) this.#dropped.abort();
  }

  /** Many programs give up long before a person answers. The question then stays, for the next try. */
  async settle(hasFailed: boolean): Promise<void> {
    if (!hasFailed) this.#dropped.abort();
    await this.#turns.onIdle();
  }

  async #ask(destination: Destination): Promise<Answer> {
    const { background, signal: stop } = this.command;
    const hasEnded = (): boolean => this.#ended.signal.aborted;
    const resumes: (() => void)[] = [];
    const answer = await this.gate
      .judgeConnection(destination, {
        background,
        signal: background ? this.#dropped.signal : AbortSignal.any([this.#dropped.signal, stop]),
        onAsking: () => void resumes.push(this.running?.pauseTimeout() ?? (() => {})),
        hasEnded,
      })
      .catch((error): Answer => ({ isAllowed: false, why: messageOf(error), isFinal: false }));
    for (const resume of resumes) resume();
    if (!answer.isAllowed) this.note(answer.why);
    else if (hasEnded() && resumes.length > 0) {
      this.note(
        `It ended while the user was asked about ${nameOf(destination)}, which is now allowed. Run it again.`,
      );
    }
    return answer;
  }
}

export function nameOf({ kind, value }: Destination): string {
  return kind === 'port' ? `port ${value} of this machine` : value;
}
