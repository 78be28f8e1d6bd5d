// The AI SDK can write this too, but loading and running its adapter costs a tenth of a turn and of a cold start.

import type { ModelMessage, ModelRequest, ReplyPart, ToolDescriptor } from '../../contract/model.ts';
import type { Endpoint } from '../endpoint.ts';
import { once } from '../estimate.ts';
import type { Habits } from '../habits.ts';
import type { Body } from '../http.ts';
import { isBlank } from '../messages.ts';
import { isSameList } from '../reuse.ts';
import { writeMessages } from '../written.ts';
import { messagesFor } from './history.ts';
import { detailsOf } from './reasoning-details.ts';

/** The same tools go with every request, and are most of a short one. They are kept by the first of them. */
const writtenTools = new WeakMap<ToolDescriptor, { tools: ToolDescriptor[]; bytes: Buffer }>();

/** A Chat Completions request, with those `fields` beside its messages and tools. */
export function chatBody(endpoint: Endpoint, request: ModelRequest, fields: object): Body {
  return [
    `${JSON.stringify({ model: request.model, ...fields }).slice(0, -1)},"messages":[`,
    ...writeMessages(request, messagesFor(endpoint, request), toMessage, endpoint.habits),
    endOf(request.tools),
  ];
}

function endOf(tools: ToolDescriptor[]): string | Buffer {
  if (!tools[0]) return ']}';
  const last = writtenTools.get(tools[0]);
  if (last && isSameList(tools, last.tools)) return last.bytes;
  const bytes = Buffer.from(`],"tools":[${tools.map(writeTool).join()}]}`);
  writtenTools.set(tools[0], { tools: [...tools], bytes });
  return bytes;
}

function toMessage(message: ModelMessage, habits: Habits): object {
  if (message.role === 'assistant') return toReply(message.parts, habits);
  if (message.role === 'tool') return { role: 'tool', tool_call_id: message.toolId, content: message.text };
  const { text, images = [] } = message;
  if (images.length === 0) return { role: 'user', content: text };
  const pictures = images.map(({ mediaType, data }) => ({
    type: 'image_url',
    image_url: { url: `data:${mediaType};base64,${data}` },
  }));
  return { role: 'user', content: isBlank(text) ? pictures : [{ type: 'text', text }, ...pictures] };
}

function toReply(parts: ReplyPart[], habits: Habits): object {
  const said = { assistant: '', thinking: '' };
  const calls: object[] = [];
  for (const part of parts) {
    if (part.type === 'tool') calls.push(toCall(part));
    else said[part.type] += part.text;
  }
  const reasoning = said.thinking || undefined;
  const details = detailsOf(parts, habits);
  if (calls.length === 0) {
    return {
      role: 'assistant',
      content: said.assistant,
      reasoning_content: reasoning,
      reasoning_details: details,
    };
  }
  return {
    role: 'assistant',
    content: said.assistant || null,
    reasoning_content: reasoning ?? (habits.needsReasoningWithCalls ? ' ' : undefined),
    reasoning_details: details,
    tool_calls: calls,
  };
}

function toCall({ toolId, name, input, providerData }: Extract<ReplyPart, { type: 'tool' }>): object {
  const signature = (providerData as { google?: { thoughtSignature?: string } })?.google?.thoughtSignature;
  return {
    id: toolId,
    type: 'function',
    function: { name, arguments: JSON.stringify(input) },
    extra_content: signature && { google: { thought_signature: signature } },
  };
}

const writeTool = once(({ name, description, inputSchema: parameters }: ToolDescriptor) =>
  JSON.stringify({ type: 'function', function: { name, description, parameters } }),
);
