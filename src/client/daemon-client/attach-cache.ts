import { z } from 'zod';
import { anchor, type DurableEvent, durableEvent } from '../../contract/events.ts';
import { limits } from '../../contract/limits.ts';
import type { Replica } from '../../contract/replica.ts';
import { view } from '../../contract/view.ts';

/** Where an attach cache keeps its texts: `fileCache` on Node, `indexedDbCache` in a browser. */
export interface CacheStore {
  get(key: string): Promise<string | undefined>;
  set(key: string, text: string): Promise<void>;
  delete(key: string): Promise<void>;
}

/** Names a Session wherever its Host listens today. */
export interface CacheKey {
  deviceId: string;
  projectId: string;
  sessionId: string;
}

/** All that a DaemonClient knows of a Session. */
export interface LocalCopy extends Replica {
  events: DurableEvent[];
}

const localCopy = z.object({ anchor, view, events: z.array(durableEvent) });
const diagnosticsKey = 'diagnostics';

/** Spares a client that returns from reading a Session's whole log. It is only a cache: no fault in it fails a call. */
export class AttachCache {
  /** Work on the store is done in order, so that an older copy never replaces a newer one. */
  #work: Promise<unknown> = Promise.resolve();

  constructor(private readonly store: CacheStore | undefined) {}

  load(key: CacheKey): Promise<LocalCopy | undefined> {
    return this.#next(async (store) => {
      const text = await store.get(nameOf(key));
      if (text === undefined) return undefined;
      const copy = parse(text, key);
      if (!copy) this.note('cache_unusable', key);
      return copy;
    });
  }

  save(key: CacheKey, copy: LocalCopy): void {
    if (!this.store) return;
    const text = JSON.stringify(copy);
    void this.#next((store) =>
      store.set(nameOf(key), text).catch(() => this.note('cache_write_failed', key)),
    );
  }

  forget(key: CacheKey): Promise<void> {
    return this.#next((store) => store.delete(nameOf(key)));
  }

  /** Adds a line to the diagnostics log. It takes ids and numbers only, so it can hold no secret and no text. */
  note(what: string, key: CacheKey, numbers: Record<string, number> = {}): void {
    const line = JSON.stringify({ at: new Date().toISOString(), what, ...key, ...numbers });
    void this.#next(async (store) => {
      const lines = (await store.get(diagnosticsKey))?.split('\n') ?? [];
      await store.set(diagnosticsKey, [...lines, line].slice(-limits.diagnosticLines).join('\n'));
    });
  }

  async flush(): Promise<void> {
    await this.#work;
  }

  #next<Value>(job: (store: CacheStore) => Promise<Value>): Promise<Value | undefined> {
    const { store } = this;
    const done = this.#work.then(() => store && job(store)).catch(() => undefined);
    this.#work = done;
    return done;
  }
}

function nameOf({ deviceId, projectId, sessionId }: CacheKey): string {
  return JSON.stringify([deviceId, projectId, sessionId]);
}

function parse(text: string, { sessionId }: CacheKey): LocalCopy | undefined {
  try {
    const copy: LocalCopy = JSON.parse(text);
    // What zod returns would lack a newer Host's fields.
    localCopy.parse(copy);
    const isWhole = (copy.events.at(-1)?.seq ?? 0) === copy.anchor.persistentSeq;
    return isWhole && copy.view.session.id === sessionId ? copy : undefined;
  } catch {
    return undefined;
  }
}
