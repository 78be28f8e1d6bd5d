import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import type { Env } from '../../contract/common.ts';
import { messageOf } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ManagedProcess } from '../../tools/processes/managed-process.ts';
import type { Processes } from '../../tools/processes/processes.ts';
import { type ModuleRequest, serve } from './serve.ts';

/** What a module's process needs of its Host. */
export interface Setting {
  processes: Processes;
  env: Env;
  workDir: string;
  /** Aborts when the Host closes. */
  closing: AbortSignal;
  /** Sets a timer, and gives what cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

interface Listener {
  /** A throw outside any call, or an end that nobody asked for. */
  onFault(message: string): void;
  onOutput(text: string): void;
}

/** Moves the pipes aside, so that whatever the module or its children print is only output. */
const aside = 'exec "$@" 3<&0 4>&1 </dev/null >&2';

/** One process of one module. Whatever the module does there, the Host sees only an answer or a failure. */
export class ModuleProcess {
  /** It takes no further calls, and ends with its last. */
  isRetired = false;
  readonly #started: Promise<ManagedProcess>;
  readonly #pending = new Map<number, (answer: { value?: unknown; error?: string }) => void>();
  #lastId = 0;
  #cancelIdle = (): void => {};

  constructor(
    path: string,
    private readonly setting: Setting,
    private readonly listener: Listener,
  ) {
    const { processes, env, workDir, closing: signal } = setting;
    const url = JSON.stringify(pathToFileURL(path).href);
    const source = `(${serve})(() => import(${url}), ${limits.moduleAnswerLength})`;
    const argv = ['/bin/sh', '-c', aside, 'troupe', process.execPath, '-e', source];
    this.#started = processes.startService({ label: path, argv, env, workDir, signal });
    this.#started.then(
      (started) => this.#listen(started),
      (error) => this.#failAll(String(error)),
    );
  }

  /** After `giveUp` the process may be in an endless loop, so it is retired. */
  call(request: ModuleRequest, giveUp: AbortSignal): Promise<unknown> {
    const id = ++this.#lastId;
    this.#cancelIdle();
    return new Promise((resolve, reject) => {
      const line = `${JSON.stringify({ id, ...request })}\n`;
      this.#pending.set(id, ({ value, error }) => {
        this.#pending.delete(id);
        if (error === undefined) resolve(value);
        else reject(new Error(error));
        this.#rest();
      });
      giveUp.addEventListener('abort', () => {
        this.retire();
        this.#pending.get(id)?.({ error: messageOf(giveUp.reason) });
      });
      this.#started.then(({ pipes }) => pipes.stdin.write(line)).catch(() => {});
    });
  }

  retire(): void {
    this.isRetired = true;
    this.#rest();
  }

  #rest(): void {
    this.#cancelIdle();
    if (this.#pending.size > 0) return;
    if (this.isRetired) this.#started.then((started) => started.end()).catch(() => {});
    else this.#cancelIdle = this.setting.after(limits.moduleIdleMs, () => this.retire());
  }

  #listen(started: ManagedProcess): void {
    started.on('output', this.listener.onOutput);
    createInterface({ input: started.pipes.stdout })
      .on('error', () => {})
      .on('line', (line) => this.#read(line));
    // At once, since winding the process up takes a while, and a call meanwhile would be lost.
    started.pipes.stdout.once('end', () => {
      this.isRetired = true;
    });
    void started.finished.then(({ cause, code, signal }) => {
      const message = `Its process ended (${signal ?? `exit code ${code}`}).`;
      if (cause === 'exited') this.listener.onFault(message);
      this.#failAll(message);
    });
  }

  #read(line: string): void {
    try {
      const { id, ...answer } = JSON.parse(line);
      if (id === undefined) this.listener.onFault(String(answer.error));
      else this.#pending.get(id)?.(answer);
    } catch {
      // The last line of a process that was ended may be cut short.
    }
  }

  #failAll(error: string): void {
    this.retire();
    for (const settle of this.#pending.values()) settle({ error });
  }
}
