// Token counts without a tokenizer, for where the provider has given none.
import { type Entry, modelText, type ToolEntry } from '../contract/entry.ts';
import type { ModelMessage, ModelRequest, ToolDescriptor } from '../contract/model.ts';

/** Providers scale an image down to about this many tokens, whatever its bytes. */
export const imageTokens = 1600;
/** The role and the marks around a message or a part. */
const frameTokens = 4;

/** The same tools, entries and messages go with every request, so each is measured once. */
export function once<Item extends object, Measure>(
  measure: (item: Item) => Measure,
): (item: Item) => Measure {
  const measured = new WeakMap<Item, Measure>();
  return (item) => {
    const known = measured.get(item);
    if (known !== undefined) return known;
    const value = measure(item);
    measured.set(item, value);
    return value;
  };
}

export function estimateTokens({
  system,
  tools,
  messages,
}: Pick<ModelRequest, 'system' | 'messages' | 'tools'>): { system: number; tools: number; messages: number } {
  return {
    system: estimateText(system),
    tools: sum(tools, estimateTool),
    messages: sum(messages, ofMessage),
  };
}

/** A count below this is of less than the whole request. Reasoning and images are left out, as a server may do. */
export function leastTokens({ system, tools, messages }: ModelRequest): number {
  const ofTools = sum(tools, ({ description }) => leastOfText(description));
  return (leastOfText(system) + sum(messages, leastOfMessage) + ofTools) / 2;
}

const leastOfMessage = once((message: ModelMessage): number =>
  message.role === 'assistant'
    ? sum(message.parts, (part) => (part.type === 'assistant' ? leastOfText(part.text) : 0))
    : leastOfText(message.text),
);

/** A tokenizer takes a run of spaces, or a rule of dashes, in one piece. */
function leastOfText(text: string): number {
  return estimateText(text.replace(/(.)\1{2,}/gs, '$1'));
}

export const estimateTool = once((tool: ToolDescriptor) => estimateText(JSON.stringify(tool)));

/** Of its text alone. */
export const estimateResult = once((entry: ToolEntry) => estimateText(entry.text));

export const estimateEntry = once((entry: Entry) => {
  if (entry.type === 'notice' || entry.type === 'error') return 0;
  const images = 'attachments' in entry ? (entry.attachments?.length ?? 0) : 0;
  const call = entry.type === 'tool' ? ofCall(entry.tool) : 0;
  return frameTokens + estimateText(modelText(entry)) + call + images * imageTokens;
});

const ofMessage = once((message: ModelMessage): number => {
  if (message.role === 'assistant') {
    return sum(message.parts, (part) =>
      part.type === 'tool' ? ofCall(part) : frameTokens + estimateText(part.text),
    );
  }
  return frameTokens + estimateText(message.text) + (message.images?.length ?? 0) * imageTokens;
});

function ofCall({ name, input }: { name: string; input: unknown }): number {
  return frameTokens + estimateText(name) + estimateText(JSON.stringify(input ?? {}));
}

/** ASCII runs at about 3.6 characters a token, and CJK, which has two more bytes a character, at one. */
export function estimateText(text: string): number {
  const extraBytes = Buffer.byteLength(text) - text.length;
  return Math.ceil(text.length / 3.6 + extraBytes * 0.37);
}

function sum<T>(items: readonly T[], measure: (item: T) => number): number {
  return items.reduce((total, item) => total + measure(item), 0);
}
