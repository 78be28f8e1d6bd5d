import { build } from '../contract/build.ts';
import { limits } from '../contract/limits.ts';
import type { ModelCall } from '../contract/model.ts';
import type { Endpoint } from './endpoint.ts';
import { type Fault, httpFault, networkFault } from './faults.ts';
import { type HttpResponse, post } from './http.ts';

type KeyHeader = 'authorization' | 'x-api-key' | 'x-goog-api-key';

/** Enough of a body to read an error from. */
const openingLength = 65_536;

/**
 * One request on the wire. The key, the timeouts and the bound on the reply are here, out of the
 * AI SDK's reach. A fault of the wire ends the body quietly and is kept in `fault`, so that all that
 * did arrive is still read.
 */
export class Exchange {
  fault?: Fault;
  /** Whether the AI SDK got as far as sending. */
  wasSent = false;

  private readonly aborter = new AbortController();
  private timer?: NodeJS.Timeout;
  private response?: HttpResponse;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly call: ModelCall,
  ) {
    call.signal.addEventListener('abort', this.close);
  }

  /** Sends `body`, and gives the text of the event stream that answers it. */
  async post(
    address: string,
    keyHeader: KeyHeader,
    body: string,
    asked: Record<string, string> = {},
  ): Promise<AsyncGenerator<string>> {
    this.call.signal.throwIfAborted();
    this.wasSent = true;
    const url = new URL(address);
    for (const [name, value] of new URL(this.endpoint.baseUrl).searchParams)
      url.searchParams.set(name, value);
    const headers = this.headers(keyHeader, asked);

    this.expect('firstByteMs', 'sent nothing');
    try {
      this.response = undefined;
      this.response = await post({ url, headers, body, signal: this.aborter.signal });
      return this.read(this.response);
    } catch (error) {
      this.fault ??= networkFault(error, url.origin);
      throw error;
    }
  }

  /** `post`, in the form that the AI SDK calls. */
  fetcher(keyHeader: KeyHeader): typeof fetch {
    return async (address, init) => {
      const asked = init?.headers as Record<string, string>;
      const texts = await this.post(String(address), keyHeader, String(init?.body), asked);
      const stream = new ReadableStream({
        async pull(controller) {
          const { done, value } = await texts.next();
          if (done) controller.close();
          else controller.enqueue(Buffer.from(value));
        },
      });
      return new Response(stream);
    };
  }

  /** Lets go of everything. A response that was read to its end leaves its socket for the next. */
  readonly close = (): void => {
    clearTimeout(this.timer);
    this.call.signal.removeEventListener('abort', this.close);
    if (!this.response?.body.readableEnded) this.aborter.abort();
  };

  private headers(keyHeader: KeyHeader, asked: Record<string, string>): Record<string, string> {
    const key = this.call.apiKey;
    return {
      'content-type': 'application/json',
      'user-agent': `troupe/${build.version}`,
      ...Object.fromEntries(Object.entries(asked).filter(([name]) => name.startsWith('anthropic-'))),
      ...(key && { [keyHeader]: keyHeader === 'authorization' ? `Bearer ${key}` : key }),
    };
  }

  /** The text of an event stream. Any other answer is read as an error, and yields nothing. */
  private async *read(response: HttpResponse): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    let isStream = response.statusCode < 300;
    let opening = '';
    let bytes = 0;
    try {
      for await (const chunk of response.body as AsyncIterable<Buffer>) {
        if (bytes === 0) this.expect('idleMs', 'fell silent');
        else this.timer?.refresh();
        bytes += chunk.length;
        if (bytes > limits.replyBytes) {
          const what = `sent a reply of more than ${limits.replyBytes / 2 ** 20} MiB`;
          this.fault ??= { kind: 'output_limit', retryable: false, what };
          return;
        }

        const text = decoder.decode(chunk, { stream: true });
        // Servers mislabel both ways, so the first character decides: no event starts like JSON or HTML.
        if (isStream && opening === '') isStream = !/^\s*[{[<]/.test(text);
        if (opening === '') opening = text.trimStart();
        else if (!isStream) opening += text;
        if (isStream) yield text;
        else if (opening.length > openingLength) break;
      }
    } catch {
      if (isStream)
        this.fault ??= { kind: 'provider', retryable: true, what: 'dropped the connection in mid-reply' };
    }
    if (!isStream) this.fault = httpFault(response.statusCode, response.headers, opening);
  }

  private expect(timeout: keyof ModelCall['timeouts'], failing: string): void {
    const ms = this.call.timeouts[timeout];
    const giveUp = (): void => {
      const advice = `If it needs longer, raise "timeouts.${timeout}" in config.json.`;
      this.fault ??= { kind: 'timeout', retryable: true, what: `${failing} for ${ms / 1000} s`, advice };
      this.aborter.abort();
    };
    clearTimeout(this.timer);
    this.timer = ms > 0 ? setTimeout(giveUp, ms) : undefined;
  }
}
