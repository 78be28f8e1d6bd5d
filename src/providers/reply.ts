import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  LanguageModelV3ToolCall,
  LanguageModelV3Usage,
} from '@ai-sdk/provider';
import { messageOf } from '../contract/errors.ts';
import { isTooDeep } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import type { ModelDelta, ProviderData, ReplyPart } from '../contract/model.ts';
import type { Usage } from '../contract/statistics.ts';
import { type Fault, streamFault } from './faults.ts';
import type { Habits } from './habits.ts';
import { type Piece, ThinkTags } from './think-tags.ts';

/** A stretch of text or reasoning. It becomes a part, with an index, once it has something to keep. */
interface Block {
  part: Extract<ReplyPart, { text: string }>;
  index?: number;
  /** The first half of a character, whose second comes with the next delta. */
  held: string;
}

/** Folds what the AI SDK streams into the parts of one reply. */
export class Reply {
  readonly parts: ReplyPart[] = [];
  usage?: Usage;
  /** The first error in the stream. A finish that follows it does not undo it. */
  error?: Fault;
  finish?: LanguageModelV3FinishReason;
  /** The name of the last tool that it began to call. */
  lastCall?: string;
  /** The titles of the pages that a provider's own search found, by address. */
  readonly sources = new Map<string, string | undefined>();

  private readonly blocks = new Map<string, Block>();
  private readonly tags = new ThinkTags();

  constructor(
    private readonly onDelta: (delta: ModelDelta) => void,
    private readonly habits: Habits,
  ) {}

  add(event: LanguageModelV3StreamPart): void {
    switch (event.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = event.type.startsWith('text') ? 'assistant' : 'thinking';
        const block = this.blockFor(type, event.id, event.providerMetadata);
        if (event.type === 'reasoning-delta') this.write(block, event.delta);
        if (event.type === 'text-delta') this.writeText(block, this.tags.take(event.delta));
        if (event.type === 'text-end') this.writeText(block, [this.tags.rest()]);
        if (event.type.endsWith('end')) this.end(block, event.id);
        break;
      }
      case 'tool-input-start':
        this.lastCall = event.toolName;
        break;
      case 'tool-call':
        this.lastCall = event.toolName;
        if (!event.providerExecuted) this.parts.push(toCall(event));
        break;
      case 'source':
        if (event.sourceType === 'url') this.sources.set(event.url, event.title);
        break;
      case 'error':
        this.error ??= streamFault(event.error, this.habits);
        break;
      case 'finish':
        this.finish = event.finishReason;
        this.usage = toUsage(event.usage);
    }
  }

  private blockFor(type: ModelDelta['type'], id: string, providerData?: ProviderData): Block {
    const block = this.blocks.get(type + id) ?? { part: { type, text: '' }, held: '' };
    this.blocks.set(type + id, block);
    // A signature comes last, and what came before it may be incomplete.
    if (providerData) block.part.providerData = providerData;
    return block;
  }

  private writeText(block: Block, pieces: Piece[]): void {
    for (const { type, text } of pieces)
      this.write(type === 'assistant' ? block : this.blockFor(type, '<think>'), text);
  }

  private write(block: Block, delta: string): void {
    const all = block.held + delta;
    block.held = /[\uD800-\uDBFF]/.test(all.slice(-1)) ? all.slice(-1) : '';
    const text = all.slice(0, all.length - block.held.length).toWellFormed();
    if (text === '') return;
    block.index ??= this.parts.push(block.part) - 1;
    block.part.text += text;
    this.onDelta({ index: block.index, type: block.part.type, text });
  }

  private end(block: Block, id: string): void {
    const { part, held } = block;
    block.held = '';
    this.write(block, held.toWellFormed());
    // Thinking that is hidden or redacted has no text, but must be sent back.
    if (part.type === 'thinking' && part.providerData) block.index ??= this.parts.push(part) - 1;
    this.blocks.delete(part.type + id);
  }
}

function toCall({ toolCallId, toolName, input, providerMetadata }: LanguageModelV3ToolCall): ReplyPart {
  return {
    type: 'tool',
    ...(toolCallId && { toolId: toolCallId }),
    name: toolName,
    ...parseInput(input),
    ...(providerMetadata && { providerData: providerMetadata }),
  };
}

/** Arguments are never repaired: a guess at what the model meant could do harm. */
function parseInput(text: string): { input: unknown; inputError?: string } {
  try {
    const input: unknown = text.trim() === '' ? {} : JSON.parse(text);
    // The arguments travel on inside events, which must keep within the bound too.
    const depth = limits.jsonDepth / 2;
    if (!isTooDeep(input, depth)) return { input };
    return { input: {}, inputError: `The arguments are nested more than ${depth} deep.` };
  } catch (error) {
    return { input: {}, inputError: `The arguments are not valid JSON: ${messageOf(error).toWellFormed()}` };
  }
}

function toUsage({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage | undefined {
  const count = (tokens = 0): number => (Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0);
  const [input, output] = [count(inputTokens.total), count(outputTokens.total)];
  // No request is free: zeros are how some servers say that they did not count.
  if (input + output === 0) return undefined;
  return {
    input,
    output,
    cacheRead: count(inputTokens.cacheRead),
    cacheWrite: count(inputTokens.cacheWrite),
    thought: count(outputTokens.reasoning),
    total: input + output,
  };
}
