import { dirname } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../contract/common.ts';
import { configError, messageOf } from '../../contract/errors.ts';
import type { Forgotten, Kept } from '../../contract/methods/config.ts';
import { exists } from '../../system/stat.ts';
import { TaskQueue } from '../../system/task-queue.ts';
import { readText, writeText } from './files.ts';
import { type Keychain, NoKeychain } from './keychain.ts';

/** The secret itself, or the account under which the keychain has it. */
const row = z.union([z.string().min(1), z.object({ keychain: z.string() })]);
type Row = z.infer<typeof row>;
const rows = z.record(z.string(), row);

export interface Saved {
  keptIn: Kept['keptIn'];
  /** Absent until the keychain has given it. `fault` then says why. */
  value?: string;
  fault?: string;
}

/** Secrets by name. One file says where each is, and is written last, so that none is ever half moved. */
export class SavedSecrets {
  readonly #queue = new TaskQueue();
  /** What the keychain last said, by account. */
  readonly #answers = new Map<string, Omit<Saved, 'keptIn'>>();
  #reading: Promise<void> | undefined;

  /** `command` is what saves one anew. */
  constructor(
    private readonly path: string,
    private readonly keychain: Keychain,
    private readonly command: string,
  ) {}

  /** As far as they are known without asking the keychain. */
  all(): Map<string, Saved> {
    const saved = (it: Row): Saved =>
      typeof it === 'string'
        ? { keptIn: 'file', value: it }
        : { keptIn: 'keychain', ...this.#answers.get(it.keychain) };
    return new Map([...this.#load()].map(([name, it]) => [name, saved(it)]));
  }

  /** Asks the keychain for those that it has not given yet. Callers at one time share one question. */
  read(env: Env | undefined): Promise<void> {
    this.#reading ??= this.#queue
      .add(() => this.#readMissing(env))
      .finally(() => {
        this.#reading = undefined;
      });
    return this.#reading;
  }

  /** Where the keychain fails, the file takes it: a token that was just rotated exists nowhere else. */
  set(name: string, value: string, env: Env | undefined): Promise<Kept> {
    return this.#queue.add(async () => {
      const all = this.#load();
      const account = this.#accountOf(name);
      let kept: Kept = { keptIn: 'keychain' };
      try {
        const [stored] = await this.keychain.ask([{ account, value }], env);
        if (stored !== value) throw new Error('The keychain did not keep what it was given.');
        this.#answers.set(account, { value });
      } catch (error) {
        const isExpected = error instanceof NoKeychain && typeof all.get(name) !== 'object';
        kept = { keptIn: 'file', warning: isExpected ? undefined : messageOf(error) };
      }
      await this.#save(all.set(name, kept.keptIn === 'file' ? value : { keychain: account }));
      return kept;
    });
  }

  delete(name: string, env: Env | undefined): Promise<Forgotten> {
    return this.#queue.add(async () => {
      const all = this.#load();
      const [old, account] = [all.get(name), this.#accountOf(name)];
      if (!all.delete(name)) return { removed: false };
      await this.#save(all);
      // A copy of a profile leaves the entries of the original alone.
      if (typeof old !== 'object' || old.keychain !== account) return { removed: true };
      this.#answers.delete(account);
      try {
        await this.keychain.ask([{ account, value: null }], env);
        return { removed: true };
      } catch (error) {
        return { removed: true, warning: `${messageOf(error)} Delete its entry "${account}" yourself.` };
      }
    });
  }

  async #readMissing(env: Env | undefined): Promise<void> {
    const accounts = [...this.#load().values()].flatMap((it) =>
      typeof it === 'string' || this.#answers.get(it.keychain)?.value ? [] : it.keychain,
    );
    if (accounts.length === 0) return;
    let fault = 'The keychain no longer has it.';
    const requests = accounts.map((account) => ({ account }));
    const values = await this.keychain.ask(requests, env).catch((error: unknown) => {
      fault = messageOf(error);
    });
    for (const [at, account] of accounts.entries()) {
      const value = values?.[at];
      this.#answers.set(account, value ? { value } : { fault });
    }
  }

  #accountOf(name: string): string {
    return `${name} (${dirname(this.path)})`;
  }

  #load(): Map<string, Row> {
    if (!exists(this.path)) return new Map();
    const { text } = readText(this.path);
    try {
      return new Map(Object.entries(rows.parse(JSON.parse(text.trim() || '{}'))));
    } catch {
      // The parser's own message would quote the secrets.
      const message = `${this.path} is damaged. Delete it, and run \`${this.command}\` again.`;
      throw configError(message, { file: this.path });
    }
  }

  #save(all: Map<string, Row>): Promise<void> {
    return writeText(this.path, `${JSON.stringify(Object.fromEntries(all), null, 2)}\n`, 0o600);
  }
}
