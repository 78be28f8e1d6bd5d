// How every face follows the inbox, and words it. Each must still make the text safe for its screen.
import { shortCost } from '../contract/cost.ts';
import { hasCode } from '../contract/errors.ts';
import type { Inbox, InboxEntry } from '../contract/inbox.ts';
import type { Interaction } from '../contract/interaction.ts';
import { limits } from '../contract/limits.ts';
import type { RunPhase } from '../contract/run.ts';
import { patiently } from './away.ts';
import type { ProductClient } from './product-client.ts';
import { permissionPrompt } from './prompts.ts';
import { report, safely } from './safely.ts';
import type { ChangeSubscription, SubscribeOptions } from './subscription.ts';

/** Gives the inbox before `ready` resolves, and again after each change. It goes on after a lost connection. */
export function followInbox(
  { sessions }: ProductClient,
  onInbox: (inbox: Inbox) => void,
  { onError = report }: SubscribeOptions = {},
): ChangeSubscription {
  const closing = new AbortController();
  const { signal } = closing;

  async function read(): Promise<Inbox> {
    const inbox = await patiently(() => sessions.inbox({ signal }));
    if (!signal.aborted) safely(() => onInbox(inbox));
    return inbox;
  }

  /** Costs and receipts grow with no change to the lists, so work is also looked at now and then. */
  async function nextChange({ version: after, entries }: Inbox): Promise<void> {
    const over = new AbortController();
    const end = (): void => over.abort();
    const isAtWork = entries.some(({ session }) => session.status !== 'idle');
    const timer = isAtWork ? setTimeout(end, limits.inboxRefreshMs) : undefined;
    signal.addEventListener('abort', end);
    try {
      await patiently(() => sessions.awaitChange({ after, signal: over.signal }));
    } catch (error) {
      if (!over.signal.aborted) throw error;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
    }
  }

  async function keepUp(first: Inbox): Promise<void> {
    for (let inbox = first; ; inbox = await read()) {
      await new Promise((resolve) => setTimeout(resolve, limits.listRefreshMs));
      signal.throwIfAborted();
      await nextChange(inbox);
    }
  }

  const ready = read().then((first) => {
    keepUp(first).catch((error) => signal.aborted || safely(() => onError(error)));
  });
  // Nobody has to await it.
  ready.catch(() => {});
  return { ready, close: () => closing.abort() };
}

/** Marks these as seen. One that has ended anew since stays, and one that is deleted is no matter. */
export async function markAllSeen({ sessions }: ProductClient, entries: InboxEntry[]): Promise<void> {
  for (const { session, ended } of entries) {
    if (session.status !== 'idle') continue;
    await sessions.markSeen(session.id, { runId: ended?.runId }).catch((error) => {
      if (!hasCode(error, 'not_found')) throw error;
    });
  }
}

const endings: Partial<Record<RunPhase, string>> = {
  completed: 'Done',
  failed: 'Failed',
  interrupted: 'Stopped',
};

/** How it stands, in a word or two. */
export function standingOf({ session, ended }: InboxEntry): string {
  if (session.isPaused) return 'Paused';
  if (session.status !== 'idle') return session.status === 'waiting' ? 'Needs you' : 'Working';
  return (ended && endings[ended.phase]) ?? 'Outcome unknown';
}

/** Nothing where nothing was spent. What is not known is never shown as free. */
export function costOf({ cost }: InboxEntry): string {
  return shortCost(cost) ?? (cost.unpricedRequests > 0 ? 'cost unknown' : '');
}

/** What it asks, or else how it ended. */
export function gistOf({ prompts, morePrompts, ended }: InboxEntry): string {
  const [first] = prompts;
  const others = prompts.length + morePrompts - 1;
  if (!first) return ended?.text ?? '';
  return askedIn(first) + (others > 0 ? ` (and ${others} more)` : '');
}

function askedIn(prompt: Interaction): string {
  return prompt.kind === 'permission'
    ? permissionPrompt(prompt.options).title
    : (prompt.options.questions[0]?.question ?? '');
}
