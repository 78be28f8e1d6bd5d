import type { FileStatus } from './changes.ts';
import type { Attachment } from './common.ts';
import type { Item } from './item.ts';
import { limits } from './limits.ts';
import type { ProviderData } from './model.ts';
import { pathsInPatch } from './patch.ts';
import type { Effort } from './settings.ts';
import type { ToolState } from './statistics.ts';
import { head, oneLine } from './text.ts';

/** Where a piece of a model's reply came from. The entries of one reply share a `requestId`. */
export interface Origin {
  requestId: string;
  provider: string;
  model: string;
}

export interface ToolUse {
  /** The provider's id for the call. It may repeat, or be missing. */
  toolId?: string;
  name: string;
  input: unknown;
  /** The call as the model sent it, where it was mended or a hook rewrote it, and its provider may have signed it. */
  sent?: { name: string; input: unknown };
  /** The tool that the model called in order to reach this one. */
  via?: string;
  /** Why the model's arguments could not be read. */
  inputError?: string;
  status: ToolState;
  isError?: boolean;
  diff?: string;
  files?: { path: string; status: FileStatus }[];
  fileCount?: number;
  outputLength?: number;
  /** Set where an outside agent made the call by itself, with its own words for it. */
  outside?: { title: string };
  /** The Host made this call, as its Run's check. */
  check?: boolean;
  /** The Host made this call for one of that entry's `inserts`. */
  fills?: string;
}

/** A file to add to a text; or a command whose output takes its place, where `earlier` places only look like it. */
export type Insert = { path: string } | { command: string; earlier: number };

/** What a skill's or command's file asks of the Run that takes it. */
export interface FileRequests {
  inserts?: Insert[];
  /** As the file names them. Only a trusted one may choose another provider. */
  runWith?: { model?: string; effort?: Effort; isTrusted: boolean };
}

export interface Expansion extends FileRequests {
  text: string;
}

/** What an entry says, apart from its place in the tree. */
export type EntryContent = {
  text: string;
  runId?: string;
} & ( // An Input, or else a message `from` an agent or to one.
  | ({
      type: 'user';
      inputId?: string;
      from?: string;
      attachments?: Attachment[];
      expansion?: string;
      /** What the `UserPromptSubmit` hooks said of it. No model reads one that they blocked. */
      screened?: 'passed' | 'blocked';
      until?: string;
    } & FileRequests)
  | { type: 'assistant' | 'thinking'; origin: Origin; providerData?: ProviderData; partial?: boolean }
  // A call and its result (`text`) are one entry, so nothing can part them. A person's own call, or a check, has no origin.
  | ({
      type: 'tool';
      origin?: Origin;
      providerData?: ProviderData;
      tool: ToolUse;
      attachments?: Attachment[];
    } & FileRequests)
  // The model reads none of these, unless it has `toModel`: the Host's words for it, in place of `text`.
  // From one with `masksToDepth` on, the model gets stubs for the tool output down to that depth.
  | {
      type: 'notice' | 'error';
      about?: Item['about'];
      toModel?: string;
      joinsReplies?: boolean;
      receipt?: Item['receipt'];
      actorPath?: string;
      masksToDepth?: number;
      /** A hash of each folder's or rule's instructions that `toModel` holds. */
      instructions?: string[];
    }
  // It stands, for the model, in place of all entries above `keptFromDepth`.
  | { type: 'summary'; keptFromDepth: number; tokensBefore: number; tokensAfter: number }
);

/** The first entry has depth 1. */
export interface TreePosition {
  id: string;
  parentId: string | null;
  depth: number;
  at: number;
}

/** A stored node of a Session's tree. */
export type Entry = EntryContent & TreePosition;
export type ToolEntry = Extract<Entry, { type: 'tool' }>;

/** A tool call that has yet to end, which is the only entry that can still change. */
export function isUnfinished(entry: Entry | Item): boolean {
  const status = entry.type === 'tool' && entry.tool?.status;
  return status === 'prepared' || status === 'executing';
}

export function isWithheld(entry: Entry): boolean {
  return entry.type === 'user' && entry.screened === 'blocked';
}

/** What the model reads of it: of a skill or command, not the line that was typed but what that stands for. */
export function modelText(entry: Entry): string {
  return (entry.type === 'user' && entry.expansion) || entry.text;
}

export function toItem(entry: Entry): Item {
  const { id, type, text, at, runId } = entry;
  return {
    id,
    type,
    text: head(text, limits.itemLength),
    totalLength: text.length,
    at,
    ...(runId && { runId }),
    ...('inputId' in entry && { inputId: entry.inputId }),
    ...('until' in entry && { until: entry.until }),
    ...('from' in entry && { from: entry.from }),
    ...('about' in entry && { about: entry.about }),
    ...('actorPath' in entry && { actorPath: entry.actorPath }),
    ...('joinsReplies' in entry && { joinsReplies: entry.joinsReplies }),
    ...('receipt' in entry && entry.receipt && { receipt: entry.receipt }),
    ...('expansion' in entry && entry.expansion && { expanded: true }),
    ...('partial' in entry && entry.partial && { partial: true }),
    ...('attachments' in entry && entry.attachments && { attachments: entry.attachments }),
    ...('tool' in entry && { tool: showTool(entry.tool) }),
  };
}

function showTool(use: ToolUse): Item['tool'] {
  const { name, status, input, isError, diff, files, fileCount, outputLength, outside } = use;
  return {
    name,
    status,
    title: outside?.title || titleOf(input),
    ...(outside && { outside: true }),
    ...(use.check && { check: true }),
    ...(JSON.stringify(input ?? null).length <= limits.itemDetailLength && { input }),
    ...(isError && { isError }),
    ...(diff && { diff: head(diff, limits.itemDetailLength) }),
    ...(files && { files, fileCount }),
    ...(outputLength && { outputLength }),
  };
}

/** A call in a few words: the tool, and what it acts on. */
export function labelOf({ name, input }: Pick<ToolUse, 'name' | 'input'>): string {
  return `${name} ${titleOf(input)}`;
}

function typingOf({ jobId, text, keys }: Record<string, unknown>): string | undefined {
  if (typeof jobId !== 'string' || (text === undefined && keys === undefined)) return undefined;
  const pressed = Array.isArray(keys) ? keys.map((key) => typeof key === 'string' && `<${key}>`) : [];
  return [jobId, typeof text === 'string' && text, ...pressed].filter(Boolean).join(' ');
}

function titleOf(input: unknown): string {
  const fields = (input ?? {}) as Record<string, unknown>;
  const subject =
    pathsInPatch(fields.input) ??
    fields.command ??
    fields.pattern ??
    fields.path ??
    fields.url ??
    fields.query ??
    typingOf(fields) ??
    fields.jobId ??
    fields.taskName ??
    fields.actorPath ??
    fields.name;
  const { workdir } = fields;
  const where = typeof workdir === 'string' && workdir ? `(in ${oneLine(workdir, 60)}) ` : '';
  return typeof subject === 'string' ? oneLine(where + subject, 200) : '';
}
