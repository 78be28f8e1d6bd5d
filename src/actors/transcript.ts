import { createHash, randomUUID } from 'node:crypto';
import type { Attachment, Image } from '../contract/common.ts';
import { type Entry, type EntryContent, type Place, toItem } from '../contract/entry.ts';
import { extended } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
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
  /** The model that last refused the context's images, and how deep the head then was. */
  #refusal: { model: string; depth: number } | undefined;

  constructor(
    private readonly journal: Journal,
    private readonly feed: Feed,
    private readonly services: Services,
  ) {}

  append<Content extends EntryContent>(content: Content, id: string = randomUUID()): Content & Place {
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
      this.journal.put('images', { path, mediaType, data });
      return { path, mediaType };
    });
  }

  /** With a `model`, less the images that it has refused. */
  async context(model?: string): Promise<ModelContext> {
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
    const refusedDepth = this.#refusal && this.#refusal.model === model ? this.#refusal.depth : 0;
    return this.#withImages(entries, refusedDepth);
  }

  /** One image that is too large, or one too many, would otherwise fail every later request. */
  withholdImages(model: string): void {
    this.#refusal = { model, depth: this.journal.row.head?.depth ?? 0 };
  }

  /** After the head has moved. */
  forget(): void {
    this.#entries.clear();
    this.#isWhole = false;
    this.#refusal = undefined;
  }

  #keep(entry: Entry): void {
    if (entry.type !== 'notice' && entry.type !== 'error') this.#entries.set(entry.id, entry);
    this.journal.put('entries', entry);
  }

  /** The entries with the newest of their images that fit, and none that lies at `refusedDepth` or before. */
  async #withImages(entries: Entry[], refusedDepth: number): Promise<ModelContext> {
    const images = new Map<string, Image>();
    const shown: Entry[] = [];
    let room = limits.contextImageLength;
    for (const entry of entries.toReversed()) {
      if (!('attachments' in entry && entry.attachments)) {
        shown.push(entry);
        continue;
      }
      const attachments: Attachment[] = [];
      for (const { path, mediaType } of entry.attachments) {
        const isWanted = room > 0 && entry.depth > refusedDepth;
        const image =
          isWanted && (images.get(path) ?? this.#images.get(path) ?? (await this.#readImage(path)));
        if (image) room -= image.data.length;
        if (image && room >= 0) images.set(path, image);
        // A newer entry may hold the same image, so one that is left out must lose its path.
        attachments.push({ path: image && room >= 0 ? path : '', mediaType });
      }
      shown.push({ ...entry, attachments });
    }
    this.#images = images;
    return { entries: shown.reverse(), images };
  }

  async #readImage(path: string): Promise<Image | undefined> {
    await this.journal.stored();
    const row = await this.services.store.read.getFor(this.journal.row.session.id, 'images', path);
    return row && { mediaType: row.mediaType, data: row.data };
  }
}
