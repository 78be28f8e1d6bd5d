import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { createParser } from 'eventsource-parser';
import { type CallDelta, ChatCalls } from './chat-calls.ts';

/** An event of the chat protocol, as servers really send it: any field may be missing or null. */
interface ChatEvent {
  error?: unknown;
  usage?: ChatUsage;
  choices?: { delta?: Delta; finish_reason?: string }[];
}

interface Delta {
  content?: string | ContentPart[];
  reasoning_content?: unknown;
  reasoning?: unknown;
  refusal?: unknown;
  tool_calls?: CallDelta[];
}

interface ContentPart {
  text?: unknown;
  thinking?: ContentPart[];
}

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  completion_tokens_details?: { reasoning_tokens?: number };
}

type Kind = 'text' | 'reasoning';

/** The finishes that are failures of a known kind. */
const finishes = new Map<string, LanguageModelV3FinishReason['unified']>([
  ['length', 'length'],
  ['max_tokens', 'length'],
  ['content_filter', 'content-filter'],
  ['sensitive', 'content-filter'],
  ['refusal', 'content-filter'],
]);

/** Reads a chat stream into the same parts that the AI SDK gives for the other protocols. */
export async function* readChatStream(
  texts: AsyncIterable<string>,
): AsyncGenerator<LanguageModelV3StreamPart> {
  const calls = new ChatCalls();
  let open: Kind | undefined;
  let usage: ChatUsage | undefined;
  let finish: string | undefined;

  for await (const { error, choices, usage: counted } of eventsIn(texts)) {
    if (error) yield { type: 'error', error };
    const delta = choices?.[0]?.delta ?? {};
    for (const [kind, text] of piecesIn(delta)) {
      if (typeof text !== 'string' || text === '') continue;
      if (open && open !== kind) yield { type: `${open}-end`, id: '' };
      open = kind;
      yield { type: `${kind}-delta`, id: '', delta: text };
    }
    for (const call of delta.tool_calls ?? []) calls.add(call);
    usage = counted ?? usage;
    if (delta.refusal) finish = 'refusal';
    else if (finish !== 'refusal') finish = choices?.[0]?.finish_reason || finish;
  }

  if (open) yield { type: `${open}-end`, id: '' };
  yield* calls.finish();
  const raw = String(finish ?? '').toLowerCase();
  yield {
    type: 'finish',
    finishReason: { unified: finishes.get(raw) ?? 'other', raw },
    usage: toUsage(usage),
  };
}

async function* eventsIn(texts: AsyncIterable<string>): AsyncGenerator<ChatEvent> {
  const arrived: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => arrived.push(data.trim()) });
  for await (const text of texts) {
    parser.feed(text);
    for (const data of arrived.splice(0)) if (data && data !== '[DONE]') yield JSON.parse(data) ?? {};
  }
}

function piecesIn({ content, reasoning_content, reasoning, refusal }: Delta): [Kind, unknown][] {
  const parts = Array.isArray(content) ? content : [{ text: content }];
  const thoughts = parts.flatMap(({ thinking = [] }) => thinking.map(({ text }) => text));
  return [
    ['reasoning', reasoning_content || reasoning || thoughts.join('')],
    ['text', parts.map(({ text }) => text).join('')],
    ['text', refusal],
  ];
}

function toUsage(usage: ChatUsage = {}): LanguageModelV3Usage {
  return {
    inputTokens: {
      total: usage.prompt_tokens,
      noCache: undefined,
      cacheRead: usage.prompt_tokens_details?.cached_tokens,
      cacheWrite: usage.prompt_tokens_details?.cache_write_tokens,
    },
    outputTokens: {
      total: usage.completion_tokens,
      text: undefined,
      reasoning: usage.completion_tokens_details?.reasoning_tokens,
    },
  };
}
