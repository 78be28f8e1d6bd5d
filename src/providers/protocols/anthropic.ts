import { type AnthropicLanguageModelOptions, createAnthropic } from '@ai-sdk/anthropic';
import type { LanguageModelV3Message } from '@ai-sdk/provider';
import type { ModelMessage, ModelRequest } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { type Adapter, apiRoot, placeholderKey } from './adapter.ts';
import { levelsOf, nearestLevel, thinkingBudgets } from './effort.ts';
import { callOptions } from './prompt.ts';

type Thinking = Pick<AnthropicLanguageModelOptions, 'thinking' | 'effort'>;

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const model = createAnthropic({
    baseURL: apiRoot(endpoint.baseUrl, '/messages', 'v1', /\/v1$/),
    apiKey: placeholderKey,
    fetch: exchange.fetcher(endpoint.bearer ? 'authorization' : 'x-api-key'),
  })(request.model);

  const options = callOptions(endpoint, request);
  markForCache(options.prompt);
  if (endpoint.replayReasoning) admitUnsignedThinking(options.prompt);

  const version = claudeVersion(request.model);
  const limit = outputLimit(endpoint, version);
  const thinking = version && version >= 4.6 ? adaptive(request, version) : budgeted(request, version, limit);
  const { stream } = await model.doStream({
    ...options,
    // The AI SDK adds the budget back on.
    maxOutputTokens: limit && limit - budgetOf(thinking),
    providerOptions: { anthropic: { ...thinking, toolStreaming: version !== undefined } },
  });
  yield* stream;
};

/** 4.5 for `claude-sonnet-4-5-20250929`; nothing for another vendor's model. */
function claudeVersion(model: string): number | undefined {
  if (!model.includes('claude-')) return undefined;
  const [, major = '5', minor = '0'] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return Number(`${major}.${minor}`);
}

/** The protocol demands a limit. The AI SDK knows each Claude's, but gives other models only 4,096. */
function outputLimit(
  { maxOutputTokens, contextWindow = Infinity }: Endpoint,
  version?: number,
): number | undefined {
  return maxOutputTokens ?? (version ? undefined : Math.min(32_000, Math.ceil(contextWindow / 4)));
}

function adaptive({ effort, model }: ModelRequest, version: number): Thinking {
  const bindsThinking = version >= 5.1;
  const alwaysThinks = bindsThinking || /fable|mythos/.test(model);
  if (effort === 'off' && !alwaysThinks) return { thinking: { type: 'disabled' } };
  if (effort === 'auto' && version < 5) return {};
  return {
    thinking: {
      type: 'adaptive',
      display: 'summarized',
      // A block is bound to all that came before it. Without this, a compaction or a new system
      // prompt would have every later request of the Session refused.
      ...(bindsThinking && { blockBinding: { prefixMismatchBehavior: 'drop_block' } }),
    },
    effort: effort === 'auto' ? undefined : nearestLevel(effort, ['low', 'medium', 'high', 'max']),
  };
}

function budgeted({ effort, model, messages }: ModelRequest, version?: number, limit = Infinity): Thinking {
  if (effort === 'auto' || (version && (version < 3.7 || turnBeganWithoutThinking(messages)))) return {};
  const alwaysThinks = levelsOf(model)?.includes('none') === false;
  const wanted = thinkingBudgets[effort === 'off' && alwaysThinks ? 'minimal' : effort];
  const budgetTokens = Math.min(wanted, Math.floor(limit * 0.8));
  return {
    thinking:
      budgetTokens < thinkingBudgets.minimal ? { type: 'disabled' } : { type: 'enabled', budgetTokens },
  };
}

function budgetOf({ thinking }: Thinking): number {
  return (thinking && 'budgetTokens' in thinking && thinking.budgetTokens) || 0;
}

/** With a budget, Claude can't start to think in the middle of a turn's tool calls. */
function turnBeganWithoutThinking(messages: ModelMessage[]): boolean {
  const turnStart = messages.findLastIndex(
    ({ role }, at) => role === 'user' && messages[at - 1]?.role !== 'tool',
  );
  const first = messages[turnStart + 1];
  return first?.role === 'assistant' && first.parts[0]?.type !== 'thinking';
}

/**
 * Marks the system prompt, the end, and where the previous request ended: the provider looks back
 * only 20 blocks from a mark, and one reply's parallel calls can be more.
 */
function markForCache(prompt: LanguageModelV3Message[]): void {
  const lastReply = prompt.findLastIndex(({ role }) => role === 'assistant');
  for (const message of [
    prompt.find(({ role }) => role === 'system'),
    prompt[lastReply - 1],
    prompt.at(-1),
  ]) {
    if (message) message.providerOptions = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  }
}

/** The AI SDK drops a block that has no signature, and some vendors never sign. */
function admitUnsignedThinking(prompt: LanguageModelV3Message[]): void {
  for (const part of prompt.flatMap((message) => (message.role === 'assistant' ? message.content : []))) {
    if (part.type === 'reasoning') part.providerOptions ??= { anthropic: { signature: '' } };
  }
}
