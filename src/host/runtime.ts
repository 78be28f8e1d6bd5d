import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Actor, createActor, fromCallback, fromPromise, waitFor } from 'xstate';
import { Locks } from '../actors/locks.ts';
import type { Services } from '../actors/services.ts';
import { Sessions } from '../actors/sessions.ts';
import { build } from '../contract/build.ts';
import { messageOf, TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import { within } from '../contract/waits.ts';
import { dotted } from '../machines/chart.ts';
import { sendIfActive } from '../machines/effects.ts';
import { type HostEvent, hostMachine } from '../machines/host.ts';
import { lockProfile } from '../store/lock.ts';
import { Reserve } from '../store/reserve.ts';
import { Store } from '../store/store.ts';
import { thisProcess } from '../system/process-identity.ts';
import { newToken, readAccess, type Secrets } from '../transport/access.ts';
import type { Accept } from '../transport/channel.ts';
import { type ProfilePaths, profilePaths } from '../transport/profile.ts';
import type { Listener } from '../transport/ws-server.ts';
import { Client } from './client.ts';
import { reload } from './config/reload.ts';
import { makeProfileFolder, makeRoomToStart } from './disk/room-to-start.ts';
import { HostEnvironment } from './environment.ts';
import { Exits } from './exits.ts';
import type { Devices } from './features/devices/devices.ts';
import { Features } from './features/features.ts';
import { dispatcherOf } from './handlers/dispatch.ts';
import type { HostParts } from './host-parts.ts';
import { named } from './named-fault.ts';
import type { InternalOptions } from './options.ts';
import { OwnFiles } from './own-files.ts';
import { endOrphans } from './processes.ts';
import { type BaseServices, createBaseServices, createServices } from './services.ts';

/** A profile's one owner, from its lock to its last commit: `hostMachine`, given its effects. */
export class HostRuntime implements HostParts {
  readonly clients = new Set<Client>();
  readonly locks = new Locks();
  readonly services: Services;
  readonly sessions: Sessions;
  readonly exits: Exits;
  readonly features: Features;
  /** Resolves once it has closed, whoever asked. */
  readonly closed: Promise<void>;
  readonly #actor: Actor<typeof hostMachine>;
  #listener: Listener | undefined;
  #devices: Devices | undefined;
  /** Why a file could last not be put back. It is tried again and again, and logged once. */
  #lastMissing: string | undefined;

  private constructor(
    readonly hostId: string,
    readonly deviceId: string,
    readonly paths: ProfilePaths,
    readonly environment: HostEnvironment,
    base: BaseServices,
    private readonly files: OwnFiles,
    options: InternalOptions,
    access: Secrets,
  ) {
    this.exits = new Exits(this, this.clients);
    this.features = new Features(this, this.exits.clientTasks, options);
    const { features, locks } = this;
    this.sessions = new Sessions(
      (sessions) => createServices(base, { sessions, features, locks }),
      locks,
      async (work) => (await features.registrations.live()).takeTurn(work),
    );
    this.services = this.sessions.services;
    environment.trust.onChange = () => reload(this);
    const machine = hostMachine.provide({
      actors: {
        startParts: fromPromise(() => this.#startParts()),
        recover: fromPromise(async () => {
          await this.#recover();
          if (options.listen) await this.#listen(access, options.isDaemon === true);
        }),
        watchFiles: fromCallback(({ sendBack }) => files.watch(sendBack)),
        putBack: fromPromise(async () => {
          await files.putBack();
          this.#lastMissing = undefined;
          this.services.log.info({}, 'Put its own files back');
        }),
        endStranded: fromPromise(() => this.#endStranded()),
        stopWork: fromPromise(() => this.#stopWork()),
        release: fromPromise(({ input }) => this.#release(input)),
        discard: fromPromise(() => this.#release({ discard: true })),
      },
      actions: {
        abandonWork: () => this.#abandonWork(),
        reportMissing: (_, err) => {
          if (messageOf(err) !== this.#lastMissing)
            this.services.log.error({ err }, 'Could not put its own files back');
          this.#lastMissing = messageOf(err);
        },
      },
    });
    this.#actor = createActor(machine);
    this.closed = new Promise((resolve) => {
      const error = (err: unknown): void => {
        this.services.log.error({ err }, 'The Host could not let go of its work');
        resolve();
      };
      this.#actor.subscribe({ complete: resolve, error });
    });
  }

  static async start(options: InternalOptions): Promise<HostRuntime> {
    const paths = profilePaths(options);
    const reserve = new Reserve(paths.database, options.isDaemon);
    const host = await reserve
      .lend(() => HostRuntime.#start(paths, reserve, options))
      .catch((error) => Promise.reject(named(error)));
    reserve.follow();
    return host;
  }

  static async #start(paths: ProfilePaths, reserve: Reserve, options: InternalOptions): Promise<HostRuntime> {
    const [before, fresh, linkToken] = [readAccess(paths), newToken(), newToken()];
    const environment = HostEnvironment.load(paths, options, [before?.token ?? [], fresh, linkToken].flat());
    await makeProfileFolder(paths);
    const lock = await lockProfile(paths);
    const hostId = randomUUID();
    const keysRead = environment.keys.readAll(undefined);
    let store: Store | undefined;
    let host: HostRuntime | undefined;
    try {
      await makeRoomToStart(paths, reserve);
      store = await Store.open(
        paths.database,
        options.commitHook,
        {
          hostId,
          isDaemon: options.isDaemon,
          lock: lock.id,
        },
        reserve,
      );
      const base = await createBaseServices(
        store,
        environment,
        { ...paths, homeDir: await realpath(paths.homeDir) },
        options,
      );
      const deviceId = await deviceIdOf(store);
      await keysRead;
      const files = new OwnFiles(paths, store, lock);
      host = new HostRuntime(hostId, deviceId, paths, environment, base, files, options, {
        before,
        fresh,
        linkToken,
      });
      const { context } = await waitFor(host.#actor.start(), (it) => !it.hasTag('starting'));
      if ('startError' in context) throw context.startError;
      return host;
    } catch (error) {
      await (host?.crash() ?? store?.close());
      environment.keys.close();
      await lock.release();
      throw error;
    }
  }

  get endpoint(): string | undefined {
    return this.#listener?.endpoint;
  }

  get state(): string {
    return dotted(this.#actor.getSnapshot().value);
  }

  get hasCrashed(): boolean {
    const { value, context } = this.#actor.getSnapshot();
    return value === 'crashing' || value === 'crashed' || context.crashedWhileClosing === true;
  }

  get isBusy(): boolean {
    return (
      this.sessions.loaded.some((it) => it.run || it.isRestoring || it.isMerging) ||
      this.services.processes.list().length > 0
    );
  }

  readonly accept: Accept = (channel) => {
    this.requireOpen();
    const client = new Client(channel, this, {
      dispatch: dispatcherOf(this),
      exits: this.exits,
      onClose: (closed) => {
        this.clients.delete(closed);
        this.features.mcp.forget(closed);
        this.sessions.unseen.forget(closed);
      },
    });
    this.clients.add(client);
    return client.peer;
  };

  async devices(): Promise<Devices> {
    const { Devices } = await import('./features/devices/devices.ts');
    this.requireOpen();
    this.#devices ??= new Devices(this);
    return this.#devices;
  }

  requireOpen(): void {
    if (!this.#actor.getSnapshot().hasTag('open')) throw stopped();
  }

  /** Stops its work in order, stores how that ended, and lets go of the profile. */
  close(): Promise<void> {
    return this.#end({ type: 'close.requested' });
  }

  /** Goes as a killed process would: it stores nothing more, and ends no command. */
  crash(): Promise<void> {
    return this.#end({ type: 'crash.requested' });
  }

  async #end(event: HostEvent): Promise<void> {
    sendIfActive(this.#actor, event);
    await this.closed;
    const { status, error, context } = this.#actor.getSnapshot();
    if (status === 'error') throw error;
    if ('releaseError' in context) throw context.releaseError;
  }

  async #startParts(): Promise<void> {
    const { services, features } = this;
    await endOrphans(services);
    await Promise.all([services.checkpoints.start(), services.sandboxes.start()]);
    await features.each((it) => it.start?.());
  }

  async #recover(): Promise<void> {
    await Promise.all([this.sessions.recovery.recoverAll(), this.exits.recover()]);
    await this.features.each((it) => it.recover?.());
    // A damaged list must not keep the Host from its local clients.
    if (existsSync(this.paths.pairings))
      await this.devices().catch((err) => this.services.log.error({ err }, 'No relay'));
  }

  #abandonWork(): void {
    this.services.processes.abandon();
    this.features.each((it) => it.close?.({ isCrash: true })).catch(() => {});
    this.sessions.close(stopped());
    for (const { peer } of this.clients) peer.close();
  }

  async #endStranded(): Promise<void> {
    const { store, processes, log } = this.services;
    log.error({ err: store.lost.reason }, 'Lost its store');
    // The write that found it out fails first.
    await nextTurn();
    this.sessions.close(store.lost.reason);
    await processes.end(() => true);
    await this.files.withdraw();
  }

  async #listen({ before, fresh, linkToken }: Secrets, isDaemon: boolean): Promise<void> {
    const { listenAsBefore } = await import('./daemon/listen.ts');
    const { environment, accept, hostId } = this;
    const allowedOrigins = (): string[] => environment.lastGoodConfig().allowedOrigins;
    const address = environment.config().listen;
    const listener = await listenAsBefore(this.paths, before, {
      address,
      token: fresh,
      linkToken,
      allowedOrigins,
      onInternalError: (err) => this.services.log.error({ err }, 'An HTTP route threw'),
      hostUrls: () => environment.lastGoodConfig().directDevices,
      relayUrls: () => [this.#devices?.relayUrl ?? []].flat(),
      accept,
    });
    this.#listener = listener;
    const { endpoint, token } = listener;
    await this.files.publish(
      { endpoint, token, linkToken, ...thisProcess(), isDaemon, hostId, version: build.version },
      listener,
    );
  }

  /** Whether all of it was seen to end. A Run that only waits for a person is left for the next Host. */
  async #stopWork(): Promise<boolean> {
    // The reply to whoever asked goes out first.
    await nextTurn();
    const { sessions, services } = this;
    const ends = sessions.loaded.map(async (session) => {
      if (session.isMerging) await session.merges.settled();
      if (!session.run || session.run.isOnlyWaiting) return true;
      const ended = sessions.awaitRun(session.run.runId);
      session.send({ type: 'stop.requested', park: true });
      return (await ended).phase !== 'unknown';
    });
    const features = this.features.each((it) => it.close?.({ isCrash: false })).then(() => true);
    const processes = services.processes.end(() => true).then((all) => all.every(({ gone }) => gone));
    const verified = Promise.all([...ends, processes, features]).then(
      (all) => all.every(Boolean),
      () => false,
    );
    // In real time too, since the Host's own clock may be one that nobody moves.
    return (await within(limits.stopConfirmMs + 1000, verified)) && verified;
  }

  async #release({ isClean = false, discard = false }): Promise<void> {
    try {
      const checkpoints = this.services.checkpoints.close({ isCrash: discard });
      const sandboxes = this.services.sandboxes.close({ isCrash: discard });
      if (!discard) await checkpoints;
      if (!discard) await this.exits.onHostClosing(isClean);
      if (!discard) await this.services.store.settled();
      const published = this.exits.close();
      this.sessions.close(stopped());
      const closing = this.services.store.close({ discard });
      if (!discard) await this.files.withdraw();
      await this.#listener?.close();
      for (const { peer } of this.clients) peer.close();
      await Promise.all([closing, published, checkpoints, sandboxes]);
    } finally {
      this.environment.keys.close();
      await this.#devices?.close();
      await this.files.unlock();
    }
  }
}

function stopped(): TroupeError {
  return new TroupeError('host_unavailable', 'The Host is stopping. Try again once another has started.');
}

async function deviceIdOf(store: Store): Promise<string> {
  const stored = await store.read.get('meta', 'deviceId');
  if (stored) return stored.value;
  const value = randomUUID();
  await store.batch.put('meta', { key: 'deviceId', value }).done;
  return value;
}
