// All that Troupe knows of how vendors and families of models differ. The protocols read it, and name no vendor.

export type Vendor =
  | 'anthropic'
  | 'openai'
  | 'google'
  | 'deepseek'
  | 'moonshot'
  | 'dashscope'
  | 'zhipu'
  | 'minimax'
  | 'mimo'
  | 'ark'
  | 'openrouter'
  | 'mistral'
  | 'groq'
  | 'xai'
  | 'bedrock'
  | 'ollama'
  | 'llama-cpp'
  | 'lm-studio'
  | 'vllm';

export const levels = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Level = (typeof levels)[number];

export interface Habits {
  /** The efforts that it takes, since another is a refused request. None means that it does not reason. */
  efforts?: Level[];
  /** How it is told to think, where that is not the protocol's usual way. */
  thinking?: 'never' | 'adaptive' | 'adaptive-or-off' | 'on-or-off' | 'enable_thinking' | 'budget';
  /** Asked nothing, it does not think. */
  thinksOnlyIfAsked?: boolean;
  /** The smallest budget that it takes, where it can't stop thinking. */
  leastBudget?: number;
  /** A block of thinking is bound to all that came before it. */
  bindsThinking?: boolean;
  /** It can't start to think in the middle of a turn's tool calls. */
  thinksFromTurnStart?: boolean;
  /** It refuses a tool call that comes with no reasoning, as another model's does. */
  needsReasoningWithCalls?: boolean;
  /** The same, for a signature in `reasoning_details`. */
  needsSignedCalls?: boolean;
  /** A replayed call must say that it is completed, or the reasoning after it is lost. */
  needsCallStatus?: boolean;
  /** It takes no user turn after a tool's result, or after another user turn. */
  takesTurnsStrictly?: boolean;
  /** A call's id is nine letters and digits. */
  needsShortCallIds?: boolean;
  /** It was trained to change files with `apply_patch`. */
  writesPatches?: boolean;
  images?: false;
  /** How many images one request may have, where that is few. */
  maxImages?: number;
  /** More fields of a chat request, or `undefined` for one that it refuses. */
  fields?: Record<string, unknown>;
  /** It refuses `max_tokens`, and takes this in its place. */
  limitField?: 'max_completion_tokens';
  /** The output limit to ask for, where the protocol demands one. `known` is for the AI SDK to say. */
  outputTokens?: number | 'known';
  /** It streams a call's arguments as they are made only if it is asked to. */
  streamsCallsIfAsked?: boolean;
  /** It may send nothing while it writes a long tool call. */
  isSilentInCalls?: boolean;
  /** It drops the start of a prompt that does not fit, and answers as if it had not. */
  cutsPrompts?: boolean;
  /** It runs on the user's own machines, and nobody sends a bill. */
  isSelfHosted?: boolean;
  /** Set where nobody else has its weights, so that the maker's window and price also hold behind a gateway. */
  maker?: 'anthropic' | 'openai' | 'google' | 'x-ai';
  /** How much of its listed window that only a reply may fill. */
  reservedTokens?: number;
  /** Set where it has a web search of its own: the list price of one search, beside its tokens. */
  searchUsd?: number;
  /** The zone of the times in its errors. */
  timeZone?: string;
}

/** A row holds where all that it names matches. */
type Row = Habits & { vendors?: Vendor[]; model?: RegExp | ((name: string) => boolean) };

/** Versions of Claude from `first` up to, but not with, `beyond`. One with no number counts as 5. */
function claude(first: number, beyond = Number.POSITIVE_INFINITY): (name: string) => boolean {
  return (name) => {
    const [, major = '5', minor = '0'] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(name) ?? [];
    const version = Number(`${major}.${minor}`);
    return name.includes('claude-') && version >= first && version < beyond;
  };
}

const upTo = (first: Level, last: Level): Level[] =>
  levels
    .slice(levels.indexOf(first), levels.indexOf(last) + 1)
    .filter((level) => level !== 'minimal' || first === 'minimal');

