// A request in the AI SDK's form, as far as the protocols share it.

import type {
  LanguageModelV3CallOptions,
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { Image } from '../../contract/common.ts';
import type { ModelMessage, ModelRequest, ReplyPart } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { isBlank, nudge } from '../messages.ts';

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

/** The history, in a form that this endpoint takes. */
export function messagesFor(
  { images = true, protocol }: Endpoint,
  { messages }: ModelRequest,
): ModelMessage[] {
  let told = images ? messages : messages.map(withoutImages);
  if (protocol === 'openai-chat') told = liftToolImages(told);
  // A history that ends with the assistant asks for that message to go on, which many models refuse.
  return told.at(-1)?.role === 'assistant' ? [...told, nudge] : told;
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

function withoutImages(message: ModelMessage): ModelMessage {
  if (message.role === 'assistant' || !message.images?.length) return message;
  return {
    ...message,
    images: undefined,
    text: `${message.text}\n[An image is left out: you can't read images.]`,
  };
}

/** A chat tool result is only text, so its images follow the reply's last result, as the user's. */
function liftToolImages(messages: ModelMessage[]): ModelMessage[] {
  const told: ModelMessage[] = [];
  let lifted: Image[] = [];
  for (const [at, message] of messages.entries()) {
    if (message.role === 'tool' && message.images) {
      lifted.push(...message.images);
      told.push({ ...message, images: undefined });
    } else {
      told.push(message);
    }
    if (lifted.length > 0 && messages[at + 1]?.role !== 'tool') {
      told.push({ role: 'user', text: 'The images from the tool results above:', images: lifted });
      lifted = [];
    }
  }
  return told;
}
