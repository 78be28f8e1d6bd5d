// Where a context is cut into the older part, which is summed up, and the recent part, which stays whole.
import { type Entry, isWithheld } from '../../contract/entry.ts';
import { estimateEntry } from '../../providers/estimate.ts';

/** Reasoning is not counted, since most of it is never sent back. */
export function tokensOf(entries: readonly Entry[]): number {
  return entries.reduce((total, entry) => total + (isSpoken(entry) ? estimateEntry(entry) : 0), 0);
}

export function isSpoken(entry: Entry): boolean {
  const { type } = entry;
  if (isWithheld(entry)) return false;
  return type === 'user' || type === 'assistant' || type === 'tool' || type === 'summary';
}

/** The request that an entry is the reply to, if it is part of one. */
export function requestOf(entry?: Entry): string | undefined {
  return entry && 'origin' in entry ? entry.origin?.requestId : undefined;
}

/**
 * How many of the first entries to sum up, or 0 where that can't help. What stays is whole turns if any
 * fit, else whole replies, and always the Inputs that the Run has yet to answer. Each later try keeps less.
 */
export function chooseCut(
  entries: readonly Entry[],
  { window, tries, runId }: { window: number; tries: number; runId: string },
): number {
  const firstSaid = entries.findIndex((entry) => isSpoken(entry) && entry.type !== 'summary');
  const unanswered = firstUnanswered(entries, runId);
  const tokensFrom = tokensToEnd(entries);
  if (firstSaid < 0 || unanswered <= firstSaid || tokensFrom(unanswered) > window) return 0;

  const room = window / 4 ** tries;
  const budget = Math.min(room, tokensFrom(0) / 2 ** tries);
  const keeping = (tokens: number) => (cut: number) => tokensFrom(cut) <= tokens;
  const cuts = [...entries.keys()].filter((cut) => cut > firstSaid && isBetweenReplies(entries, cut));
  const turns = cuts.filter((cut) => entries[cut]?.type === 'user');
  // The last turn may be most of a short conversation, and at first is kept all the same.
  const lastTurn = tries === 1 ? turns.slice(-1) : [];
  // So are the results that the model has yet to see.
  const endsInResults = entries.findLast(isSpoken)?.type === 'tool';
  const unseen = tries === 1 && endsInResults ? cuts.filter((cut) => requestOf(entries[cut])).slice(-1) : [];
  const cut =
    turns.find(keeping(budget)) ??
    lastTurn.find(keeping(room)) ??
    cuts.find((cut) => keeping(budget)(cut) && cut <= (unseen[0] ?? cut)) ??
    unseen.find(keeping(window / 3));
  return Math.min(cut ?? entries.length, unanswered);
}

function firstUnanswered(entries: readonly Entry[], runId: string): number {
  const answer = entries.findLastIndex(({ type }) => type === 'assistant' || type === 'tool');
  const input = entries.findIndex((it, index) => index > answer && it.type === 'user' && it.runId === runId);
  return input < 0 ? entries.length : input;
}

function tokensToEnd(entries: readonly Entry[]): (index: number) => number {
  let total = 0;
  const sums = entries.toReversed().map((entry) => {
    total += estimateEntry(entry);
    return total;
  });
  return (index) => sums[entries.length - 1 - index] ?? 0;
}

/** The entries of one reply are never parted, since a provider may check its reasoning against its calls. */
export function isBetweenReplies(entries: readonly Entry[], cut: number): boolean {
  const request = requestOf(entries[cut]);
  return request === undefined || request !== requestOf(entries[cut - 1]);
}
