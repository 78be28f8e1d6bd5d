import { createHash, randomUUID } from 'node:crypto';
import type { Attachment, Image } from '../contract/common.ts';
import { type Entry, type EntryContent, type Place, toItem } from '../contract/entry.ts';
import { contextEntries } from '../store/queries.ts';
import type { Feed } from './feed.ts';
import type { Journal } from './journal.ts';
import type { Services } from './services.ts';

/** What the model is shown: the last summary, if any, then the entries that it left whole. */
export interface ModelContext {
  entries: Entry[];
  images: ReadonlyMap<string, Image>;
}

/** Adds to a Session's active branch, and keeps the model's share of it in memory once a Run needs it. */
export class Transcript {
  /** In order. Until `#isWhole`, only those that were written since the Session was loaded. */
  #entries = new Map<string, Entry>();
  #isWhole = false;
  #images = new Map<string, Image>();

  constructor(
    private readonly journal: Journal,
    private readonly feed: Feed,
    private readonly services: Services,
  ) {}

  append<Content extends EntryContent>(content: Content, id: string = randomUUID()): Content & Place {
    const { row } = this.journal;
    const place = { id, parentId: row.head?.id ?? null, depth: (row.head?.depth ?? 0) + 1 };
    const entry = { ...content, ...place, text: content.text.toWellFormed(), at: this.services.clock.now() };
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
      this.journal.put('images', { path, mediaType, data });
      return { path, mediaType };
    });
  }

  async context(): Promise<ModelContext> {
    if (!this.#isWhole) {
      const stored = await contextEntries(this.services.store.read, this.journal.row.session.id);
      this.#entries = new Map([...stored.map((entry) => [entry.id, entry] as const), ...this.#entries]);
      this.#isWhole = true;
    }
    const all = [...this.#entries.values()];
    const summary = all.findLast((entry) => entry.type === 'summary');
    let entries = all;
    if (summary) {
      const kept = all.filter((entry) => entry.type !== 'summary' && entry.depth >= summary.keptFromDepth);
      entries = [summary, ...kept];
      this.#entries = new Map(entries.map((entry) => [entry.id, entry]));
    }
    return { entries, images: await this.#imagesOf(entries) };
  }

  /** After the head has moved. */
  forget(): void {
    this.#entries.clear();
    this.#isWhole = false;
  }

  #keep(entry: Entry): void {
    if (entry.type !== 'notice' && entry.type !== 'error') this.#entries.set(entry.id, entry);
    this.journal.put('entries', entry);
  }

  async #imagesOf(entries: Entry[]): Promise<Map<string, Image>> {
    const images = new Map<string, Image>();
    for (const entry of entries) {
      if (!('attachments' in entry)) continue;
      for (const { path } of entry.attachments ?? []) {
        const image = this.#images.get(path) ?? (await this.#readImage(path));
        if (image) images.set(path, image);
      }
    }
    this.#images = images;
    return images;
  }

  async #readImage(path: string): Promise<Image | undefined> {
    await this.journal.stored();
    const row = await this.services.store.read.getFor(this.journal.row.session.id, 'images', path);
    return row && { mediaType: row.mediaType, data: row.data };
  }
}
