import { rm } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { limits } from '../contract/limits.ts';
import type { HostEvent } from '../machines/host.ts';
import { lockProfile, type ProfileLock } from '../store/lock.ts';
import type { Store } from '../store/store.ts';
import { isDisplaced, lookAt } from '../system/file-id.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { type Descriptor, type ProfilePaths, readDescriptor, writeDescriptor } from '../transport/profile.ts';
import type { Listener } from '../transport/ws-server.ts';

/** The files by which others know of a Host: its lock, `host.json` and a local socket. It can put them all back. */
export class OwnFiles {
  readonly #changes = new TaskQueue();
  #published: { descriptor: Descriptor; listener: Listener } | undefined;

  constructor(
    private readonly paths: ProfilePaths,
    private readonly store: Store,
    private lock: ProfileLock,
  ) {}

  publish(descriptor: Descriptor, listener: Listener): Promise<void> {
    this.#published = { descriptor, listener };
    return this.#changes.add(() => writeDescriptor(this.paths, descriptor));
  }

  /** Gives what ends the watch. It polls, since the OS would report every commit too. */
  watch(tell: (event: HostEvent) => void): () => void {
    const { lost } = this.store;
    const onLost = (): void => tell({ type: 'store.lost' });
    const look = (): void => {
      if (this.#isLockGone || this.#isDescriptorGone || this.#published?.listener.isUnlinked())
        tell({ type: 'files.missed' });
      else this.store.check().catch(() => {});
    };
    const timer = setInterval(look, limits.ownFilesLookMs).unref();
    lost.addEventListener('abort', onLost);
    if (lost.aborted) onLost();
    return () => {
      clearInterval(timer);
      lost.removeEventListener('abort', onLost);
    };
  }

  /** Only while the database is its own, so that it never brings back a deleted profile, or hides a successor. */
  putBack(): Promise<void> {
    return this.#changes.add(async () => {
      await this.store.renewClaim(this.lock.id);
      const published = this.#published;
      const steps = await Promise.allSettled([
        this.#isLockGone && this.#lockAgain(),
        published?.listener.isUnlinked() && published.listener.relink(),
        published && this.#isDescriptorGone && writeDescriptor(this.paths, published.descriptor),
      ]);
      for (const step of steps) if (step.status === 'rejected') throw step.reason;
    });
  }

  /** Takes `host.json` away, unless it is another's by now. */
  withdraw(): Promise<void> {
    return this.#changes.add(async () => {
      const hostId = this.#published?.descriptor.hostId;
      if (hostId && readDescriptor(this.paths)?.hostId === hostId)
        await rm(this.paths.descriptor, { force: true });
    });
  }

  unlock(): Promise<void> {
    return this.#changes.add(() => this.lock.release());
  }

  get #isLockGone(): boolean {
    return isDisplaced(this.lock.id, lookAt(this.paths.lock));
  }

  get #isDescriptorGone(): boolean {
    const ours = this.#published?.descriptor;
    return ours !== undefined && !isDeepStrictEqual(readDescriptor(this.paths), ours);
  }

  async #lockAgain(): Promise<void> {
    const old = this.lock;
    this.lock = await lockProfile(this.paths);
    await this.store.renewClaim(this.lock.id).finally(() => old.release());
  }
}
