import { once } from 'node:events';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { limits } from '../../../contract/limits.ts';
import type { Link } from '../../../contract/link.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { Bridge } from './bridge.ts';
import { inodesUnder, type ListedSocket, listenerCount, socketsOf } from './socket-table.ts';
import type { Traffic } from './traffic.ts';

/** The ports of this machine that lead into a sandbox, of any Session. They are not the user's own. */
export const forwardedPorts = new Set<number>();

/** How often a job is looked at for a new port, and after how many looks that is done in full regardless. */
const [lookMs, fullLookEvery] = [200, 25];

/** Gives each port that a Session's background jobs listen on a port of the user's loopback. */
export class Forwards {
  readonly #jobs = new Set<Traffic>();
  readonly #open = new Map<number, { link: Link; outer: number; inode: string; job: Traffic }>();
  /** The listening sockets that are no job's. */
  #others = new Set<string>();
  readonly #turns = new TaskQueue();
  #timer: NodeJS.Timeout | undefined;
  #count = 0;
  #looks = 0;

  constructor(
    private readonly bridge: Bridge,
    private readonly onChange: (links: Link[]) => void,
  ) {}

  add(job: Traffic): void {
    this.#jobs.add(job);
    this.#timer ??= setInterval(() => this.#turns.pending === 0 && void this.#look(false), lookMs).unref();
  }

  async remove(job: Traffic): Promise<void> {
    if (!this.#jobs.delete(job)) return;
    if (this.#jobs.size === 0) this.#stopLooking();
    await this.#look(true);
  }

  /** The forwarded ports end with the bridge's process. */
  close(): void {
    this.#stopLooking();
    this.#jobs.clear();
    for (const { outer } of this.#open.values()) forwardedPorts.delete(outer);
    if (this.#open.size > 0) this.onChange([]);
    this.#open.clear();
  }

  #stopLooking(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  async #look(isFull: boolean): Promise<void> {
    const look = async (): Promise<void> => {
      const count = listenerCount(this.bridge.pid);
      if (count === this.#count && !isFull && ++this.#looks % fullLookEvery !== 0) return;
      this.#count = count;
      await this.#follow((await socketsOf(this.bridge.pid)).filter(({ isListening }) => isListening));
    };
    // It fails only with the bridge, whose loss closes all this.
    await this.#turns.add(look).catch(() => {});
  }

  async #follow(listening: ListedSocket[]): Promise<void> {
    const tell = (): void => this.onChange([...this.#open.values()].map(({ link }) => link));
    for (const [port, { outer, inode, job }] of this.#open) {
      if (this.#jobs.has(job) && listening.some((it) => it.inode === inode)) continue;
      await this.bridge.stopForwarding(port);
      this.#open.delete(port);
      forwardedPorts.delete(outer);
      tell();
    }
    const fresh = listening.filter(({ port, inode }) => !this.#open.has(port) && !this.#others.has(inode));
    this.#others = new Set(listening.map(({ inode }) => inode));
    for (const job of fresh.length > 0 ? this.#jobs : []) {
      const { id: jobId = '', pid = 0 } = job.running ?? {};
      const held = await inodesUnder(pid);
      for (const { host, port, inode } of fresh) {
        if (!held.has(inode) || this.#open.has(port) || this.#open.size >= limits.forwardedPorts) continue;
        const server = await listenNear(port);
        const outer = (server.address() as AddressInfo).port;
        forwardedPorts.add(outer);
        const link = { url: `http://localhost:${outer}`, port, jobId };
        this.#open.set(port, { link, outer, inode, job });
        await this.bridge.forward(server, { host, port });
        job.note(`Its port ${port} is ${link.url} for the user.`);
        tell();
      }
    }
  }
}

/** On that port where it is free, else on one that is. */
async function listenNear(port: number): Promise<Server> {
  const listen = async (chosen: number): Promise<Server> => {
    const server = createServer((early) => early.destroy()).listen(chosen, '127.0.0.1');
    await once(server, 'listening');
    return server;
  };
  // A browser may take `localhost` for ::1, where the user could have something else.
  const isTaken = (await socketsOf(process.pid)).some((it) => it.isListening && it.port === port);
  return listen(isTaken || port < 1024 ? 0 : port).catch(() => listen(0));
}
