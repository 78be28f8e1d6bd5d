import { createStore, delMany, get, setMany } from 'idb-keyval';
import { z } from 'zod';
import type { ProductClient } from '../../../client/index.ts';
import { newId } from '../../../client/new-id.ts';
import { hasCode } from '../../../contract/errors.ts';
import type { Image } from '../../../contract/index.ts';

const content = z.object({ text: z.string(), imageIds: z.array(z.string()), until: z.string().optional() });
const message = content.extend({ inputId: z.string(), steers: z.string().optional() });

const saved = content.extend({
  /** Out of the editor, but not yet known to be safe with the Host. */
  sent: z.array(message),
  /** The last that came back. Sent again unchanged, it keeps its id, so it can't count twice. */
  returned: message.optional(),
});
export type DraftSnapshot = z.infer<typeof saved> & { isUnsaved?: boolean };

const empty: DraftSnapshot = { text: '', imageIds: [], sent: [] };
const imageStore = createStore('troupe-drafts', 'images');
const drafts = new Map<string, Draft>();

const prefixOf = (deviceId: string): string => `troupe.draft.${deviceId}.`;
/** Of the comments and the commit message that are typed in Changes. */
export const reviewPrefixOf = (deviceId: string): string => `troupe.review.${deviceId}.`;

/** One for each Session, by whichever way its Device is reached. It outlives its pane, as a submit may. */
export function draftOf(deviceId: string, sessionId: string): Draft {
  const key = prefixOf(deviceId) + sessionId;
  const draft = drafts.get(key) ?? new Draft(key);
  drafts.set(key, draft);
  return draft;
}

/** Takes the drafts of a Device's deleted Sessions out of the browser's storage, whoever deleted them and when. */
export async function forgetOrphanDrafts(client: ProductClient): Promise<void> {
  const { deviceId } = client.connectionIdentity;
  for (const key of Object.keys(localStorage)) {
    const prefix = [prefixOf(deviceId), reviewPrefixOf(deviceId)].find((it) => key.startsWith(it));
    if (!prefix) continue;
    const sessionId = key.slice(prefix.length);
    const fault = await client.sessions.read(sessionId).then(() => undefined, Object);
    if (!hasCode(fault, 'not_found')) continue;
    await draftOf(deviceId, sessionId).forget();
    localStorage.removeItem(key);
  }
}

/** What a person wrote and the Host does not have. Text goes to localStorage, whose writes a reload can't cut. */
export class Draft {
  #snapshot: DraftSnapshot;
  readonly #listeners = new Set<() => void>();
  /** The ids of the messages whose delivery this page waits for. */
  readonly watched = new Set<string>();

  constructor(private readonly key: string) {
    this.#snapshot = this.#load();
    addEventListener('storage', (event) => event.key === key && this.#show(this.#load()));
  }

  readonly getSnapshot = (): DraftSnapshot => this.#snapshot;

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  };

  change(change: Partial<DraftSnapshot>): void {
    const next = { ...this.#snapshot, ...change, isUnsaved: false };
    try {
      if (next.text || next.imageIds.length || next.sent.length)
        localStorage.setItem(this.key, JSON.stringify(next));
      else localStorage.removeItem(this.key);
    } catch {
      next.isUnsaved = true;
    }
    this.#show(next);
  }

  /** Goes before what is being typed, which stays. */
  putBack(text: string, imageIds: string[], until?: string): void {
    const now = this.#snapshot;
    this.change({
      text: [text, now.text].filter(Boolean).join('\n\n'),
      imageIds: [...imageIds, ...now.imageIds],
      until: until ?? now.until,
    });
  }

  async keepImages(images: Image[]): Promise<string[]> {
    const entries = images.map((image): [string, Image] => [newId(), image]);
    if (entries.length > 0) await setMany(entries, imageStore);
    return entries.map(([id]) => id);
  }

  async readImage(id: string): Promise<Image> {
    const image = await get<Image>(id, imageStore);
    if (!image) throw new Error('The browser no longer has this image. Remove it, and attach it again.');
    return image;
  }

  async dropImages(ids: string[]): Promise<void> {
    if (ids.length > 0) await delMany(ids, imageStore);
  }

  /** An editor that is still on the screen keeps its text, to be copied. */
  forget(): Promise<void> {
    const { imageIds, sent } = this.#snapshot;
    localStorage.removeItem(this.key);
    return this.dropImages([...imageIds, ...sent.flatMap((it) => it.imageIds)]);
  }

  #load(): DraftSnapshot {
    try {
      return saved.parse(JSON.parse(localStorage.getItem(this.key) ?? ''));
    } catch {
      return empty;
    }
  }

  #show(snapshot: DraftSnapshot): void {
    this.#snapshot = snapshot;
    for (const listener of this.#listeners) listener();
  }
}
