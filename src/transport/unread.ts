import { limits } from '../contract/limits.ts';

export interface Outlet {
  /** How many bytes wait for the reader. */
  unread(): number;
  write(text: string): void;
  cut(): void;
}

/** A `write` that cuts off a reader who has stopped reading. */
export function capUnread({ unread, write, cut }: Outlet): (text: string) => void {
  // The largest frame in the buffer does not count, since one legal frame may be larger than the limit.
  let largestFrame = 0;
  return (text) => {
    const before = unread();
    if (before - largestFrame > limits.unreadBytes) return cut();
    write(text);
    largestFrame = Math.max(Math.min(largestFrame, before), unread() - before);
  };
}
