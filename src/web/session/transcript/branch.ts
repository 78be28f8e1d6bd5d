import { patiently } from '../../../client/away.ts';
import type { FeedStatus, Observation, ProductClient } from '../../../client/index.ts';
import type { Item, RunSummary, SessionEvent, View } from '../../../contract/index.ts';
import { limits } from '../../../contract/limits.ts';

export interface BranchSnapshot {
  view?: View;
  status?: FeedStatus;
  /** Why the Host can't load the Session, while it can't. */
  fault?: string;
  /** An unbroken end of the active branch: what was paged in or has slid out of the view, then the view's own. */
  items: Item[];
  hasOlder: boolean;
  /** The Runs of those items. `undefined` for one that can't be read, as in the fork of a deleted Session. */
  runs: ReadonlyMap<string, RunSummary | undefined>;
}

/** A Session's view, joined to as much older history as was asked for. */
export class Branch {
  #snapshot: BranchSnapshot = { items: [], hasOlder: false, runs: new Map() };
  readonly #listeners = new Set<() => void>();
  /** The page of history that ends right before the item `before`. */
  #next: { before: string; cursor: string } | undefined;
  #loading: Promise<void> | undefined;
  #frame = 0;

  constructor(
    private readonly client: ProductClient,
    private readonly sessionId: string,
  ) {}

  readonly getSnapshot = (): BranchSnapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  observe(): Promise<Observation> {
    return this.client.sessions.observe(this.sessionId, (view) => this.#show(view), {
      onStatus: (status) => this.#set({ status, fault: undefined }),
      onFault: ({ message }) => this.#set({ fault: message }),
      onEvent: (event) => this.#hear(event),
    });
  }

  loadOlder(): Promise<void> {
    this.#loading ??= patiently(() => this.#readPage()).finally(() => {
      this.#loading = undefined;
    });
    return this.#loading;
  }

  /** Pages back until that item is here. False if the active branch does not have it. */
  async reach(itemId: string, signal: AbortSignal): Promise<boolean> {
    const isHere = (): boolean => this.#snapshot.items.some(({ id }) => id === itemId);
    while (!isHere() && this.#snapshot.hasOlder && !signal.aborted) await this.loadOlder();
    return isHere();
  }

  /** Lets old items go, so that a page left open all day stays light. */
  trim(): void {
    const { items } = this.#snapshot;
    if (items.length > 4 * limits.viewItems)
      this.#set({ items: items.slice(-2 * limits.viewItems), hasOlder: true });
  }

  #show(view: View): void {
    const { items, view: last } = this.#snapshot;
    // An entry's ancestors never change, so what precedes a known item holds after a rewind too.
    const joint = items.findIndex(({ id }) => id === view.items[0]?.id);
    const runs = view.runs === last?.runs ? this.#snapshot.runs : this.#runsWith(view.runs);
    if (joint >= 0) {
      const isDelta = view.items.at(-1)?.streaming && view.head === last?.head;
      this.#set({ view, runs, items: [...items.slice(0, joint), ...view.items] }, isDelta);
      return;
    }
    this.#set({ view, runs, items: view.items, hasOlder: mayBeCut(view) });
    void this.#readRuns(view.items);
  }

  #hear(event: SessionEvent): void {
    if (event.type === 'head_moved') this.#next = undefined;
    if (event.type !== 'entry_changed') return;
    // A tool call can end after it has slid out of the view. The view that follows tells the listeners.
    const items = this.#snapshot.items.map((item) => (item.id === event.id ? event.item : item));
    this.#snapshot = { ...this.#snapshot, items };
  }

  async #readPage(): Promise<void> {
    const first = this.#snapshot.items[0]?.id;
    let cursor = this.#next?.before === first ? this.#next?.cursor : undefined;
    let isPastFirst = cursor !== undefined;
    // A cursor that fails is not tried again.
    this.#next = undefined;
    let older: Item[] = [];
    do {
      const page = await this.client.sessions.readHistory(this.sessionId, { cursor, limit: 100 });
      const at = page.items.findIndex(({ id }) => id === first);
      if (isPastFirst || at >= 0) older = isPastFirst ? page.items : page.items.slice(0, at);
      isPastFirst ||= at >= 0;
      cursor = page.nextCursor;
    } while (cursor && older.length === 0);
    await this.#readRuns(older);
    if (this.#snapshot.items[0]?.id !== first) return;
    if (cursor && older[0]) this.#next = { before: older[0].id, cursor };
    this.#set({ items: [...older, ...this.#snapshot.items], hasOlder: cursor !== undefined });
  }

  /** A view has only the newest Runs. */
  async #readRuns(items: Item[]): Promise<void> {
    const ids = new Set(
      items.flatMap(({ runId }) => (runId && !this.#snapshot.runs.has(runId) ? [runId] : [])),
    );
    if (ids.size === 0) return;
    const read = await Promise.all(
      [...ids].map(
        async (id) => [id, await patiently(() => this.client.runs.read(id)).catch(() => undefined)] as const,
      ),
    );
    this.#set({ runs: new Map([...read, ...this.#snapshot.runs]) });
  }

  #runsWith(runs: RunSummary[]): BranchSnapshot['runs'] {
    return new Map([...this.#snapshot.runs, ...runs.map((run) => [run.runId, run] as const)]);
  }

  /** Streamed text waits for a frame, so that a page which has fallen behind draws only the latest, and keys get in. */
  #set(change: Partial<BranchSnapshot>, canWait = false): void {
    this.#snapshot = { ...this.#snapshot, ...change };
    const notify = (): void => {
      for (const listener of this.#listeners) listener();
    };
    cancelAnimationFrame(this.#frame);
    if (canWait) this.#frame = requestAnimationFrame(notify);
    else notify();
  }
}

/** A view that is far from both its bounds has left nothing out. */
function mayBeCut({ items }: View): boolean {
  const length = items.reduce((total, { text }) => total + text.length, 0);
  return items.length > limits.viewItems / 2 || length > limits.viewLength / 2;
}
