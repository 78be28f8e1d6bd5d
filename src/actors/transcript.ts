import { createHash, randomUUID } from 'node:crypto';
import type { Attachment, Image } from '../contract/common.ts';
import { type Entry, type EntryContent, isWithheld, type TreePosition, toItem } from '../contract/entry.ts';
import { extended } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import type { Told } from '../providers/messages.ts';
import { Reuse } from '../providers/reuse.ts';
import { contextEntries, contextSize } from '../store/queries.ts';
import type { HeldContext } from './context-budget.ts';
import { ContextImages, type ContextOptions, type ModelContext } from './context-images.ts';
import type { Feed } from './feed.ts';
import type { Journal } from './journal.ts';
import { withInserts } from './run/inserts.ts';
import { isMasked, maskDepth, masked } from './run/masking.ts';
import type { Services } from './services.ts';

/** Adds to a Session's active branch, and keeps the model's share of it in memory once a Run needs it. */
export class Transcript implements HeldContext {
  /** The model's entries, in order. Until `#isWhole`, only those written since the Session was loaded. */
  #entries = new Map<string, Entry>();
  #isWhole = false;
  /** Reads of the stored entries that are under way. Each needs those written since it began. */
  #reads = 0;
  readonly images: ContextImages;
  /** The last request's messages. */
  told: Told = new Reuse();

  constructor(
    private readonly journal: Journal,
    private readonly feed: Feed,
    private readonly services: Services,
  ) {
    this.images = new ContextImages(journal, services);
  }

  append<Content extends EntryContent>(content: Content, id: string = randomUUID()): Content & TreePosition {
    const { row } = this.journal;
    const entry = extended(content, {
      id,
      parentId: row.head?.id ?? null,
      depth: (row.head?.depth ?? 0) + 1,
      text: content.text.toWellFormed(),
      at: this.services.clock.now(),
    });
    row.head = { id, depth: entry.depth };
    this.#keep(entry);
    this.feed.record({ type: 'entry_added', id, parentId: entry.parentId, item: toItem(entry) });
    return entry;
  }

  change(entry: Entry): void {
    this.#keep(entry);
    this.feed.record({ type: 'entry_changed', id: entry.id, item: toItem(entry) });
  }

  /** Stores images once each, under names made from their content. */
  attach(images: Image[] | undefined): Attachment[] | undefined {
    if (!images?.length) return undefined;
    return images.map(({ mediaType, data }) => {
      const path = `${createHash('sha256').update(data).digest('hex')}.${mediaType.split('/')[1]}`;
      const row = { path, mediaType, data };
      this.journal.put('images', row);
      this.images.expect(row);
      return { path, mediaType };
    });
  }

  async context(options: ContextOptions = {}): Promise<ModelContext> {
    return this.images.show(await this.unmasked(), options);
  }

  /** The context's entries for a reader that has no `read_history`, to which a stub would be a dead end. */
  async unmasked(): Promise<Entry[]> {
    const entries = await this.entries();
    if (!entries.some(isMasked)) return entries;
    await this.journal.stored();
    const stored = await contextEntries(this.services.store.read, this.journal.row.session.id);
    const whole = new Map(stored.map((entry) => [entry.id, entry]));
    return entries.map((entry) => (isMasked(entry) && whole.get(entry.id)) || entry);
  }

  /** The context's entries, for a reader that needs no images. What is summed up or masked leaves memory here. */
  async entries(): Promise<Entry[]> {
    if (!this.#isWhole) {
      this.#reads++;
      try {
        const stored = await contextEntries(this.services.store.read, this.journal.row.session.id);
        this.#entries = new Map([...stored.map((entry) => [entry.id, entry] as const), ...this.#entries]);
        this.#isWhole = true;
        if (!this.journal.isClosed) this.services.contexts.noteLoaded(this);
      } finally {
        this.#reads--;
      }
    }
    const all = [...this.#entries.values()].filter((entry) => !isWithheld(entry));
    const summary = all.findLast((entry) => entry.type === 'summary');
    let entries = all;
    if (summary) {
      const kept = all.filter((entry) => entry.type !== 'summary' && entry.depth >= summary.keptFromDepth);
      entries = [summary, ...kept];
      this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    }
    const depth = maskDepth(entries);
    return withInserts(entries).map((entry) => {
      const shown = entry.depth <= depth ? masked(entry) : entry;
      if (shown !== entry) this.#entries.set(entry.id, shown);
      return shown;
    });
  }

  /** Drops the entries in memory, which are of the wrong branch once the head has moved. */
  forget(): void {
    this.#entries.clear();
    this.#isWhole = false;
    this.images.forget();
  }

  /** About how much of the context is in memory. */
  get length(): number {
    let length = this.images.length;
    for (const entry of this.#entries.values()) length += lengthOf(entry);
    return length;
  }

  /** The most that it will be once a request has been made of it, and of the Inputs that may join it. */
  async lengthOnceLoaded(joining: { length: number; hasImages: boolean }): Promise<number> {
    const { head, session } = this.journal.row;
    const hasAll = this.#isWhole || this.#entries.size === head?.depth;
    const stored = hasAll ? undefined : await contextSize(this.services.store.read, session.id);
    const loadsImages =
      joining.hasImages || stored?.hasImages || this.images.lacksAnyOf(this.#entries.values());
    const images = loadsImages ? Math.max(0, limits.contextImageLength - this.images.length) : 0;
    return this.length + (stored?.bytes ?? 0) + joining.length + images;
  }

  shed(): boolean {
    if (this.#reads > 0 || !this.journal.isStored) return false;
    this.#entries.clear();
    this.#isWhole = false;
    this.told = new Reuse();
    this.images.shed();
    return true;
  }

  #keep(entry: Entry): void {
    const isForPeople =
      (entry.type === 'notice' || entry.type === 'error') && !entry.toModel && !entry.masksToDepth;
    if (!isForPeople) this.#entries.set(entry.id, entry);
    this.journal.put('entries', entry);
  }
}

/** Its text, and that of a call's params, which may be a whole file. */
function lengthOf(entry: Entry): number {
  let length = entry.text.length + ((entry.type === 'user' && entry.expansion?.length) || 0);
  const params = entry.type === 'tool' && typeof entry.tool.input === 'object' && entry.tool.input;
  for (const value of Object.values(params || {})) if (typeof value === 'string') length += value.length;
  return length;
}
