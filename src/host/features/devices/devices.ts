import { notFound, pastLimit, TroupeError } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result, ValidParams } from '../../../contract/methods/table.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { Invited } from '../../../transport/relay/handshake.ts';
import { digestsOf, identityOf, loadSodium, newSeed } from '../../../transport/relay/keys.ts';
import { linkOf, relayUrlOf } from '../../../transport/relay/link.ts';
import type { Bindings } from '../../../transport/relay/protocol.ts';
import type { HostCore } from '../../core.ts';
import { type Pairings, readPairings, writePairings } from './pairings.ts';
import { RelayLink } from './relay-link.ts';
import { Uplink } from './uplink.ts';

/** The clients that are paired with this Device. Its list has the last word, whatever a relay lets through. */
export class Devices {
  #pairings: Pairings | undefined;
  readonly #changes = new TaskQueue();
  readonly #uplink: Uplink;
  #expiry: unknown;

  constructor(private readonly host: HostCore) {
    this.#pairings = readPairings(host.paths.pairings);
    this.#hideSecrets();
    const callbacks = { accept: host.accept, admits: this.#admits.bind(this) };
    const dial = async (signal: AbortSignal): Promise<RelayLink> =>
      RelayLink.open(await loadSodium(), host.deviceId, this.#pairings as Pairings, callbacks, signal);
    this.#uplink = new Uplink(dial, () => this.#bindings);
    this.#settle();
  }

  get relayUrl(): string | undefined {
    return this.#pairings?.relayUrl;
  }

  dialled(): Promise<void> {
    return this.#uplink.dialled();
  }

  list(): Result<'devices.list'> {
    const { relayUrl: url } = this;
    const clients = (this.#pairings?.clients ?? []).map((client) => ({
      ...client,
      connected: Boolean(this.#uplink.link?.pipesOf(client.clientId).length),
    }));
    const links = this.#invitations.map((it) => it.expiresAt);
    const openLinks = links.length > 0 ? links : undefined;
    return { relay: url ? { url, ...this.#uplink.status } : undefined, clients, openLinks };
  }

  pair(given: ValidParams<'devices.pair'>): Promise<Result<'devices.pair'>> {
    return this.#changes.add(async () => {
      const sodium = await loadSodium();
      const now = this.#forRelay(given, this.#pairings?.privateKey ?? newSeed(sodium));
      const secret = sodium.randombytes_buf(16, 'base64');
      const expiresAt = this.host.services.clock.now() + limits.pairingMs;
      const invitations = [...now.invitations, { ...digestsOf(sodium, secret), expiresAt }];
      await this.#saveIfItWorks({ ...now, invitations });
      const hostKey = identityOf(sodium, now.privateKey).publicKey;
      return {
        link: linkOf({ relayUrl: now.relayUrl, deviceId: this.host.deviceId, hostKey, secret }),
        expiresAt,
      };
    });
  }

  revoke(clientId: string): Promise<void> {
    return this.#changes.add(async () => {
      const before = this.#pairings;
      const clients = before?.clients.filter((it) => it.clientId !== clientId) ?? [];
      if (!before || clients.length === before.clients.length) throw notFound('paired client', clientId);
      // One that is away can learn of it only from a relay that this Host is connected to.
      const isAway = !this.#uplink.link?.pipesOf(clientId).length;
      const stayUntil = isAway ? this.host.services.clock.now() + limits.revokedNoticeMs : before.stayUntil;
      // It may have made a link, or seen one.
      await this.#save({ ...before, clients, invitations: [], stayUntil });
      for (const pipe of this.#uplink.link?.pipesOf(clientId) ?? []) pipe.close();
      await this.#announce();
    });
  }

