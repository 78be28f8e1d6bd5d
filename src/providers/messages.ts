import type { Attachment } from '../contract/common.ts';
import { type Entry, modelText, type Origin, type ToolEntry, type ToolUse } from '../contract/entry.ts';
import type { ModelMessage, ReplyPart } from '../contract/model.ts';
import type { ShownImage } from './images.ts';
import { legalInput, legalName, uniqueIds } from './legal.ts';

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

/**
 * Turns a context into a history that any provider accepts, whatever was stored. No message
 * depends on a later one, so a context that grows keeps its prefix, and the provider its cache.
 */
export function toMessages(entries: readonly Entry[], target: Target, images: Images): ModelMessage[] {
  const messages: ModelMessage[] = [];
  const idFor = uniqueIds();
  let reply: ReplyEntry[] = [];

  const endReply = (): void => {
    if (reply.length === 0) return;
    const told = tellReply(reply, target, images, idFor);
    const previous = messages.at(-1)?.role ?? 'assistant';
    if (told.length > 0 && previous === 'assistant') messages.push(nudge);
    for (const message of told) messages.push(message);
    reply = [];
  };

  for (const entry of entries) {
    if (isReply(entry)) {
      if (entry.origin.requestId !== reply[0]?.origin.requestId) endReply();
      reply.push(entry);
      continue;
    }
    const message = tellAsUser(entry, images);
    if (!message) continue;
    endReply();
    messages.push(message);
  }
  endReply();
  return messages;
}

function isReply(entry: Entry): entry is ReplyEntry {
  return 'origin' in entry && entry.origin !== undefined;
}

/** One assistant message and then its tool results; or nothing, if the model said nothing. */
function tellReply(
  entries: ReplyEntry[],
  target: Target,
  images: Images,
  idFor: (wanted?: string) => string,
): ModelMessage[] {
  const parts: ReplyPart[] = [];
  const messages: ModelMessage[] = [{ role: 'assistant', parts }];
  for (const entry of entries) {
    const { provider, model } = entry.origin;
    const isIntact = provider === target.provider && model === target.model && !isPartial(entry);
    const own = isIntact && entry.providerData ? { providerData: entry.providerData } : undefined;

    if (entry.type === 'tool') {
      const told = (own && entry.tool.sent) || asCalled(entry.tool);
      const call = { toolId: idFor(entry.tool.toolId), name: legalName(told.name) };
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
