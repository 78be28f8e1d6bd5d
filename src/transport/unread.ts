import { limits } from '../contract/limits.ts';

/** A reader of what the Host sends. */
export interface Reader {
  /** How many bytes wait for it. */
  unread(): number;
  cut(): void;
}

export interface Outlet extends Reader {
  write(text: string): void;
}

/** The process's readers that are behind, the longest so first, each with what it had left when last asked. */
const behind = new Map<Reader, number>();
let total = 0;

/** A `write` that cuts off a reader who has stopped reading. */
export function capUnread(outlet: Outlet): (text: string) => void {
  const { unread, write, cut } = outlet;
  // The largest frame in the buffer does not count, since one legal frame may be larger than the limit.
  let largestFrame = 0;
  return (text) => {
    const before = unread();
    if (before <= limits.smallFrameBytes) forgetReader(outlet);
    if (before - largestFrame > limits.unreadBytes) return cut();
    write(text);
    largestFrame = Math.max(Math.min(largestFrame, before), unread() - before);
    noteUnread(outlet);
  };
}

/** Call it after a write. If all readers together have too much left, those that have lagged longest are cut off. */
export function noteUnread(reader: Reader): void {
  recount(reader);
  if (total <= limits.hostUnreadBytes) return;
  for (const each of behind.keys()) recount(each);
  for (const each of behind.keys()) {
    if (total <= limits.hostUnreadBytes) return;
    forgetReader(each);
    each.cut();
  }
}

export function forgetReader(reader: Reader): void {
  total -= behind.get(reader) ?? 0;
  behind.delete(reader);
}

function recount(reader: Reader): void {
  const bytes = reader.unread();
  if (bytes > limits.smallFrameBytes) {
    total += bytes - (behind.get(reader) ?? 0);
    behind.set(reader, bytes);
  } else forgetReader(reader);
}
