import type { Attachment } from '../contract/common.ts';
import { type Entry, modelText, type Origin, type ToolEntry, type ToolUse } from '../contract/entry.ts';
import type { ModelMessage, ReplyPart } from '../contract/model.ts';
import type { ShownImage } from './images.ts';
import { legalInput, legalName, uniqueIds } from './legal.ts';
import { isSameList, Reuse } from './reuse.ts';

/** The model that will read the history. */
interface Target {
  provider: string;
  model: string;
  /** Whether it wants unsigned reasoning back. Signed reasoning always returns to its author. */
  replayReasoning: boolean;
}

type Images = ReadonlyMap<string, ShownImage>;
type ReplyEntry = Extract<Entry, { type: 'assistant' | 'thinking' | 'tool' }> & { origin: Origin };
type UserMessage = Extract<ModelMessage, { role: 'user' }>;

/** Stands where a provider needs the user's turn and nobody spoke, as after a reply that was cut. */
export const nudge: UserMessage = { role: 'user', text: 'Continue.' };

/** By their first entry: the messages of one reply or one entry, and all that they were made from. */
export type Told = Reuse<Entry, { from: unknown[]; messages: ModelMessage[] }>;

/**
 * Turns a context into a history that any provider accepts, whatever was stored. No message
 * depends on a later one, so a context that grows keeps its prefix, and the provider its cache.
 * With `told`, a message that is made from the same objects as last time is the same object.
 */
export function toMessages(
  entries: readonly Entry[],
  target: Target,
  images: Images,
  told: Told = new Reuse(),
): ModelMessage[] {
  const messages: ModelMessage[] = [];
  const idFor = uniqueIds();
  let reply: ReplyEntry[] = [];

  const tell = (group: Entry[], from: unknown[], make: () => ModelMessage[]): ModelMessage[] => {
    for (const entry of group) {
      from.push(entry);
      if ('attachments' in entry) for (const { path } of entry.attachments ?? []) from.push(images.get(path));
    }
    const key = group[0] as Entry;
    const last = told.find(key);
    return told.keep(key, last && isSameList(from, last.from) ? last : { from, messages: make() }).messages;
  };

  const endReply = (): void => {
    if (reply.length === 0) return;
    const ids = reply.map((entry) => (entry.type === 'tool' ? idFor(entry.tool.toolId) : ''));
    const from = [target.provider, target.model, target.replayReasoning, ...ids];
    const said = tell(reply, from, () => tellReply(reply, target, images, ids));
    const previous = messages.at(-1)?.role ?? 'assistant';
    if (said.length > 0 && previous === 'assistant') messages.push(nudge);
    for (const message of said) messages.push(message);
    reply = [];
  };

  for (const entry of entries) {
    if (isReply(entry)) {
      if (entry.origin.requestId !== reply[0]?.origin.requestId) endReply();
      reply.push(entry);
      continue;
    }
    const [message] = tell([entry], [], () => [tellAsUser(entry, images) ?? []].flat());
    if (!message) continue;
    endReply();
    messages.push(message);
  }
  endReply();
  told.end();
  return messages;
}

function isReply(entry: Entry): entry is ReplyEntry {
  return 'origin' in entry && entry.origin !== undefined;
}

/** One assistant message and then its tool results; or nothing, if the model said nothing. */
function tellReply(entries: ReplyEntry[], target: Target, images: Images, ids: string[]): ModelMessage[] {
  const parts: ReplyPart[] = [];
  const messages: ModelMessage[] = [{ role: 'assistant', parts }];
  for (const [at, entry] of entries.entries()) {
    const { provider, model } = entry.origin;
    const isIntact = provider === target.provider && model === target.model && !isPartial(entry);
    const own = isIntact && entry.providerData ? { providerData: entry.providerData } : undefined;

    if (entry.type === 'tool') {
      const told = (own && entry.tool.sent) || asCalled(entry.tool);
      const call = { toolId: ids[at] as string, name: legalName(told.name) };
      const input = entry.tool.inputError === undefined ? legalInput(told.input) : {};
      parts.push({ type: 'tool', ...call, input, ...own });
      messages.push({ role: 'tool', ...call, isError: hasFailed(entry), ...resultOf(entry, images) });
      continue;
    }
    const isWanted = entry.type === 'assistant' || (isIntact && target.replayReasoning);
    // A signed block of thinking may have no text, and must go back all the same.
    if ((entry.type === 'thinking' && own) || (isWanted && !isBlank(entry.text))) {
      parts.push({ type: entry.type, text: entry.text.toWellFormed(), ...own });
    }
  }
  // Providers refuse reasoning that leads to nothing.
  while (parts.at(-1)?.type === 'thinking') parts.pop();
  return parts.length > 0 ? messages : [];
}

