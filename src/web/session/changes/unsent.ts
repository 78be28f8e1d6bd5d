// What a person typed in Changes and the Host does not have. Each key goes to localStorage at once.
import { useSyncExternalStore } from 'react';
import { z } from 'zod';
import { reviewPrefixOf } from '../editor/draft.ts';
import { type Pane, usePane } from '../pane.ts';
import { type Comment, comment } from './comments.ts';

const saved = z.object({
  comments: z.array(comment),
  commitMessage: z.string(),
  /** The last message that was tried, until the Host is known to have it. Sent again unchanged, it keeps its id. */
  tried: z.object({ inputId: z.string(), text: z.string(), comments: z.array(comment) }).optional(),
});
type Snapshot = z.infer<typeof saved> & { isUnsaved?: boolean };

export class Unsent {
  #snapshot: Snapshot;
  readonly #listeners = new Set<() => void>();
  /** The comment that has the focus, and takes it again if it is drawn elsewhere. */
  focused: string | undefined;

  constructor(private readonly key: string) {
    this.#snapshot = this.#load();
    addEventListener('storage', (event) => event.key === key && this.#show(this.#load()));
  }

  readonly getSnapshot = (): Snapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  change(change: Partial<Snapshot>): void {
    const next = { ...this.#snapshot, ...change, isUnsaved: false };
    try {
      if (next.comments.length > 0 || next.commitMessage)
        localStorage.setItem(this.key, JSON.stringify(next));
      else localStorage.removeItem(this.key);
    } catch {
      next.isUnsaved = true;
    }
    this.#show(next);
  }

  edit(id: string, change: Partial<Comment>): void {
    this.change({
      comments: this.#snapshot.comments.map((it) => (it.id === id ? { ...it, ...change } : it)),
    });
  }

  keep(isKept: (comment: Comment) => boolean): void {
    this.change({ comments: this.#snapshot.comments.filter(isKept) });
  }

  #load(): Snapshot {
    try {
      return saved.parse(JSON.parse(localStorage.getItem(this.key) ?? ''));
    } catch {
      return { comments: [], commitMessage: '' };
    }
  }

  #show(snapshot: Snapshot): void {
    this.#snapshot = snapshot;
    for (const listener of this.#listeners) listener();
  }
}

const all = new Map<string, Unsent>();

export function unsentOf({ client, sessionId }: Pane): Unsent {
  const key = reviewPrefixOf(client.connectionIdentity.deviceId) + sessionId;
  const unsent = all.get(key) ?? new Unsent(key);
  all.set(key, unsent);
  return unsent;
}

export function useUnsent(): Snapshot {
  const { subscribe, getSnapshot } = unsentOf(usePane());
  return useSyncExternalStore(subscribe, getSnapshot);
}