/** Where two rows set the same habit, the first counts. */
const rows: Row[] = [
  { model: /gpt-[34]|gpt-.*-chat|gemini-(1\.|2\.0)/, efforts: [] },
  { model: /gpt-5-pro/, efforts: ['high'] },
  { model: /gpt-5\.\d+-pro/, efforts: upTo('medium', 'xhigh') },
  { model: /gpt-5(\.1)?-codex|gpt-oss|(^|\/)o\d/, efforts: upTo('low', 'high') },
  { model: /gpt-5\.\d+-codex/, efforts: upTo('low', 'xhigh') },
  { model: /gpt-5(-|$)/, efforts: upTo('minimal', 'high') },
  { model: /gpt-5\.1/, efforts: upTo('none', 'high') },
  { model: /gpt-5\.[2-5]/, efforts: upTo('none', 'xhigh') },
  { model: /gpt-5|gpt-6-(sol|luna)|gpt-6\.1-terra/, efforts: upTo('none', 'max') },
  { model: /gpt-\d/, efforts: upTo('low', 'max') },
  { model: /^(gpt-[5-9]|o\d)/, limitField: 'max_completion_tokens' },
  { model: /gpt-(6\.[2-9]|6\.\d\d|[7-9])/, needsCallStatus: true },
  { model: /gpt-[5-9]/, reservedTokens: 128_000 },
  { model: /gpt-oss/, images: false },
  // A deployment's name often lacks the dot or the dash.
  { model: /gpt[-_]?(4[-._]?1(?!\d)|[5-9]|oss)|codex|(^|\/)o[34](-|$)/, writesPatches: true },

  { model: /gemini-2\.5-flash-lite/, thinksOnlyIfAsked: true },
  { model: /gemini-2\.5.*-pro/, leastBudget: 128 },
  { model: /gemini-2\.5/, thinking: 'budget' },
  { model: /gemini-3-pro/, efforts: ['low', 'high'] },
  { model: /gemini-3(-flash|.*-flash-lite)/, efforts: upTo('minimal', 'high') },
  { model: /gemini-4-(hydrogen|neon)/, efforts: upTo('low', 'xhigh') },
  { model: /gemini-/, efforts: upTo('low', 'high') },
  { vendors: ['openrouter'], model: /gemini-[3-9]/, needsSignedCalls: true },

  { model: claude(0, 3.7), thinking: 'never' },
  { model: claude(3.7, 4.6), thinksFromTurnStart: true },
  { model: claude(4.6, 5), thinksOnlyIfAsked: true },
  { model: claude(4.6), thinking: 'adaptive' },
  { model: claude(5.1), bindsThinking: true, leastBudget: 1024 },
  { model: /claude-.*(fable|mythos)/, leastBudget: 1024 },
  { model: /claude-/, outputTokens: 'known', streamsCallsIfAsked: true },
  // Other models cache by themselves.
  { vendors: ['openrouter'], model: /claude/, fields: { cache_control: { type: 'ephemeral' } } },

  { model: /claude-/, maker: 'anthropic' },
  { model: /gpt-\d|(^|\/)o\d/, maker: 'openai' },
  { model: /gemini-/, maker: 'google' },
  { model: /grok-/, maker: 'x-ai' },

  { vendors: ['dashscope'], thinking: 'enable_thinking' },
  { model: /kimi-k3|glm-5\.3/, efforts: ['low', 'high', 'max'] },
  { vendors: ['moonshot', 'zhipu', 'mimo'], thinking: 'on-or-off' },
  { vendors: ['moonshot', 'zhipu', 'mimo', 'deepseek'], needsReasoningWithCalls: true },
  { vendors: ['zhipu'], fields: { tool_stream: true }, isSilentInCalls: true, timeZone: '+08:00' },
  { vendors: ['minimax'], model: /minimax-m[3-9]/, thinking: 'adaptive-or-off' },
  { vendors: ['deepseek'], outputTokens: 256_000 },

  // The family brings these to any server, in its tokenizer and its chat template.
  { model: /stral|mixtral|pixtral|voxtral/, takesTurnsStrictly: true, needsShortCallIds: true },
  { model: /gemma-?[23]/, takesTurnsStrictly: true },
  { vendors: ['mistral'], model: /mistral-(small|medium)/, efforts: ['none', 'high'] },
  // It reports usage unasked.
  {
    vendors: ['mistral'],
    takesTurnsStrictly: true,
    needsShortCallIds: true,
    fields: { stream_options: undefined },
  },

  { vendors: ['anthropic', 'openai'], searchUsd: 0.01 },
  { vendors: ['google'], model: /gemini-2/, searchUsd: 0.035 },
  { vendors: ['google'], searchUsd: 0.014 },

  { vendors: ['mistral'], maxImages: 8 },
  { vendors: ['groq'], maxImages: 5 },
  { vendors: ['bedrock'], maxImages: 20 },

  { vendors: ['ollama'], cutsPrompts: true },
  { vendors: ['ollama', 'llama-cpp', 'lm-studio', 'vllm'], isSelfHosted: true, isSilentInCalls: true },
];

export function habitsOf(vendor: Vendor | undefined, model: string): Habits {
  const name = model.toLowerCase();
  const habits: Habits = {};
  for (const { vendors, model: family, ...own } of rows.toReversed()) {
    const isOfFamily = family instanceof RegExp ? family.test(name) : (family?.(name) ?? true);
    if (isOfFamily && (!vendors || (vendor && vendors.includes(vendor)))) Object.assign(habits, own);
  }
  return habits;
}