/** A call that went through another tool goes back as one of that tool, which is the one that the request lists. */
function asCalled({ name, input, via }: ToolUse): Pick<ToolUse, 'name' | 'input'> {
  return via ? { name: via, input: { name, arguments: JSON.stringify(input) } } : { name, input };
}

function tellAsUser(entry: Entry, images: Images): UserMessage | undefined {
  switch (entry.type) {
    case 'user': {
      const text = entry.from ? `[A message from ${entry.from}]\n${entry.text}` : modelText(entry);
      const content = withImages(text, entry.attachments, images);
      return isBlank(content.text) && !content.images ? undefined : { role: 'user', ...content };
    }
    case 'notice':
      return entry.toModel ? { role: 'user', text: fromTroupe(entry.toModel) } : undefined;
    case 'summary':
      return {
        role: 'user',
        text: `The conversation so far was shortened to this summary:\n\n${entry.text}`.toWellFormed(),
      };
    case 'tool': {
      const result = resultOf(entry, images);
      if (entry.tool.check) return { role: 'user', text: fromTroupe(tellCheck(entry, result.text)) };
      const call = `${legalName(entry.tool.name)} ${JSON.stringify(legalInput(entry.tool.input))}`;
      const outcome = hasFailed(entry) ? 'It failed' : 'Its result';
      return { role: 'user', ...result, text: `I ran a tool myself: ${call}\n${outcome}:\n${result.text}` };
    }
    default:
      return undefined;
  }
}

function fromTroupe(text: string): string {
  return `[A note from Troupe, not from the user]\n${text}`.toWellFormed();
}

function tellCheck(entry: ToolEntry, output: string): string {
  const check = `When you stopped, Troupe ran this check: ${Object(entry.tool.input).command}`;
  return hasFailed(entry) ? `${check}\nIt did not pass:\n${output}` : `${check}\nIt passed.`;
}

function resultOf({ tool, text, attachments }: ToolEntry, images: Images): Omit<UserMessage, 'role'> {
  const standIns = {
    prepared: 'The call was not run.',
    not_executed: 'The call was not run.',
    executing: 'The call did not report back. It may or may not have taken effect.',
    unknown: 'The call did not report back. It may or may not have taken effect.',
    completed: '(no output)',
  };
  const isUnfinished = tool.status === 'prepared' || tool.status === 'executing';
  return withImages(isUnfinished || isBlank(text) ? standIns[tool.status] : text, attachments, images);
}

function withImages(
  text: string,
  attachments: Attachment[] | undefined,
  images: Images,
): Omit<UserMessage, 'role'> {
  if (!attachments) return { text: text.toWellFormed() };
  const found = attachments.flatMap(({ path }) => images.get(path) ?? []);
  const shown = found.filter((image) => 'data' in image);
  const notes = [
    ...shown.map(
      ({ note }, index) => note && `${shown.length > 1 ? `Image ${index + 1}` : 'The image'} ${note}`,
    ),
    ...found.map(
      (image) => 'fault' in image && `An image could not be read, and is left out: ${image.fault}`,
    ),
    found.length < attachments.length && 'An image is no longer available',
  ].flatMap((note) => (note ? `\n[${note}.]` : []));
  return {
    text: (text + notes.join('')).toWellFormed(),
    ...(shown.length > 0 && { images: shown.map(({ mediaType, data }) => ({ mediaType, data })) }),
  };
}

function hasFailed({ tool }: ToolEntry): boolean {
  return tool.status !== 'completed' || tool.isError === true;
}

function isPartial(entry: ReplyEntry): boolean {
  return entry.type !== 'tool' && entry.partial === true;
}

export function isBlank(text: string): boolean {
  return !/\S/.test(text);
}
