import { connect, type Server, type Socket } from 'node:net';
import { Countdown } from '../../../contract/countdown.ts';
import { limits } from '../../../contract/limits.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import type { Bridge } from './bridge.ts';
import { forwardedPorts } from './forwards.ts';
import { listenerCount, socketsOf } from './socket-table.ts';
import type { Answer } from './traffic.ts';

const staleMs = 1000;
/** How long a refused client has to show that it speaks HTTP. Some, such as MySQL's, wait for the server. */
const firstWordsMs = 500;

/**
 * Stands in, on a Session's loopback, for each port on which a program of the user's listens. So a connection
 * to one can wait for the gate, where it would otherwise be refused with no word of why.
 */
export class UserPorts {
  readonly #servers = new Map<number, Server>();
  readonly #turns = new TaskQueue();
  #hosts = new Map<number, string>();
  #last = { count: Number.NaN, at: 0, done: Promise.resolve() };
  #isClosed = false;

  constructor(
    private readonly bridge: Bridge,
    private readonly judge: (client: Socket, port: number) => Promise<Answer | undefined>,
  ) {}

  get ports(): number[] {
    return [...this.#servers.keys()];
  }

  /** Follows what listens now. It never rejects. */
  async refresh(): Promise<void> {
    const [count, now] = [listenerCount(process.pid), performance.now()];
    if (count !== this.#last.count) this.#last = { count, at: now, done: this.#look() };
    // One may have taken another's place. That is rare, so no command waits to learn of it.
    else if (now - this.#last.at > staleMs) {
      this.#last.at = now;
      void this.#look();
    }
    await this.#last.done;
  }

  #look(): Promise<void> {
    return this.#turns.add(async () => {
      const listening = (await socketsOf(process.pid))
        .filter(({ isListening, port }) => isListening && !forwardedPorts.has(port))
        .sort((a, b) => a.port - b.port)
        .slice(0, limits.userPorts);
      this.#hosts = new Map(listening.reverse().map(({ port, host }) => [port, host]));
      for (const [port, server] of this.#servers) {
        if (this.#hosts.has(port)) continue;
        server.close();
        this.#servers.delete(port);
      }
      const fresh = [...this.#hosts.keys()].filter((port) => !this.#servers.has(port));
      // One that fails is a port that a job of this Session has.
      await Promise.allSettled(fresh.map((port) => this.#standIn(port)));
    });
  }

  close(): void {
    this.#isClosed = true;
    for (const server of this.#servers.values()) server.close();
    this.#servers.clear();
  }

  async #standIn(port: number): Promise<void> {
    const server = await this.bridge.listen({ port });
    if (this.#isClosed) return void server.close();
    this.#servers.set(port, server);
    server.on('error', () => {});
    server.on('connection', (client: Socket) => void this.#pass(client, port));
  }

  async #pass(client: Socket, port: number): Promise<void> {
    const host = this.#hosts.get(port);
    client.allowHalfOpen = true;
    client.setNoDelay().on('error', () => {});
    const answer = await this.judge(client, port);
    if (client.destroyed) return;
    if (!answer) return void client.resetAndDestroy();
    if (!answer.isAllowed) return refuse(client, answer.why);
    const target = connect({ host, port, allowHalfOpen: true, noDelay: true });
    target.on('error', () => client.destroy());
    client.on('close', () => target.destroySoon());
    client.pipe(target).pipe(client);
  }
}

/** HTTP gets a 403, as from the proxy. npm and its like take a reset for a hiccup, and try again for over a minute. */
function refuse(client: Socket, why: string): void {
  const time = new Countdown(firstWordsMs, () => client.resetAndDestroy());
  client.once('close', () => time.stop());
  client.once('data', (first: Buffer) => {
    time.stop();
    if (!/^[A-Z]+ \S+ HTTP\/1\./.test(first.toString('latin1'))) return void client.resetAndDestroy();
    const body = `${why}\n`;
    client.end(
      `HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`,
    );
  });
}
