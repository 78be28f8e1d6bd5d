import { Countdown } from '../contract/countdown.ts';
import { isRecord } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import type { ModelCall, ModelRequest } from '../contract/model.ts';
import type { ErrorDetail } from '../contract/run.ts';
import type { Endpoint } from './endpoint.ts';
import { detailOf } from './error-detail.ts';
import { type Fault, httpFault, networkFault, parseSaid } from './faults.ts';
import { type Body, type HttpResponse, post } from './http.ts';
import { fillMarks, Marks } from './written.ts';

/** A server may answer with its whole reply at once, whether or not it was asked to stream. */
export type Answer = { chunks: AsyncIterable<Buffer> } | { whole: string };

/** Enough of a body to read an error from. */
const errorLength = 65_536;

/**
 * One request on the wire. The key, the timeouts and the bound on the reply are here, out of the
 * AI SDK's reach. A fault of the wire ends the body quietly and is kept in `fault`, so that all that
 * did arrive is still read.
 */
export class Exchange {
  fault?: Fault;
  /** The body, once the adapter has got as far as sending it. */
  sent?: Body;
  /** What was obtained for this request alone, and must be struck from its errors. */
  readonly secrets: string[] = [];

  readonly #aborter = new AbortController();
  #response?: HttpResponse;
  #fill = (json: string): Body => [json];
  /** Runs out when no bytes come. */
  #silence?: Countdown;
  /** Runs out when bytes come, but none of them is part of a reply. */
  #stall?: Countdown;

  constructor(
    private readonly endpoint: Endpoint,
    readonly call: ModelCall,
    private readonly headers: Record<string, string>,
  ) {
    call.signal.addEventListener('abort', this.close);
  }

  get wasAnswered(): boolean {
    return this.#response !== undefined;
  }

  /** What the response, if one came, tells of a fault. It may hold a secret. */
  detailOf({ said }: Fault): ErrorDetail | undefined {
    const response = this.#response;
    return response && detailOf(response.statusCode, response.headers, parseSaid(said ?? ''));
  }

  /**
   * The request with marks for its long texts and images, which a library would encode anew at every step.
   * `post` puts their kept bytes in.
   */
  lighten(request: ModelRequest): ModelRequest {
    const marks = new Marks();
    this.#fill = (json) => fillMarks(request, json, marks);
    return { ...request, messages: request.messages.map((message) => marks.withoutLongs(message)) };
  }

  /** Throws, with `fault` set, unless a reply comes. `inLines` is for a stream of JSON lines. */
  async post(
    address: string,
    given: string | Body,
    { more = {}, inLines = false }: { more?: Record<string, string>; inLines?: boolean } = {},
  ): Promise<Answer> {
    this.call.signal.throwIfAborted();
    const body = typeof given === 'string' ? this.#fill(given) : given;
    this.sent = body;
    const url = new URL(address);
    for (const [name, value] of new URL(this.endpoint.baseUrl).searchParams)
      url.searchParams.set(name, value);
    const headers = { 'content-type': 'application/json', ...joined(more, this.headers) };

    this.#silence = this.#giveUpAfter('firstByteMs', 'sent nothing');
    try {
      this.#response = await post({ url, headers, body, signal: this.#aborter.signal });
    } catch (error) {
      this.fault ??= networkFault(error, url.origin);
      throw error;
    }
    return this.#open(this.#response, inLines);
  }

  /** Some of the reply has come. */
  noteProgress(): void {
    this.#stall?.refresh();
  }

  /** Lets go of everything. A response that was read to its end leaves its socket for the next. */
  readonly close = (): void => {
    this.#silence?.stop();
    this.#stall?.stop();
    this.call.signal.removeEventListener('abort', this.close);
    if (!this.#response?.body.readableEnded) this.#aborter.abort();
  };

  async #open(response: HttpResponse, inLines: boolean): Promise<Answer> {
    const { statusCode, headers } = response;
    const rest = this.#read(response);
    const opening: Buffer[] = [];
    let first = '';
    while (first === '') {
      const { done, value } = await rest.next();
      if (done) break;
      opening.push(value);
      first = value.toString('utf8', 0, 1024).trimStart().charAt(0);
    }
    // Servers mislabel both ways, so the first character decides: no event starts like JSON or HTML.
    if (statusCode < 300 && (inLines ? first !== '<' : !/[{[<]/.test(first))) {
      return { chunks: chained(opening, rest) };
    }

    const mayBeReply = statusCode < 300 && first === '{';
    let length = 0;
    for await (const chunk of rest) {
      opening.push(chunk);
      length += chunk.length;
      if (!mayBeReply && length > errorLength) break;
    }
    const text = new TextDecoder().decode(Buffer.concat(opening));
    if (mayBeReply && isReply(parseSaid(text))) return { whole: text };
    if (!(mayBeReply && this.fault)) {
      this.fault = httpFault(statusCode, headers, text.slice(0, errorLength * 2), this.endpoint.habits);
    }
    throw new Error(this.fault?.what);
  }

  async *#read({ body }: HttpResponse): AsyncGenerator<Buffer, void> {
    let bytes = 0;
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        if (bytes === 0) this.#watchReply();
        else this.#silence?.refresh();
        bytes += chunk.length;
        if (bytes > limits.replyBytes) {
          const what = `sent a reply of more than ${limits.replyBytes / 2 ** 20} MiB`;
          this.fault ??= { kind: 'provider', retryable: false, what };
          return;
        }
        yield chunk;
      }
    } catch {
      this.fault ??= { kind: 'provider', retryable: true, what: 'dropped the connection in mid-reply' };
    }
  }

  /**
   * Starts the timers for a reply that has begun. The longer timeout applies to a server that sends only
   * keep-alives, and to one that is known to send nothing while it writes a tool call.
   */
  #watchReply(): void {
    const { firstByteMs, idleMs } = this.call.timeouts;
    const longer = idleMs === 0 || (firstByteMs !== 0 && idleMs >= firstByteMs) ? 'idleMs' : 'firstByteMs';
    this.#silence?.stop();
    this.#silence = this.#giveUpAfter(
      this.endpoint.habits.isSilentInCalls ? longer : 'idleMs',
      'fell silent',
    );
    this.#stall = this.#giveUpAfter(longer, 'kept the connection alive, but sent none of a reply');
  }

  #giveUpAfter(timeout: keyof ModelCall['timeouts'], failing: string): Countdown | undefined {
    const ms = this.call.timeouts[timeout];
    const giveUp = (): void => {
      const advice = `If it needs longer, raise "timeouts.${timeout}" in config.json.`;
      this.fault ??= { kind: 'timeout', retryable: true, what: `${failing} for ${ms / 1000} s`, advice };
      this.#aborter.abort();
    };
    return ms > 0 ? new Countdown(ms, giveUp) : undefined;
  }
}

/** The configured headers win, but for the list of betas, to which both sides add. */
function joined(asked: Record<string, string>, own: Record<string, string>): Record<string, string> {
  const betas = [asked, own].flatMap((headers) => headers['anthropic-beta'] ?? []).join();
  return { ...asked, ...own, ...(betas && { 'anthropic-beta': betas }) };
}

/** Whether a JSON body is a whole reply. Each protocol keeps the reply under a different key. */
function isReply(said: unknown): boolean {
  if (!isRecord(said) || said.error) return false;
  return [said.choices, said.output, said.content, said.candidates].some(
    (it) => it && typeof it === 'object',
  );
}

async function* chained(opening: Buffer[], rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield* opening;
  yield* rest;
}
