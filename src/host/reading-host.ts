import { randomUUID } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { Locks } from '../actors/locks.ts';
import type { Services } from '../actors/services.ts';
import { Sessions } from '../actors/sessions.ts';
import type { TroupeError } from '../contract/errors.ts';
import { type MethodName, methods } from '../contract/methods/table.ts';
import { Store } from '../store/store.ts';
import { readAccess } from '../transport/access.ts';
import type { Accept } from '../transport/channel.ts';
import { type ProfilePaths, profilePaths } from '../transport/profile.ts';
import { Client, type Dispatch } from './client.ts';
import { HostEnvironment } from './environment.ts';
import { Exits } from './exits.ts';
import { Features } from './features/features.ts';
import { dispatcherOf } from './handlers/dispatch.ts';
import type { HostParts } from './host-parts.ts';
import type { HostOptions } from './options.ts';
import { type BaseServices, createBaseServices, createServices } from './services.ts';

/**
 * Answers reads in this process, for a profile where no Host can start because nothing can be written. It owns
 * nothing and recovers nothing, so it has no lifecycle. Every write is refused with `cause`.
 */
export class ReadingHost implements HostParts {
  readonly hostId = randomUUID();
  readonly state = 'reading';
  readonly isBusy = false;
  readonly clients = new Set<Client>();
  readonly locks = new Locks();
  readonly exits = new Exits(this, this.clients);
  readonly features: Features;
  readonly sessions: Sessions;
  readonly services: Services;

  private constructor(
    readonly deviceId: string,
    readonly paths: ProfilePaths,
    readonly environment: HostEnvironment,
    base: BaseServices,
    private readonly cause: TroupeError,
  ) {
    this.features = new Features(this, this.exits.clientTasks, {});
    const { features, locks } = this;
    this.sessions = new Sessions(
      (sessions) => createServices(base, { sessions, features, locks }),
      locks,
      () => Promise.reject(cause),
    );
    this.services = this.sessions.services;
  }

  static async open(options: HostOptions, cause: TroupeError): Promise<ReadingHost> {
    const paths = profilePaths(options);
    const environment = HostEnvironment.load(paths, options, [readAccess(paths)?.token ?? []].flat());
    const store = await Store.openReadOnly(paths.database, cause);
    const real = { ...paths, homeDir: await realpath(paths.homeDir) };
    const base = await createBaseServices(store, environment, real, options);
    const deviceId = (await store.read.get('meta', 'deviceId'))?.value ?? randomUUID();
    const host = new ReadingHost(deviceId, paths, environment, base, cause);
    await host.features.registrations.start();
    return host;
  }

  readonly accept: Accept = (channel) => {
    const dispatch: Dispatch = (client, method, ...rest) =>
      methods[method as MethodName]?.kind === 'write' && method !== 'host.hello'
        ? Promise.reject(this.cause)
        : dispatcherOf(this)(client, method, ...rest);
    return new Client(channel, this, { dispatch, exits: this.exits, onClose() {} }).peer;
  };

  devices(): Promise<never> {
    return Promise.reject(this.cause);
  }

  requireOpen(): void {}

  async close(): Promise<void> {
    this.sessions.close(this.cause);
    this.environment.keys.close();
    await this.services.checkpoints.close({ isCrash: true });
    await this.services.store.close();
  }
}
