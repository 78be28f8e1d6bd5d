import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelCall, ModelFailure, ModelOutcome, ModelRequest, ReplyPart } from '../contract/model.ts';
import type { Usage } from '../contract/statistics.ts';
import { unlessAborted } from '../contract/waits.ts';

export interface Reply {
  text?: string;
  thinking?: string;
  tools?: { name: string; input: unknown }[];
  /** Fails the request, after any text. A string is a failure that is not retried. */
  error?: string | Partial<ModelFailure>;
  /** After its text, the reply waits for this promise or, with `true`, for `model.release()`. */
  hold?: Promise<unknown> | boolean;
  /** Streams the text a word at a time, in real time. */
  chunkDelayMs?: number;
  usage?: Partial<Usage>;
}

type Responder = (request: ModelRequest) => Reply | undefined | Promise<Reply | undefined>;

/** Replies in order, or a function of the request. A request that gets no reply fails. */
export type Script = readonly Reply[] | Responder;

export interface TestModel {
  /** What was sent, in order. */
  readonly requests: readonly ModelRequest[];
  /** Adds replies. They come after those of a list, and before those of a function. */
  script(...replies: Reply[]): void;
  /** Resolves with the request of that number, from 1, once it has been made. */
  request(number: number): Promise<ModelRequest>;
  /** Lets the oldest reply with `hold: true` go on; or the next one, if none is held yet. */
  release(): void;
}

function exhausted(number: number): Reply {
  return { error: `The script has no more replies, and none for request ${number}. Add one to it.` };
}

export class ScriptedModel implements TestModel {
  readonly requests: ModelRequest[] = [];
  readonly #replies: Reply[];
  readonly #otherwise: Responder;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #releases = 0;

  constructor(script: Script) {
    this.#replies = typeof script === 'function' ? [] : [...script];
    this.#otherwise = typeof script === 'function' ? script : () => undefined;
  }

  script(...replies: Reply[]): void {
    this.#replies.push(...replies);
  }

  async request(number: number): Promise<ModelRequest> {
    if (!Number.isInteger(number) || number < 1) throw new RangeError('Requests are numbered from 1.');
    while (this.requests.length < number) await once(this.#changes, 'request');
    return this.requests[number - 1] as ModelRequest;
  }

  release(): void {
    this.#releases++;
    this.#changes.emit('release');
  }

  readonly send = async (request: ModelRequest, call: ModelCall): Promise<ModelOutcome> => {
    const { signal } = call;
    const number = this.requests.push(request);
    this.#changes.emit('request');
    const reply =
      this.#replies.shift() ?? (await unlessAborted(this.#otherwise(request), signal)) ?? exhausted(number);
    const parts: ReplyPart[] = [];
    for (const [type, text] of [
      ['thinking', reply.thinking],
      ['assistant', reply.text],
    ] as const) {
      if (!text) continue;
      for (const chunk of reply.chunkDelayMs ? text.split(/(?<=\s)(?=\S)/) : [text]) {
        if (reply.chunkDelayMs) await sleep(reply.chunkDelayMs, undefined, { signal });
        call.onDelta({ index: parts.length, type, text: chunk });
      }
      parts.push({ type, text });
    }
    if (reply.hold === true) await this.#released(signal);
    else if (reply.hold) await unlessAborted(reply.hold, signal);

    const usage = reply.usage && usageOf(reply.usage);
    if (reply.error) {
      const given = typeof reply.error === 'string' ? { message: reply.error } : reply.error;
      return {
        usage,
        failure: { kind: 'provider', message: 'The scripted model failed.', retryable: false, ...given },
      };
    }
    const calls = (reply.tools ?? []).map((tool): ReplyPart => ({ type: 'tool', ...tool }));
    return { usage, parts: [...parts, ...calls] };
  };

  async #released(signal: AbortSignal): Promise<void> {
    while (this.#releases === 0) await once(this.#changes, 'release', { signal });
    this.#releases--;
  }
}

function usageOf({ input = 0, output = 0, ...rest }: Partial<Usage>): Usage {
  return { cacheRead: 0, cacheWrite: 0, thought: 0, ...rest, input, output, total: input + output };
}
