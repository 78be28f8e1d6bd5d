import { createOpenAI } from '@ai-sdk/openai';
import type { JSONObject } from '@ai-sdk/provider';
import { createParser } from 'eventsource-parser';
import type { ModelRequest } from '../../contract/model.ts';
import { head } from '../../contract/text.ts';
import type { Endpoint } from '../endpoint.ts';
import type { Exchange } from '../exchange.ts';
import type { Habits } from '../habits.ts';
import { type Adapter, apiRoot, type Parts, placeholderKey } from './adapter.ts';
import { commonLevels, nearestLevel } from './effort.ts';
import { callOptions, searching } from './prompt.ts';
import { generate, type MakeModel } from './sdk.ts';

export const adapter: Adapter = (endpoint, request, exchange) => {
  const baseURL = apiRoot(endpoint.baseUrl, '/responses', 'v1');
  const makeModel: MakeModel = (fetch) =>
    createOpenAI({ baseURL, apiKey: placeholderKey, fetch }).responses(request.model);
  return respond(makeModel, endpoint, request, exchange);
};

/** A request in the Responses protocol, to any host that speaks it. */
export async function* respond(
  makeModel: MakeModel,
  endpoint: Endpoint,
  request: ModelRequest,
  exchange: Exchange,
): Parts {
  const shared = callOptions(endpoint, exchange.lighten(request));
  const options = {
    ...shared,
    includeRawChunks: true,
    // Left to itself the API makes a schema strict, and so every optional argument required.
    tools: shared.tools?.map((tool) => ({ ...tool, strict: false })),
    providerOptions: {
      openai: {
        // The history is ours. The AI SDK then asks for the reasoning, encrypted, to send it back.
        store: false,
        promptCacheKey: head(request.sessionId, 64),
        ...reasoning(endpoint.habits, request),
        maxToolCalls: request.purpose === 'search' ? 1 : undefined,
      },
    },
  };
  // From its index alone: a live search opens any address that the query names, which would get past the gate.
  const asked = searching(options, request, 'openai.web_search', { externalWebAccess: false });
  const wiring = {
    editBody: (body: string) => completedInput(body, endpoint.habits),
    editStream: completedEvents,
  };

  // The AI SDK overlooks the status, and takes an incomplete reply that gives no reason for a whole one.
  let status: unknown;
  for await (const event of generate(makeModel, asked, endpoint, exchange, wiring)) {
    if (event.type === 'raw')
      status = (event.rawValue as { response?: { status?: unknown } })?.response?.status;
    const isCut =
      event.type === 'finish' && status === 'incomplete' && event.finishReason.unified !== 'content-filter';
    yield isCut ? { ...event, finishReason: { ...event.finishReason, unified: 'length' } } : event;
  }
}

function reasoning({ efforts }: Habits, { effort }: ModelRequest): JSONObject {
  const level = effort === 'auto' ? undefined : nearestLevel(effort, efforts ?? commonLevels);
  if (!level) return {};
  return {
    reasoningEffort: level,
    reasoningSummary: level === 'none' ? undefined : 'auto',
    // The AI SDK takes only OpenAI's own models for ones that reason.
    forceReasoning: true,
    systemMessageMode: efforts ? 'developer' : 'system',
  };
}

/**
 * Adds the fields that the AI SDK leaves out and some servers want. Quotes inside a string are escaped,
 * so these can match only the start of an item.
 */
function completedInput(body: string, { needsCallStatus }: Habits): string {
  const typed = body.replaceAll('{"role":"assistant",', '{"type":"message","role":"assistant",');
  if (!needsCallStatus) return typed;
  return typed.replaceAll('{"type":"function_call",', '{"type":"function_call","status":"completed",');
}

/** llama.cpp gives its response no time or model, its items no index and its calls no id. The AI SDK needs them all. */
async function* completedEvents(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const indexes = new Map<unknown, number>();
  const complete = (data: string): string => {
    if (data.includes('"response.created"')) {
      const event = JSON.parse(data);
      return JSON.stringify({ ...event, response: { created_at: 0, model: '', ...event.response } });
    }
    if (data.includes('"output_index":') || !/"item(_id)?":/.test(data)) return data;
    const event = JSON.parse(data);
    if (event.item) event.item.id ??= event.item.call_id;
    const id = event.item?.id ?? event.item_id;
    if (!indexes.has(id)) indexes.set(id, indexes.size);
    return JSON.stringify({ ...event, output_index: indexes.get(id) });
  };

  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  const decoder = new TextDecoder();
  for await (const chunk of chunks) {
    parser.feed(decoder.decode(chunk, { stream: true }));
    const texts = events.splice(0).map((data) => `data: ${complete(data).replaceAll('\n', '\ndata: ')}\n\n`);
    if (texts.length > 0) yield Buffer.from(texts.join(''));
  }
}
