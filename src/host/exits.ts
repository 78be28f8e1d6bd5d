import { ClientTasks } from '../actors/client-tasks.ts';
import { ExitActor } from '../actors/exit.ts';
import { Ownership } from '../actors/ownership.ts';
import { notFound, TroupeError } from '../contract/errors.ts';
import type { ExitReceipt, ExitRecord } from '../contract/exit.ts';
import { limits } from '../contract/limits.ts';
import { receiptNow } from '../machines/exit.ts';
import { exitsOf, unsettledExits } from '../store/queries.ts';
import type { ExitRow } from '../store/rows.ts';
import { isRunning, thisProcess } from '../system/process-identity.ts';
import { TaskQueue } from '../system/task-queue.ts';
import { publishExit } from '../transport/exit-files.ts';
import type { Client } from './client.ts';
import type { HostCore } from './core.ts';

/** The Exits that were asked of this Host, and the receipts of those asked of earlier ones. */
export class Exits {
  readonly clientTasks = new ClientTasks();
  /** By client, then by request. A client that is here gets no new work. */
  readonly #live = new Map<string, Map<string, ExitActor>>();
  readonly #publishing = new TaskQueue();

  constructor(
    private readonly host: HostCore,
    private readonly clients: ReadonlySet<Client>,
  ) {}

  hasLeft(clientId: string): boolean {
    return this.#live.has(clientId);
  }

  requireStaying(clientId: string): void {
    if (!this.hasLeft(clientId)) return;
    throw new TroupeError(
      'conflict',
      'This client has asked to exit, so it gets no new work on this Host. Connect with another instanceId.',
    );
  }

  /** An earlier Host's Exits never act on this one. Their receipts only come to say that it was lost. */
  async recover(): Promise<void> {
    for (const row of await unsettledExits(this.host.services.store.read)) {
      const record = { ...row, receipt: this.#asOfNow(row) };
      await publishExit(this.host.paths, record).then(
        () => this.host.services.store.batch.put('exits', { ...record, isSettled: true }),
        (error) => this.host.services.log.error({ err: error }, 'Could not publish an Exit'),
      );
    }
  }

  request(clientId: string, requestId: string, shutdownHost: boolean): Promise<ExitReceipt> {
    // In turn, so that a repeat finds the first one. No Session's id holds a line break.
    return this.host.locks.hold(`exit\n${clientId}`, async () => {
      let exit = this.#live.get(clientId)?.get(requestId);
      const known = exit?.receipt ?? (await this.list(clientId)).find((it) => it.requestId === requestId);
      if (known && known.shutdownHost !== shutdownHost) {
        throw new TroupeError(
          'conflict',
          'That requestId was used with another `shutdownHost`. Use a new one.',
        );
      }
      if (known && !exit) return known;
      exit ??= this.#create(clientId, requestId, shutdownHost);
      exit.send({ type: 'exit.requested', held: this.#isHeld(clientId) });
      const { receipt } = exit;
      // Even if it has not changed, since its last commit may have failed.
      await this.#stage(clientId, receipt);
      return receipt;
    });
  }

  async read(clientId: string, requestId: string): Promise<ExitReceipt> {
    const receipt = (await this.list(clientId)).find((it) => it.requestId === requestId);
    if (!receipt) throw notFound('Exit of this client', requestId);
    return receipt;
  }

  async list(clientId: string): Promise<ExitReceipt[]> {
    return (await exitsOf(this.host.services.store.read, clientId)).map((row) => this.#asOfNow(row));
  }

  /** Stores and publishes how the Host's shutdown went. */
  async onHostClosing(clean: boolean): Promise<void> {
    for (const exit of this.#all) exit.send({ type: 'host.closed', clean });
    await this.#publishing.onIdle();
  }

  /** Resolves once nothing more will be published, so that the next Host has the last word. */
  close(): Promise<void> {
    for (const exit of this.#all) exit.close();
    this.#live.clear();
    return this.#publishing.onIdle();
  }

  get #all(): ExitActor[] {
    return [...this.#live.values()].flatMap((exits) => [...exits.values()]);
  }

  #create(clientId: string, requestId: string, shutdownHost: boolean): ExitActor {
    const { host } = this;
    const { clock, log } = host.services;
    host.requireOpen();
    const lists = { runIds: [], actorTurns: [], operationIds: [], withdrawnInputs: [], issues: [] };
    const context = { requestId, shutdownHost, hostId: host.hostId, requestedAt: clock.now(), ...lists };
    const onThrow = (error: unknown): void => log.error({ err: error, requestId }, 'An Exit failed');
    const exit = new ExitActor(
      context,
      new Ownership(clientId, host.sessions, host.services, this.clientTasks),
      {
        clock,
        onThrow,
        note: (transition) => log.info({ transition }, 'An Exit moved on'),
        isHeld: () => this.#isHeld(clientId),
        close: () => void host.close().catch(onThrow),
        stage: (receipt) => this.#keep(clientId, receipt),
      },
    );
    this.#live.set(clientId, (this.#live.get(clientId) ?? new Map()).set(requestId, exit));
    return exit;
  }

  /** A client that has itself asked for the Host's end does not hold it, or two leaving at once would both fail. */
  #isHeld(clientId: string): boolean {
    const { sessions, services } = this.host;
    const wantsEnd = (id: string): boolean =>
      [...(this.#live.get(id)?.values() ?? [])].some((it) => it.receipt.shutdownHost);
    return (
      [...this.clients].some(({ id, greeting }) => greeting && id !== clientId && !wantsEnd(id)) ||
      sessions.loaded.some(
        ({ run, queue }) =>
          (run && run.authority.owner !== clientId) ||
          queue.waiting().some(({ row }) => row.owner !== clientId),
      ) ||
      services.processes.list().some(({ owner }) => owner !== clientId)
    );
  }

  /** After a failed commit it tries again, or the stored receipt would say `pending` for ever. */
  #keep(clientId: string, receipt: ExitReceipt): void {
    const { requestId } = receipt;
    this.#stage(clientId, receipt).catch((error) => {
      this.host.services.log.error({ err: error, requestId }, 'Could not store an Exit');
      setTimeout(() => {
        const exit = this.#live.get(clientId)?.get(requestId);
        if (exit) this.#keep(clientId, exit.receipt);
      }, limits.reloadMs).unref();
    });
  }

  /** Stored first, then published, then told. */
  #stage(clientId: string, receipt: ExitReceipt): Promise<void> {
    const { services, paths } = this.host;
    const record: ExitRecord = { clientId, receipt, process: thisProcess() };
    const { done } = services.store.batch.put('exits', { ...record, isSettled: false });
    return this.#publishing.add(async () => {
      await done;
      await publishExit(paths, record).catch((error) =>
        services.log.error({ err: error }, 'Could not publish an Exit'),
      );
      for (const client of this.clients)
        if (client.id === clientId) client.notify('exit.changed', { receipt });
    });
  }

  #asOfNow({ receipt, process }: ExitRow): ExitReceipt {
    if (receipt.hostId === this.host.hostId) return receipt;
    return receiptNow(receipt, {
      isLost: true,
      isProcessGone: !isRunning(process),
      replacementRunning: true,
    });
  }
}