  async close(): Promise<void> {
    this.#uplink.stop();
    await this.#changes.onIdle();
    this.host.services.clock.clearTimeout(this.#expiry);
  }

  #admits(clientId: string, invited?: Invited): Promise<boolean> {
    return this.#changes.add(async () => {
      const before = this.#pairings;
      if (before?.clients.some((it) => it.clientId === clientId)) return true;
      if (!before || !invited) return false;
      const { check } = digestsOf(await loadSodium(), invited.secret);
      const open = this.#invitations;
      const invitations = open.filter((it) => it.check !== check);
      if (invitations.length === open.length) return false;
      const client = { clientId, name: invited.name, pairedAt: this.host.services.clock.now() };
      await this.#save({ ...before, invitations, clients: [...before.clients, client] });
      await this.#announce();
      return true;
    });
  }

  #hideSecrets(): void {
    for (const secret of [this.#pairings?.privateKey, this.#pairings?.relayToken]) {
      if (secret) this.host.environment.hide(secret);
    }
  }

  async #save(pairings: Pairings): Promise<void> {
    await writePairings(this.host.paths.pairings, pairings);
    this.#pairings = pairings;
  }

  /** Tries them on their relay first, so that a mistyped address or token is not used for ever. */
  async #saveIfItWorks(pairings: Pairings): Promise<void> {
    const before = this.#pairings;
    try {
      this.#use(pairings);
      const failure = await this.#uplink.tellRelay();
      if (failure) throw new TroupeError('host_unavailable', failure);
      this.#hideSecrets();
      await this.#save(pairings);
    } catch (error) {
      this.#use(before);
      throw error;
    } finally {
      this.#settle();
    }
  }

  /** Hangs up a link that was made with another address or token. */
  #use(next: Pairings | undefined): void {
    const last = this.#pairings;
    if (next?.relayUrl !== last?.relayUrl || next?.relayToken !== last?.relayToken) this.#uplink.turn(false);
    this.#pairings = next;
  }

  /** A relay that can't be told now is told when it is next dialled. */
  async #announce(): Promise<void> {
    await this.#uplink.link?.bind(this.#bindings).catch(() => {});
    this.#settle();
  }

  /** Keeps a connection for as long as anybody could come in by it, or has yet to hear that they can't. */
  #settle(): void {
    const { clock } = this.host.services;
    const ends = [...this.#invitations.map((it) => it.expiresAt), this.#pairings?.stayUntil ?? 0];
    const [first] = ends.filter((at) => at > clock.now()).sort((a, b) => a - b);
    clock.clearTimeout(this.#expiry);
    const expire = (): void => void this.#changes.add(() => this.#announce());
    if (first) this.#expiry = clock.setTimeout(expire, first - clock.now());
    this.#uplink.turn(Boolean(first || this.#pairings?.clients.length));
  }

  get #invitations(): Pairings['invitations'] {
    return this.#pairings?.invitations.filter((it) => it.expiresAt > this.host.services.clock.now()) ?? [];
  }

  get #bindings(): Bindings {
    return {
      clientIds: this.#pairings?.clients.map((it) => it.clientId) ?? [],
      tickets: this.#invitations.map((it) => it.ticket),
    };
  }

  /** The pairings as they would be on that relay, if there is room for one more. */
  #forRelay({ relayUrl: given, relayToken }: ValidParams<'devices.pair'>, privateKey: string): Pairings {
    const before = this.#pairings;
    const relayUrl = given === undefined ? before?.relayUrl : relayUrlOf(given);
    if (!relayUrl)
      throw new TroupeError('invalid_params', 'Say which relay to use: `troupe pair --relay URL`.');
    if (relayUrl !== before?.relayUrl) {
      if (!before?.clients.length) return { relayUrl, relayToken, privateKey, clients: [], invitations: [] };
      const message = `The paired clients use ${before.relayUrl}. Revoke them before you move to another relay.`;
      throw new TroupeError('conflict', message);
    }
    const invitations = this.#invitations;
    if (invitations.length >= limits.openInvitations) {
      throw tooMany('openInvitations', 'unused pairing links', 'Use one, or wait until one expires.');
    }
    if (before.clients.length + invitations.length >= limits.pairedClients) {
      throw tooMany('pairedClients', 'paired or invited clients', 'Revoke one.');
    }
    return { ...before, invitations, relayToken: relayToken ?? before.relayToken };
  }
}

function tooMany(limit: 'openInvitations' | 'pairedClients', what: string, wayOut: string): TroupeError {
  return pastLimit('overloaded', limit, `There are ${limits[limit]} ${what} (${limit}). ${wayOut}`);
}
