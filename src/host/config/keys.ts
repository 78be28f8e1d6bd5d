import { dirname, join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Forgotten, Kept } from '../../contract/methods/config.ts';
import type { ProviderConfig } from '../../contract/provider.ts';
import { within } from '../../contract/waits.ts';
import { hasCloudLogin } from '../../providers/cloud.ts';
import { Keychain } from './keychain.ts';
import { SavedSecrets } from './saved-secrets.ts';

export interface FoundKey {
  key?: string;
  source: 'not_needed' | 'client_env' | 'login' | 'host_env' | 'missing';
  keptIn?: Kept['keptIn'];
}

type Named = ProviderConfig & { name: string };

/** An HTTP library would refuse any other as a header, and quote it in its error. */
export function checkKey(key: string): void {
  if (!/^[!-~]+$/.test(key)) {
    throw new TroupeError('invalid_params', 'A key is one word of ASCII. Check what was pasted.');
  }
}

/** Where providers' keys come from, and what `troupe auth login` and `troupe mcp login` have saved. */
export class Keys {
  /** Each is JSON. */
  readonly mcpLogins: SavedSecrets;
  readonly #saved: SavedSecrets;
  readonly #keychain: Keychain;
  readonly #mcpTokens = new Set<string>();
  #lastRead = { at: Number.NEGATIVE_INFINITY, waited: Promise.resolve(true) };

  constructor(
    path: string,
    private readonly hostEnv: Env,
    usesKeychain = false,
  ) {
    this.#keychain = new Keychain(hostEnv, usesKeychain);
    this.#saved = new SavedSecrets(path, this.#keychain, 'troupe auth login');
    const logins = join(dirname(path), 'mcp-logins.json');
    this.mcpLogins = new SavedSecrets(logins, this.#keychain, 'troupe mcp login');
  }

  /** The client's environment comes first, then a login, then the Host's environment. A cloud's own login has no `key`. */
  find(provider: Named, clientEnv: Env | undefined): FoundKey {
    const { name, apiKeyEnv } = provider;
    const fromClient = apiKeyEnv && clientEnv?.[apiKeyEnv]?.trim();
    if (fromClient) return { key: fromClient, source: 'client_env' };
    const saved = this.#saved.all().get(name);
    if (saved) return { key: saved.value, source: 'login', keptIn: saved.keptIn };
    if (!apiKeyEnv) return { source: 'not_needed' };
    const fromHost = this.hostEnv[apiKeyEnv]?.trim();
    if (fromHost) return { key: fromHost, source: 'host_env' };
    if (hasCloudLogin(provider, clientEnv ?? {})) return { source: 'client_env' };
    return { source: hasCloudLogin(provider, this.hostEnv) ? 'host_env' : 'missing' };
  }

  /** As `find`, for a key that is about to be used. Throws where the keychain has it and does not give it. */
  async fetch(provider: Named, clientEnv: Env | undefined): Promise<FoundKey> {
    const isUnread = ({ source, key }: FoundKey): boolean => source === 'login' && !key;
    const known = this.find(provider, clientEnv);
    if (!isUnread(known)) return this.readAll(clientEnv).then(() => known);
    await this.#saved.read(clientEnv);
    const found = this.find(provider, clientEnv);
    if (!isUnread(found)) return found;
    const { name } = provider;
    const fault = this.#saved.all().get(name)?.fault ?? '';
    throw new TroupeError(
      'credential_unavailable',
      `The key for "${name}" was saved in the keychain. ${fault} Unlock it and try again. Or run \`troupe auth login ${name}\`.`,
    );
  }

  /** Learns every saved secret, since only a known one can be struck out. It waits briefly, and tries again seldom. */
  async readAll(env: Env | undefined): Promise<void> {
    const at = performance.now();
    if (at - this.#lastRead.at > limits.keychainRetryMs) {
      // A damaged file is reported to whoever needs it.
      const reads = Promise.allSettled([this.#saved.read(env), this.readMcpLogins(env)]);
      this.#lastRead = { at, waited: within(limits.keychainWaitMs, reads) };
    }
    await this.#lastRead.waited;
  }

  async readMcpLogins(env: Env | undefined): Promise<void> {
    await this.mcpLogins.read(env);
    for (const { value } of this.mcpLogins.all().values()) if (value) this.hideTokens(value);
  }

  /** From now on, the tokens in this login are among the `stored`. */
  hideTokens(login: string): void {
    for (const [, token = ''] of login.matchAll(/_(?:token|secret)":"([^"]+)"/g)) this.#mcpTokens.add(token);
  }

  /** Every saved key and token, to be scrubbed from whatever leaves the Host. */
  stored(): string[] {
    return [...[...this.#saved.all().values()].flatMap(({ value }) => value ?? []), ...this.#mcpTokens];
  }

  async login(provider: string, key: string, clientEnv?: Env): Promise<Kept> {
    checkKey(key);
    return this.#saved.set(provider, key, clientEnv);
  }

  logout(provider: string, clientEnv?: Env): Promise<Forgotten> {
    return this.#saved.delete(provider, clientEnv);
  }

  close(): void {
    this.#keychain.close();
  }
}
