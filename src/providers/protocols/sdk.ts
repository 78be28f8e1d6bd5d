// Runs a model of the AI SDK over an Exchange, with or without streaming.
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
} from '@ai-sdk/provider';
import type { Endpoint } from '../endpoint.ts';
import type { Exchange } from '../exchange.ts';
import type { Parts } from './adapter.ts';

/** A model that sends with `fetch`. */
export type MakeModel = (fetch: typeof globalThis.fetch) => LanguageModelV3;

/** What a protocol or a cloud changes on the way out and back. */
export interface Wiring {
  /** Which of the AI SDK's headers are sent, beyond the `anthropic-` ones. The key never is. */
  passes?: RegExp;
  headers?: Record<string, string>;
  editBody?(body: string): string;
  editStream?(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer>;
  streamType?: string;
}

export async function* generate(
  makeModel: MakeModel,
  options: LanguageModelV3CallOptions,
  { refusedFields }: Endpoint,
  exchange: Exchange,
  { passes, headers, editBody, editStream, streamType = 'text/event-stream' }: Wiring = {},
): Parts {
  let isStreaming = !refusedFields.has('stream');
  let whole: string | undefined;

  const model = makeModel(async (address, init) => {
    if (whole === undefined) {
      const asked = Object.entries(init?.headers as Record<string, string>).filter(
        ([name]) => name.startsWith('anthropic-') || passes?.test(name),
      );
      const body = String(init?.body);
      const more = { ...Object.fromEntries(asked), ...headers };
      const answer = await exchange.post(String(address), editBody?.(body) ?? body, { more });
      if ('chunks' in answer) {
        const chunks = editStream?.(answer.chunks) ?? answer.chunks;
        return new Response(toStream(chunks), { headers: { 'content-type': streamType } });
      }
      whole = answer.whole;
    }
    if (isStreaming) throw new Error('The reply came whole.');
    return new Response(whole);
  });

  try {
    if (isStreaming) return yield* (await model.doStream(options)).stream;
  } catch (error) {
    if (whole === undefined) throw error;
  }
  // Where a whole reply came unasked, this reads it, and sends nothing.
  isStreaming = false;
  yield* partsOf(await model.doGenerate(options));
}

function toStream(chunks: AsyncIterable<Buffer>): ReadableStream<Buffer> {
  const source = chunks[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await source.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

function* partsOf({
  content,
  finishReason,
  usage,
}: LanguageModelV3GenerateResult): Generator<LanguageModelV3StreamPart> {
  for (const part of content) {
    if (part.type === 'tool-call' || part.type === 'source') yield part;
    if (part.type !== 'text' && part.type !== 'reasoning') continue;
    yield { type: `${part.type}-delta`, id: '', delta: part.text };
    yield { type: `${part.type}-end`, id: '', providerMetadata: part.providerMetadata };
  }
  yield { type: 'finish', finishReason, usage };
}
