import { createParser } from 'eventsource-parser';
import type { CallDelta, ChatCalls } from './chat-calls.ts';

interface ChatEvent {
  error?: unknown;
  usage?: unknown;
  choices?: { delta?: Delta | null; finish_reason?: string | null }[] | null;
}

interface Delta {
  content?: unknown;
  reasoning_content?: unknown;
  reasoning?: unknown;
  refusal?: unknown;
  tool_calls?: CallDelta[] | null;
}

/**
 * Rewrites a chat stream, read by read, into the one form that the AI SDK takes without fault.
 * It throws on odd tool-call deltas, or merges them, so those go to `calls` instead.
 */
export function tidyEvents(calls: ChatCalls): (text: string) => string {
  let tidied = '';
  const parser = createParser({
    onEvent({ data }) {
      if (data.trim() === '[DONE]' || data === '') return;
      tidied += `data: ${JSON.stringify(tidy(JSON.parse(data), calls))}\n\n`;
    },
  });
  return (text) => {
    tidied = '';
    parser.feed(text);
    return tidied;
  };
}

function tidy(event: ChatEvent, calls: ChatCalls): ChatEvent {
  if (event.error) return { choices: [], error: event.error };
  const choice = event.choices?.[0];
  const { content, reasoning_content, reasoning, refusal, tool_calls } = choice?.delta ?? {};
  for (const delta of tool_calls ?? []) calls.add(delta);
  const delta = { content, refusal, reasoning: reasoning_content || reasoning };
  return { choices: [{ delta, finish_reason: choice?.finish_reason || undefined }], usage: event.usage };
}
