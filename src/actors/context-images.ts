import type { Image } from '../contract/common.ts';
import type { Entry } from '../contract/entry.ts';
import { limits } from '../contract/limits.ts';
import { fitImage, imageCountIn, type ShownImage } from '../providers/images.ts';
import { isSameList } from '../providers/reuse.ts';
import { explained } from '../system/own-fault.ts';
import type { Journal } from './journal.ts';
import { requestOf } from './run/cut.ts';
import type { Services } from './services.ts';

/** What the model is shown: the last summary, if any, then the entries that it left whole. */
export interface ModelContext {
  entries: Entry[];
  images: ReadonlyMap<string, ShownImage>;
}

export interface ContextOptions {
  /** Leaves out the images that this model has refused. */
  model?: string;
  /** For a provider that is known to take fewer than `contextImages`. */
  maxImages?: number;
  /** Stops the fitting of images, between one and the next. */
  signal?: AbortSignal;
}

/** One attachment of one entry. The same image may be attached many times, and counts each time. */
interface Slot {
  id: string;
  path: string;
  depth: number;
}

/** Chooses the images that a Session's next request has, and fits each once. */
export class ContextImages {
  /** Those of the last request, by path. */
  #held = new Map<string, ShownImage>();
  /** Those stored since, by path, while they happen to be in memory. Reading one back takes two more copies. */
  readonly #added = new Map<string, WeakRef<Image>>();
  /** The newest slot that is left out for lack of room, and the count that this was for. */
  #cut: { id: string | undefined; maxImages: number } | undefined;
  /** The model that last refused the context's images, and how deep the head then was. */
  #refusal: { model: string; depth: number } | undefined;
  /** How many images a model has said that it takes. */
  readonly #counts = new Map<string, number>();

  constructor(
    private readonly journal: Journal,
    private readonly services: Services,
  ) {}

  /** The next request will probably have this one. */
  expect(image: Image & { path: string }): void {
    this.#added.set(image.path, new WeakRef(image));
  }

  /** The entries with the newest of their images that fit in one request. */
  async show(entries: Entry[], { model = '', maxImages, signal }: ContextOptions): Promise<ModelContext> {
    const refusedDepth = this.#refusal?.model === model ? this.#refusal.depth : 0;
    const most = Math.min(limits.contextImages, maxImages ?? Infinity, this.#counts.get(model) ?? Infinity);
    const slots = entries
      .filter((entry) => 'attachments' in entry && entry.attachments && entry.depth > refusedDepth)
      .flatMap(slotsOf);
    const kept = await this.#newest(slots.reverse(), most, unseenDepth(entries), signal);
    this.#held = new Map(kept.map(({ path, image }) => [path, image]));
    this.#added.clear();
    const ids = new Set(kept.map(({ id }) => id));
    return { entries: entries.map((entry) => withOnly(ids, entry)), images: this.#held };
  }

  /**
   * Takes in a refusal of a request with `sent` images, which would otherwise meet every later request.
   * Gives the number that the model gets from now on, or nothing if it gets none of those so far.
   */
  refused(model: string, message: string, sent: number): number | undefined {
    const count = imageCountIn(message, sent);
    if (count) this.#counts.set(model, count);
    else this.#refusal = { model, depth: this.journal.row.head?.depth ?? 0 };
    return count;
  }

  /** Of the base64 in memory. */
  get length(): number {
    let length = 0;
    for (const image of this.#held.values()) if ('data' in image) length += image.data.length;
    return length;
  }

  lacksAnyOf(entries: Iterable<Entry>): boolean {
    for (const entry of entries)
      if ('attachments' in entry && entry.attachments?.some(({ path }) => !this.#held.has(path))) return true;
    return false;
  }

  /** They are read again for the next request, which is the same for it. */
  shed(): void {
    this.#held = new Map();
  }

  /** After the head has moved. */
  forget(): void {
    this.#refusal = undefined;
    this.#cut = undefined;
  }

  /**
   * Leaving out an old image changes the request's prefix, which the provider has cached. So when the room runs
   * out, half of it is freed at once, though not by an image that the model has yet to see.
   */
  async #newest(newestFirst: Slot[], maxImages: number, unseenDepth: number, signal?: AbortSignal) {
    const cutId = this.#cut?.maxImages === maxImages ? this.#cut.id : undefined;
    const kept: (Slot & { image: ShownImage })[] = [];
    let [count, length, inHalf] = [0, 0, 0];
    for (const slot of newestFirst) {
      if (slot.id === cutId) break;
      signal?.throwIfAborted();
      const image = this.#held.get(slot.path) ?? (await this.#load(slot.path));
      if (!image) continue;
      this.#held.set(slot.path, image);
      if ('data' in image) [count, length] = [count + 1, length + image.data.length];
      const share = Math.max(count / maxImages, length / limits.contextImageLength);
      if (share > 1) {
        this.#cut = { id: (kept[inHalf] ?? slot).id, maxImages };
        return kept.slice(0, inHalf);
      }
      kept.push({ ...slot, image });
      if (share <= 0.5 || slot.depth >= unseenDepth) inHalf = kept.length;
    }
    return kept;
  }

  /** The fitted copy is stored beside the original, so that its bytes outlast a restart and a newer sharp. */
  async #load(path: string): Promise<ShownImage | undefined> {
    await this.journal.stored();
    const read = (key: string) => this.services.store.read.getFor(this.journal.row.session.id, 'images', key);
    const copyPath = `${path}.fitted`;
    const copy = await read(copyPath);
    if (copy?.data) return copy;
    const original = this.#added.get(path)?.deref() ?? (await read(path));
    if (copy || !original) return original;
    try {
      const fitted = await fitImage(original);
      this.journal.put('images', { ...fitted, path: copyPath, data: fitted === original ? '' : fitted.data });
      return fitted;
    } catch (error) {
      // This is not stored, since the cause may pass, as a lack of memory does.
      return { fault: explained(error).replace(/\n.*/s, '') };
    }
  }
}

function slotsOf(entry: Entry): Slot[] {
  if (!('attachments' in entry && entry.attachments)) return [];
  return entry.attachments.map(({ path }, index) => ({ id: slotId(entry, index), path, depth: entry.depth }));
}

function slotId(entry: Entry, index: number): string {
  return `${entry.id}/${index}`;
}

/** So that an entry has the same form in each request, and its message is made once. */
const partForms = new WeakMap<Entry, { paths: string[]; form: Entry }>();

/** A newer entry may hold the same image, so one that is left out must lose its path. */
function withOnly(ids: ReadonlySet<string>, entry: Entry): Entry {
  if (!('attachments' in entry && entry.attachments)) return entry;
  const paths = entry.attachments.map(({ path }, index) => (ids.has(slotId(entry, index)) ? path : ''));
  if (!paths.includes('')) return entry;
  const last = partForms.get(entry);
  if (last && isSameList(paths, last.paths)) return last.form;
  const form = {
    ...entry,
    attachments: entry.attachments.map((it, at) => ({ ...it, path: paths[at] ?? '' })),
  };
  partForms.set(entry, { paths, form });
  return form;
}

/** Where the model's last reply starts. It has yet to see that reply's tool results, and all that follows. */
function unseenDepth(entries: Entry[]): number {
  const last = requestOf(entries.findLast(requestOf));
  return (last && entries.find((entry) => requestOf(entry) === last)?.depth) || 0;
}
