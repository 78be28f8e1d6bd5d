// The requests that one connection has in flight, and which of them a server's question belongs to.

import { EventEmitter, once } from 'node:events';
import type { ElicitResult } from '@modelcontextprotocol/client';
import { Countdown, timeoutSignal } from '../../../contract/countdown.ts';
import { limits } from '../../../contract/limits.ts';

/** Whom a request is for. */
export interface Caller {
  /** The Session that people see. */
  sessionId: string;
  signal: AbortSignal;
  progress(text: string): void;
  /** Puts a server's question to that Session, until `signal` aborts. */
  elicit(request: unknown, signal: AbortSignal): Promise<ElicitResult>;
}

/** One request, with a clock that stands still while a person is asked. The SDK's own can't be paused. */
export class Call {
  /** What the model should know beside the server's answer. */
  readonly notes = new Set<string>();
  /** Aborts when it is stopped, or its time is up. */
  readonly signal: AbortSignal;
  readonly #late = new AbortController();
  readonly #over = new AbortController();
  readonly #silence: Countdown;
  readonly #whole: Countdown;

  constructor(
    readonly caller: Caller,
    timeoutMs: number,
  ) {
    this.signal = AbortSignal.any([caller.signal, this.#late.signal]);
    const giveUp = (): void => this.#late.abort('It took too long.');
    this.#silence = new Countdown(timeoutMs, giveUp);
    this.#whole = new Countdown(Math.max(timeoutMs, limits.mcpCallMaxMs), giveUp);
  }

  get isLate(): boolean {
    return this.#late.signal.aborted;
  }

  get isOver(): boolean {
    return this.#over.signal.aborted;
  }

  /** The server has shown that it is at work. */
  rewind(): void {
    this.#silence.refresh();
  }

  /** Until what it gives is called. */
  pause(): () => void {
    const resumes = [this.#silence.pause(), this.#whole.pause()];
    return () => {
      for (const resume of resumes) resume();
      this.rewind();
    };
  }

  async elicit(request: unknown, ...more: AbortSignal[]): Promise<ElicitResult> {
    const resume = this.pause();
    const signal = AbortSignal.any([this.signal, this.#over.signal, ...more]);
    return this.caller.elicit(request, signal).finally(resume);
  }

  end(): void {
    this.#over.abort('The call is over.');
    this.#silence.stop();
    this.#whole.stop();
  }
}

export class Calls {
  /** Those that the server may be working on. One that was given up stays a while, since it may still ask. */
  readonly #all = new Set<Call>();
  readonly #events = new EventEmitter().setMaxListeners(0);

  begin(caller: Caller, timeoutMs: number): Call {
    const call = new Call(caller, timeoutMs);
    this.#all.add(call);
    return call;
  }

  end(call: Call): void {
    call.end();
    if (call.signal.aborted) setTimeout(() => this.#all.delete(call), limits.mcpCallMs).unref();
    else this.#all.delete(call);
    this.#events.emit('ended');
  }

  /**
   * Before the 2026-07-28 revision, a question does not say which call it is from. That call can't end before it has
   * its answer, so other Sessions' calls are waited out. Where that leaves a doubt, nobody is asked.
   */
  async elicit(request: unknown, signal: AbortSignal): Promise<ElicitResult> {
    const atFirst = [...this.#all];
    const suspects = (): Call[] => atFirst.filter((it) => !it.isOver || it.signal.aborted);
    const open = (): Call[] => atFirst.filter((it) => !it.isOver);
    const isInDoubt = (): boolean => new Set(suspects().map(({ caller }) => caller.sessionId)).size > 1;
    const resumes = atFirst.map((it) => it.pause());
    const patience = timeoutSignal(limits.mcpAskerMs);
    try {
      while (isInDoubt() && open().length > 1 && !patience.aborted)
        await once(this.#events, 'ended', { signal: patience }).catch(() => {});
      if (isInDoubt()) {
        for (const { notes } of open()) notes.add(inDoubt);
        return { action: 'cancel' };
      }
      for (const call of atFirst) {
        if (call.isOver) continue;
        const answer = await call.elicit(request, signal);
        // Else it was from another call of that Session.
        if (!call.isOver) return answer;
      }
      return { action: 'cancel' };
    } finally {
      for (const resume of resumes) resume();
    }
  }
}

const inDoubt =
  '[The server asked a question while another Session had a call with it. Whose it was is unknown, so nobody was asked.]';
