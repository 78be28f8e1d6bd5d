// What a mark says of the inbox. It needs only `sessions.awaitChange`, which is cheap enough to follow on every screen.
import { limits } from '../contract/limits.ts';
import type { Result } from '../contract/methods/table.ts';

export type InboxCounts = Record<'waiting' | 'unseen' | 'working', number>;

/** Of these Hosts together, without the Session `exceptId`. */
export function inboxCounts(lists: Result<'sessions.awaitChange'>[], exceptId?: string): InboxCounts {
  const busy = lists.flatMap((it) => it.busy).filter(({ id }) => id !== exceptId);
  const waiting = busy.filter(({ status }) => status === 'waiting').length;
  // A Device may run an older release, which has no such list.
  const unseen = lists.flatMap((it) => it.unseenIds ?? []).filter((id) => id !== exceptId).length;
  return { waiting, unseen, working: busy.length - waiting };
}

/** "2 waiting, 1 ended". It is empty where nobody is wanted. */
export function describeCounts({ waiting, unseen }: InboxCounts): string {
  const more = unseen >= limits.inboxUnseen ? '+' : '';
  return [waiting && `${waiting} waiting`, unseen && `${unseen}${more} ended`].filter(Boolean).join(', ');
}
