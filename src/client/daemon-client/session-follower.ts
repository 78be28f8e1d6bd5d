import { TroupeError } from '../../contract/errors.ts';
import type { DurableEvent, SessionEvent } from '../../contract/events.ts';
import type { ConnectionIdentity } from '../../machines/connection.ts';
import type { Transport } from '../../transport/channel.ts';
import { ClientCore, type ClientOptions } from '../core.ts';
import type { ResyncMode } from '../replica.ts';
import { safely } from '../safely.ts';
import { AttachCache, type CacheKey, type CacheStore } from './attach-cache.ts';
import { Attachment, type LocalState, type ResyncAnchors } from './attachment.ts';

export interface DaemonClientOptions extends ClientOptions {
  transport: Transport;
  /** Keeps each Session's copy from one process, or page, to the next. */
  cache?: CacheStore;
}

type Handler = (event: SessionEvent) => void;

/** The half of DaemonClient that connects, follows one Session and holds its local copy. */
export class SessionFollower {
  protected readonly core: ClientCore;
  readonly #cache: AttachCache;
  readonly #handlers = new Set<Handler>();
  #attachment?: Attachment;
  /** Switches take turns, so that the last one asked for is the one that holds. */
  #switching: Promise<unknown> = Promise.resolve();

  constructor(options: DaemonClientOptions) {
    this.core = new ClientCore(options.transport, options);
    this.#cache = new AttachCache(options.cache);
  }

  get state(): 'disconnected' | 'connecting' | 'connected' | 'reconnecting' {
    const { value } = this.core.connection.remote.getSnapshot();
    return typeof value === 'string' ? value : 'reconnecting';
  }

  get connectionIdentity(): ConnectionIdentity | undefined {
    return this.core.connection.remote.getSnapshot().context.identity;
  }

  get clientId(): string | undefined {
    return this.connectionIdentity?.clientId;
  }

  get sessionId(): string | undefined {
    return this.#attachment?.key.sessionId;
  }

  get persistentLastSeq(): number {
    return this.#attachment?.copy?.anchor.persistentSeq ?? 0;
  }

  get streamLastSeq(): number {
    return this.#attachment?.copy?.anchor.streamSeq ?? 0;
  }

  /** Resolves once it has caught up with the Session, by default the one that it was bound to. */
  async connect(sessionId = this.sessionId): Promise<void> {
    await this.core.connection.connect();
    if (sessionId !== undefined) await this.switchSession(sessionId);
  }

  /** Takes effect at once, and resolves when the cache is written. The local copy stays. */
  async disconnect(): Promise<void> {
    this.#attachment?.close();
    await Promise.all([this.core.connection.disconnect(), this.#cache.flush()]);
  }

  /** An unknown Session is `not_found`, and the client stays bound as it was. */
  switchSession(sessionId: string): Promise<void> {
    const switched = this.#switching.then(() => this.#attach(sessionId));
    this.#switching = switched.catch(() => {});
    return switched;
  }

  async resync(anchors: ResyncAnchors = {}): Promise<{ mode: ResyncMode }> {
    return { mode: await this.attached().resync(anchors) };
  }

  /** Hears each event that joins the local copy, live or replayed. Returns the function that ends it. */
  subscribe(handler: Handler): () => void {
    const own: Handler = (event) => handler(event);
    this.#handlers.add(own);
    return () => void this.#handlers.delete(own);
  }

  on<Type extends SessionEvent['type']>(
    type: Type,
    handler: (event: Extract<SessionEvent, { type: Type }>) => void,
  ): () => void {
    return this.subscribe((event) =>
      event.type === type ? handler(event as Extract<SessionEvent, { type: Type }>) : undefined,
    );
  }

  getLocalState(): LocalState | undefined {
    const copy = this.#attachment?.copy;
    return (
      copy && {
        sessionId: copy.view.session.id,
        epoch: copy.anchor.epoch,
        persistentLastSeq: copy.anchor.persistentSeq,
        streamLastSeq: copy.anchor.streamSeq,
        activeLeaf: copy.view.head,
        view: copy.view,
        events: this.getEvents(),
      }
    );
  }

  /** The Session's durable events, oldest first. */
  getEvents(): DurableEvent[] {
    return [...(this.#attachment?.copy?.events ?? [])];
  }

  getActiveLeaf(): string | null {
    return this.#attachment?.copy?.view.head ?? null;
  }

  protected attached(): Attachment {
    if (this.#attachment) return this.#attachment;
    throw new TroupeError(
      'invalid_params',
      'This client is bound to no Session. Give one to connect or switchSession.',
    );
  }

  protected async keyOf(sessionId: string): Promise<CacheKey> {
    const { projectId } = await this.core.call('sessions.read', { sessionId });
    return { deviceId: (this.connectionIdentity as ConnectionIdentity).deviceId, projectId, sessionId };
  }

  /** Drops all that is kept of a deleted Session. */
  protected async forget(key: CacheKey): Promise<void> {
    if (this.sessionId === key.sessionId) {
      this.#attachment?.close();
      this.#attachment = undefined;
    }
    await this.#cache.forget(key);
  }

  async #attach(sessionId: string): Promise<void> {
    const key = await this.keyOf(sessionId);
    const previous = this.#attachment;
    const isSame = JSON.stringify(previous?.key) === JSON.stringify(key);
    const copy = isSame ? undefined : await this.#cache.load(key);
    previous?.close();
    const emit: Handler = (event) => {
      for (const handler of [...this.#handlers]) safely(() => handler(event));
    };
    this.#attachment = new Attachment(key, isSame ? previous?.copy : copy, this.#cache, emit);
    await this.#attachment.open(this.core);
  }
}
