// Old tool output is replaced, in requests, by a stub. A stored notice marks how far, so that it holds across
// restarts, rewinds and forks. Each move of the mark costs the provider's cache, so it moves rarely and far.
import type { Entry, ToolEntry } from '../../contract/entry.ts';
import { isRecord } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { counted } from '../../contract/text.ts';
import { estimateEntry } from '../../providers/estimate.ts';
import { isBetweenReplies, requestOf } from './cut.ts';

/** What these give are instructions or decisions, which hold however old they are. */
const lastingTools = /^(skill|recall|ask_user|exit_plan_mode|todo_write|agent_\w+)$/;
const instructionFiles = /(^|\/)(AGENTS|CLAUDE|SKILL)\.md$/;

/** Each entry's masked form, made once. One that is never masked is its own. */
const maskedForms = new WeakMap<Entry, Entry>();
const stubs = new WeakSet<Entry>();

export function masked(entry: Entry): Entry {
  if (entry.type !== 'tool' || stubs.has(entry)) return entry;
  const form = maskedForms.get(entry) ?? stubOf(entry);
  maskedForms.set(entry, form);
  if (form !== entry) stubs.add(form);
  return form;
}

/** How far down a context is masked, or 0. */
export function maskDepth(entries: readonly Entry[]): number {
  const depthOf = (entry?: Entry): number => (entry?.type === 'notice' && entry.masksToDepth) || 0;
  return depthOf(entries.findLast(depthOf));
}

export function isMasked(entry: Entry): boolean {
  return stubs.has(entry);
}

/**
 * The depth to mask down to, and the tokens that this saves; or nothing, while a step is not worth it.
 * `room` is what the window has for messages.
 */
export function chooseMask(
  entries: readonly Entry[],
  { room, underPressure }: { room: number; underPressure: boolean },
): { depth: number; saved: number } | undefined {
  const { start, tokens: kept } = recentPart(entries, room, underPressure);
  const older = entries.slice(0, start);
  const saved = older.reduce((total, it) => total + estimateEntry(it) - estimateEntry(masked(it)), 0);
  // The recent part is paid for anew, so a step must win as much, unless a summary is the other choice.
  const least = Math.max(room * limits.maskStepShare, underPressure ? 0 : kept);
  const last = older.at(-1);
  return last && saved > 0 && saved >= least ? { depth: last.depth, saved } : undefined;
}

/** It is whole replies, and always has the last one, whose results the model has yet to see. */
function recentPart(
  entries: readonly Entry[],
  room: number,
  underPressure: boolean,
): { start: number; tokens: number } {
  let recent: { start: number; tokens: number } | undefined;
  let [tokens, replies] = [0, 0];
  const mostForLatest = underPressure ? limits.recentRepliesShare : Infinity;
  for (let start = entries.length - 1; start >= 0; start--) {
    const entry = entries[start] as Entry;
    tokens += estimateEntry(entry);
    if (!requestOf(entry) || !isBetweenReplies(entries, start)) continue;
    const share = ++replies <= limits.recentReplies ? mostForLatest : limits.recentShare;
    if (recent && tokens > room * share) break;
    recent = { start, tokens };
  }
  return recent ?? { start: 0, tokens };
}

function stubOf(entry: ToolEntry): ToolEntry {
  const { tool, text, attachments = [], depth } = entry;
  const input = isRecord(tool.input) ? tool.input : {};
  const isRead = tool.name === 'read';
  if (lastingTools.test(tool.name) || (isRead && instructionFiles.test(String(input.path)))) return entry;

  // A long param is left out and not replaced, since a model that copies a stub would write it to a file.
  const isSigned = /signature/i.test(JSON.stringify(entry.providerData ?? {}));
  const isLong = (name: string): boolean =>
    JSON.stringify(input[name] ?? '').length > limits.maskedParamLength;
  const params = isSigned ? [] : Object.keys(input).filter(isLong);
  // A refusal may hold a person's words.
  const hidesText = tool.status !== 'not_executed' && text.length > limits.maskedResultLength;
  const gone = [
    hidesText && counted(text.length, 'character'),
    attachments.length > 0 && counted(attachments.length, 'image'),
    ...params.map((name) => `the param ${name}`),
  ].filter(Boolean);
  if (gone.length === 0) return entry;

  const way = isRead ? 'Read it again if you need it' : `See read_history, entry ${depth}`;
  const stub = `[Old, so left out: ${gone.join(', ')}. ${way}.]`;
  const rest = Object.entries(input).filter(([name]) => !params.includes(name));
  return {
    ...entry,
    text: hidesText ? stub : `${text}\n${stub}`,
    attachments: undefined,
    tool: {
      ...tool,
      diff: undefined,
      sent: isSigned ? tool.sent : undefined,
      input: Object.fromEntries(rest),
    },
  };
}
