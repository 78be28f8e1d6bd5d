import { EventEmitter, once } from 'node:events';
import { Countdown } from '../../contract/countdown.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { View } from '../../contract/view.ts';
import { hint } from '../hosting/hint.ts';

/** A Session's views, for a reader that takes its time. Give `push`, `onStatus` and `onFault` to `sessions.observe`. */
export class Watch {
  private readonly unread: View[] = [];
  private readonly views = new EventEmitter<{ view: [View] }>();
  private loss = new AbortController();
  private giveUp?: Countdown;
  private latest?: View;
  private fault?: string;

  /** Aborts, with the error to report, once no more views can be expected. A Host that returns renews it. */
  get lost(): AbortSignal {
    return this.loss.signal;
  }

  readonly push = (view: View): void => {
    // Of views that differ only in their items, the first and the last will do: a slow reader then
    // misses no state, and hoards no text.
    const earlier = this.unread.at(-2);
    if (earlier?.runs === view.runs && earlier.interactions === view.interactions) this.unread.pop();
    this.unread.push(view);
    this.latest = view;
    this.views.emit('view', view);
  };

  readonly onStatus = (status: 'live' | 'interrupted' | 'closed'): void => {
    this.giveUp?.stop();
    this.fault = undefined;
    if (status === 'live' && this.lost.aborted) this.loss = new AbortController();
    if (status === 'closed') this.lose('The Session can no longer be watched');
    if (status === 'interrupted') {
      this.giveUp = new Countdown(limits.hostReturnMs, () =>
        this.lose(
          this.fault
            ? `${this.fault} The Session can't be loaded until then`
            : 'The Host was lost and has not come back',
        ),
      );
    }
  };

  readonly onFault = ({ message }: TroupeError): void => {
    this.fault = message;
  };

  async next(): Promise<View> {
    while (this.unread.length === 0) await once(this.views, 'view');
    return this.unread.shift() as View;
  }

  /** Runs `work` with a signal that aborts as soon as the newest view fails `holds`, or the Session is lost. */
  async during<Result>(
    holds: (view: View) => boolean,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const over = new AbortController();
    const check = (view: View | undefined): void => {
      if (view && !holds(view)) over.abort();
    };
    const abort = (): void => over.abort();
    check(this.latest);
    this.views.on('view', check);
    this.lost.addEventListener('abort', abort);
    try {
      return await work(over.signal);
    } finally {
      this.views.off('view', check);
      this.lost.removeEventListener('abort', abort);
    }
  }

  private lose(cause: string): void {
    const sessionId = this.latest?.session.id;
    const message = `${cause}, so how the turn ended is unknown. See what was stored with: ${hint(`sessions show ${sessionId}`)}`;
    this.loss.abort(new TroupeError('outcome_unknown', message, { sessionId }));
  }
}
