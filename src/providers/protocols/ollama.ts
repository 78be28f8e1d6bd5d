// Ollama's own chat API. Its OpenAI one can neither be asked for a window nor told not to cut a prompt.
import type { LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ModelMessage, ModelRequest } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { rootOf } from '../inquire.ts';
import { isBlank } from '../messages.ts';
import { writeMessages } from '../written.ts';
import { type Adapter, usageOf } from './adapter.ts';
import { nearestLevel } from './effort.ts';
import { messagesFor } from './history.ts';

interface Line {
  error?: unknown;
  message?: {
    content?: string;
    thinking?: string;
    tool_calls?: { id?: string; function: { name: string; arguments?: unknown } }[];
  };
  done?: boolean;
  done_reason?: string;
  prompt_eval_count?: number;
  eval_count?: number;
}

export const adapter: Adapter = async function* (endpoint, request, exchange) {
  const { model, tools } = request;
  const rest = JSON.stringify({
    tools: tools.map(({ inputSchema, ...tool }) => ({
      type: 'function',
      function: { ...tool, parameters: inputSchema },
    })),
    think: thinkingOf(endpoint, request),
    options: { num_ctx: endpoint.contextWindow, num_predict: endpoint.maxOutputTokens },
    // Without these it drops what does not fit, from the prompt and in mid-reply.
    truncate: false,
    shift: false,
  });
  const body = [
    `{"model":${JSON.stringify(model)},"messages":[`,
    ...writeMessages(request, messagesFor(endpoint, request), toMessage, endpoint.habits),
    `],${rest.slice(1)}`,
  ];
  const answer = await exchange.post(`${rootOf(endpoint)}/api/chat`, body, { inLines: true });
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const chunk of 'chunks' in answer ? answer.chunks : []) {
    const lines = decoder.decode(chunk, { stream: true }).split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) if (!isBlank(line)) yield* partsOf(JSON.parse(line));
  }
  if (!isBlank(unfinished)) yield* partsOf(JSON.parse(unfinished));
};

/** It refuses to think with a model that can't, and only some models take a level. */
function thinkingOf({ ollama, habits }: Endpoint, { effort }: ModelRequest): boolean | string | undefined {
  if (effort === 'auto' || !ollama?.canThink) return undefined;
  return (habits.efforts && nearestLevel(effort, ['low', 'medium', 'high'])) ?? effort !== 'off';
}

function toMessage(message: ModelMessage): object {
  if (message.role === 'user') {
    return { role: 'user', content: message.text, images: message.images?.map(({ data }) => data) };
  }
  if (message.role === 'tool') {
    return { role: 'tool', content: message.text, tool_name: message.name, tool_call_id: message.toolId };
  }
  const said = (type: string): string =>
    message.parts.map((part) => (part.type === type && 'text' in part ? part.text : '')).join('');
  const calls = message.parts.flatMap((part) =>
    part.type === 'tool' ? { id: part.toolId, function: { name: part.name, arguments: part.input } } : [],
  );
  return {
    role: 'assistant',
    content: said('assistant'),
    thinking: said('thinking') || undefined,
    tool_calls: calls,
  };
}

function* partsOf({
  error,
  message,
  done,
  done_reason: raw = 'stop',
  ...counts
}: Line): Generator<LanguageModelV3StreamPart> {
  if (error) yield { type: 'error', error };
  if (message?.thinking) yield { type: 'reasoning-delta', id: '', delta: message.thinking };
  if (message?.content) yield { type: 'text-delta', id: '', delta: message.content };
  for (const { id = '', function: call } of message?.tool_calls ?? []) {
    yield {
      type: 'tool-call',
      toolCallId: id,
      toolName: call.name,
      input: JSON.stringify(call.arguments ?? {}),
    };
  }
  if (!done) return;
  yield { type: 'text-end', id: '' };
  const usage = usageOf({ input: counts.prompt_eval_count, output: counts.eval_count });
  yield { type: 'finish', finishReason: { unified: raw === 'length' ? 'length' : 'other', raw }, usage };
}
