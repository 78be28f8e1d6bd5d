import type { InboxEntry } from './inbox.ts';

const ranks = { waiting: 0, idle: 1, working: 2 };

/**
 * Those that wait, then those that ended, then those that work. One that waits keeps its place while others
 * come, so that no prompt moves under a hand that is about to answer it.
 */
export function inboxOrder(a: InboxEntry, b: InboxEntry): number {
  const timeOf = ({ session, prompts }: InboxEntry): number =>
    ({
      waiting: prompts[0]?.createdAt ?? session.updatedAt,
      idle: -session.updatedAt,
      working: session.createdAt,
    })[session.status];
  return ranks[a.session.status] - ranks[b.session.status] || timeOf(a) - timeOf(b);
}
