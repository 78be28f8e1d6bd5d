// A request in the AI SDK's form, as far as the protocols share it.

import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { ModelMessage, ModelRequest, ReplyPart } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { isBlank } from '../messages.ts';
import { messagesFor } from './history.ts';

type ToolMessage = Extract<ModelMessage, { role: 'tool' }>;
type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

export function callOptions(
  endpoint: Endpoint,
  request: ModelRequest,
): Pick<LanguageModelV3CallOptions, 'prompt' | 'maxOutputTokens'> & {
  tools?: LanguageModelV3FunctionTool[];
} {
  const { system, tools } = request;
  return {
    prompt: toPrompt(system, messagesFor(endpoint, request)),
    tools: tools.length > 0 ? tools.map((tool) => ({ type: 'function', ...tool })) : undefined,
    maxOutputTokens: endpoint.maxOutputTokens,
  };
}

/** Gives a request that is made to search the web its provider's own tool, which runs there. */
export function searching(
  options: LanguageModelV3CallOptions,
  { purpose }: ModelRequest,
  id: `${string}.${string}`,
  args: Record<string, unknown> = {},
): LanguageModelV3CallOptions {
  if (purpose !== 'search') return options;
  return { ...options, tools: [{ type: 'provider', id, name: 'web_search', args }] };
}

function toPrompt(system: string, messages: ModelMessage[]): LanguageModelV3Message[] {
  const prompt: LanguageModelV3Message[] = [];
  if (!isBlank(system)) prompt.push({ role: 'system', content: system.toWellFormed() });
  for (const message of messages) {
    const last = prompt.at(-1);
    if (message.role === 'assistant') {
      prompt.push({ role: 'assistant', content: message.parts.map(toPart) });
    } else if (message.role === 'user') {
      const text = isBlank(message.text) ? [] : [{ type: 'text' as const, text: message.text }];
      const files = (message.images ?? []).map((image) => ({ type: 'file' as const, ...image }));
      prompt.push({ role: 'user', content: [...text, ...files] });
    } else if (last?.role === 'tool') {
      // Gemini wants the results of parallel calls in one message.
      last.content.push(toResult(message));
    } else {
      prompt.push({ role: 'tool', content: [toResult(message)] });
    }
  }
  return prompt;
}

function toPart(part: ReplyPart): AssistantPart {
  const providerOptions = part.providerData as SharedV3ProviderOptions | undefined;
  if (part.type === 'tool') {
    const { toolId = '', name, input } = part;
    return { type: 'tool-call', toolCallId: toolId, toolName: name, input, providerOptions };
  }
  return { type: part.type === 'thinking' ? 'reasoning' : 'text', text: part.text, providerOptions };
}

function toResult({ toolId, name, text, isError, images }: ToolMessage): LanguageModelV3ToolResultPart {
  const result = { type: 'tool-result', toolCallId: toolId, toolName: name } as const;
  if (!images?.length) return { ...result, output: { type: isError ? 'error-text' : 'text', value: text } };
  const pictures = images.map((image) => ({ type: 'image-data' as const, ...image }));
  return { ...result, output: { type: 'content', value: [{ type: 'text', text }, ...pictures] } };
}
