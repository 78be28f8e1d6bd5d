import { setTimeout as sleep } from 'node:timers/promises';
import stringWidth from 'string-width';
import { describeCounts, inboxCounts } from '../../client/inbox-counts.ts';
import type { ProductClient } from '../../client/node.ts';
import { limits } from '../../contract/limits.ts';
import type { Result } from '../../contract/methods/table.ts';
import { clip, colors } from './draw/text.ts';

/** The line at the foot that says when another Session waits, or has ended unseen. */
export class InboxMark {
  private lists?: Result<'sessions.awaitChange'>;

  /** Until `signal` aborts. The screen's next tick shows each change. */
  async follow({ sessions }: ProductClient, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.lists = await sessions.awaitChange({ after: this.lists?.version, signal }).catch(() => undefined);
      await sleep(this.lists ? limits.listRefreshMs : limits.backoffMaxMs, undefined, { ref: false });
    }
  }

  lines(shownId: string, width: number): string[] {
    const counts = inboxCounts(this.lists ? [this.lists] : [], shownId);
    const text = describeCounts(counts);
    if (!text) return [];
    const paint = counts.waiting > 0 ? colors.yellow : colors.cyan;
    const whole = `● Other Sessions: ${text} · /inbox`;
    return [paint(clip(`  ${stringWidth(whole) + 2 <= width ? whole : `● ${text} · /inbox`}`, width))];
  }
}
