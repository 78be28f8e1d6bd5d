// What is typed in a terminal and not sent, on this machine's disk: the Host may be away when it matters most.
// Each window has a folder of its own under its Session's, so that none writes over another's.
import { createHash, randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { image } from '../contract/common.ts';
import { isRunning, thisProcess } from '../system/process-identity.ts';
import { readPrivateJson, writePrivateJson } from '../transport/private-json.ts';
import { draftsOf, type ProfileOptions, type ProfilePaths, profilePaths } from '../transport/profile.ts';

const part = z.union([
  z.object({ paste: z.string() }),
  z.object({ image, name: z.string(), typed: z.string().optional() }),
]);
/** What a mark in a draft stands for. `typed` is the path that an image was attached by. */
export type DraftPart = z.infer<typeof part>;

const sent = z.object({
  sessionId: z.string(),
  inputId: z.string(),
  text: z.string(),
  until: z.string().optional(),
});
/** A message that the Host may or may not have. */
export type SentDraft = z.infer<typeof sent>;

const savedDraft = z.object({
  sessionId: z.string(),
  projectId: z.string(),
  /** The Host's machine, where that is not this one. */
  machine: z.string().optional(),
  /** The Session was made for this window, and has had no message. */
  isUnused: z.boolean(),
  text: z.string(),
  until: z.string().optional(),
  sending: z.array(sent),
  returned: sent.optional(),
  marks: z.array(z.string()),
});
export type SavedDraft = z.infer<typeof savedDraft>;

export interface LeftDraft {
  folder: string;
  draft: SavedDraft;
}

const draftFile = 'draft.json';
const partFile = (mark: string): string => `${createHash('sha256').update(mark).digest('hex')}.json`;
const namesIn = (folder: string): Promise<string[]> => readdir(folder).catch(() => []);

/** One window's use of the profile's drafts. Its calls must not overlap. */
export class DraftFiles {
  private readonly paths: ProfilePaths;
  private owner?: string;

  constructor(options: ProfileOptions) {
    this.paths = profilePaths(options);
  }

  /** A part has a file of its own, so that a key does not write an image again. */
  async write(draft: SavedDraft, parts: Record<string, DraftPart>): Promise<void> {
    const folder = this.own(draft.sessionId);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const stale = new Set(await namesIn(folder));
    for (const [mark, value] of Object.entries(parts)) {
      if (!stale.delete(partFile(mark))) await writePrivateJson(join(folder, partFile(mark)), value);
    }
    await writePrivateJson(join(folder, draftFile), draft);
    for (const name of stale) if (name !== draftFile) await rm(join(folder, name), { force: true });
  }

  erase(sessionId: string): Promise<void> {
    return this.remove(this.own(sessionId));
  }

  async remove(folder: string): Promise<void> {
    await rm(folder, { recursive: true, force: true });
    // It stays while another window has a draft there.
    await rmdir(dirname(folder)).catch(() => {});
  }

  /** Leaves our draft to the next window. Without this it is left when our process ends. */
  async release(sessionId: string): Promise<void> {
    const folder = this.own(sessionId);
    await rename(folder, join(dirname(folder), `left ${randomUUID()}`)).catch(() => {});
  }

  async has(sessionId: string): Promise<boolean> {
    return (await namesIn(draftsOf(this.paths, sessionId))).length > 0;
  }

  /** The drafts that no window has: of one Session, or of all. */
  async left(sessionId?: string): Promise<LeftDraft[]> {
    const { drafts } = this.paths;
    const sessions = sessionId
      ? [draftsOf(this.paths, sessionId)]
      : (await namesIn(drafts)).map((name) => join(drafts, name));
    const found: LeftDraft[] = [];
    for (const session of sessions) {
      for (const name of await namesIn(session)) {
        const [pid, startTime = ''] = name.split(' ');
        if (Number(pid) && isRunning({ pid: Number(pid), startTime: decodeURIComponent(startTime) }))
          continue;
        const draft = readPrivateJson(join(session, name, draftFile), savedDraft);
        if (draft) found.push({ folder: join(session, name), draft });
      }
    }
    return found;
  }

  /** Makes it ours, unless another window was first. Its folder is to be removed once its text is saved anew. */
  async claim({
    folder,
    draft,
  }: LeftDraft): Promise<{ folder: string; parts: Record<string, DraftPart> } | undefined> {
    const ours = `${this.own(draft.sessionId)} ${randomUUID()}`;
    try {
      await rename(folder, ours);
    } catch {
      return undefined;
    }
    const parts = draft.marks.flatMap((mark) => {
      const value = readPrivateJson(join(ours, partFile(mark)), part);
      return value ? [[mark, value] as const] : [];
    });
    return { folder: ours, parts: Object.fromEntries(parts) };
  }

  private own(sessionId: string): string {
    this.owner ??= `${process.pid} ${encodeURIComponent(thisProcess().startTime)}`;
    return join(draftsOf(this.paths, sessionId), this.owner);
  }
}
