import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { userInfo } from 'node:os';
import { normalize } from 'node:path';
import { z } from 'zod';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { killAfter } from '../../tools/processes/kill-after.ts';

/** With a `value` the entry is written, and with `null` deleted. */
interface Request {
  account: string;
  value?: string | null;
}

/** There is none to ask, as on most servers. */
export class NoKeychain extends Error {}

/**
 * A call of the library can't be cancelled, and may wait for a person, so it runs in a process that can be killed.
 * Unless it is held to the Secret Service, it falls back to the kernel's keyring, which a reboot empties.
 */
const program = `
  const requests = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));
  let reply;
  try {
    const { Entry } = require(process.argv[1]);
    reply = requests.map(({ account, value }) => {
      const entry = new Entry('troupe', account, { linux: { store: 'secret-service' } });
      if (value === null) entry.deleteCredential();
      else if (value) entry.setPassword(value);
      return entry.getPassword();
    });
  } catch ({ code, message }) {
    reply = { code, message };
  }
  process.stdout.write(JSON.stringify(reply));`;

const reply = z.union([
  z.array(z.string().nullable()),
  z.object({ code: z.string().optional(), message: z.string() }),
]);

/** The operating system's store of passwords. */
export class Keychain {
  readonly #closed = new AbortController();
  /** The session bus that last answered. */
  #lastBus: Env = {};

  constructor(
    private readonly hostEnv: Env,
    private readonly isAllowed: boolean,
  ) {}

  /** What each entry holds afterwards. A Host outlives the login session that started it, so the client's is tried too. */
  async ask(requests: Request[], clientEnv: Env | undefined): Promise<(string | null)[]> {
    if (!this.isAllowed) throw new NoKeychain('This Host was made without `keychain: true`.');
    let absent = new NoKeychain('No keychain can be reached from this login session.');
    for (const env of waysIn([this.#lastBus, this.hostEnv, clientEnv ?? {}], this.hostEnv.HOME)) {
      const answer = await this.#run(requests, env);
      if (Array.isArray(answer)) {
        this.#lastBus = env;
        return answer;
      }
      const { code, message } = answer;
      if (code === 'NoStorageAccess')
        throw new Error(`The keychain is locked, or refused access (${message}).`);
      if (!/was not provided by|Failed to connect|native binding/.test(message))
        throw new Error(`The keychain failed (${message}).`);
      absent = new NoKeychain(`No keychain can be reached (${message}).`);
    }
    throw absent;
  }

  close(): void {
    this.#closed.abort();
  }

  #run(requests: Request[], env: Env): Promise<z.infer<typeof reply>> {
    const library = createRequire(import.meta.url).resolve('@napi-rs/keyring');
    const { signal } = this.#closed;
    const options = { env, cwd: '/', signal, killSignal: 'SIGKILL' } as const;
    return new Promise<string>((resolve, reject) => {
      const child = execFile(process.execPath, ['-e', program, library], options, (error, stdout) => {
        if (!error) return resolve(stdout);
        const how = error.killed
          ? `did not answer in ${limits.keychainMs / 1000} s. It may be waiting to be unlocked`
          : `could not be asked (${error.signal ?? error.code})`;
        reject(new Error(`The keychain ${how}.`));
      });
      killAfter(limits.keychainMs, child, 'SIGKILL')
        .stdin?.on('error', () => {})
        .end(JSON.stringify(requests));
    }).then((text) => reply.parse(JSON.parse(text)));
  }
}

/** The environments from which a keychain may be reached. A scratch home with a scrubbed environment has none. */
function waysIn(environments: Env[], HOME: string | undefined): Env[] {
  if (process.platform === 'darwin') return HOME === userInfo().homedir ? [{ HOME }] : [];
  const sockets = environments.flatMap(({ DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: folder }) =>
    address ? (/^unix:path=([^,;]+)/.exec(address)?.[1] ?? []) : folder ? `${folder}/bus` : [],
  );
  // The sandbox hides these folders. A bus elsewhere, or an abstract one, would hand a command every key.
  return [...new Set(sockets.map(normalize))]
    .filter((path) => /^\/(run|var\/run|tmp)\/[\w./-]+$/.test(path) && existsSync(path))
    .map((path) => ({ DBUS_SESSION_BUS_ADDRESS: `unix:path=${path}` }));
}
