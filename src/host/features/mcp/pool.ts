import type { Env } from '../../../contract/common.ts';
import type { Forgotten } from '../../../contract/methods/config.ts';
import { explained } from '../../../system/own-fault.ts';
import type { HostCore } from '../../core.ts';
import type { Declared } from './declared.ts';
import { readEntry, resolveEntry, type Spec } from './entry.ts';
import type { Scope } from './launch.ts';
import { Login, loginId, nameIn } from './login.ts';
import { Server } from './server.ts';

/** A Host's servers: one for each Project or worktree, entry, and set of values that the entry's variables have. */
export class Pool {
  readonly #servers = new Map<string, Server>();
  readonly #logins = new Map<string, Login>();
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly host: HostCore) {}

  /** The server of an entry, as a client with that `env` would start it. It starts nothing. */
  get(declared: Declared, { project, sessionId }: Scope, env: Env | undefined, owner?: string): Server {
    const isOwn = declared.source === 'session';
    const placement = { project, env, ...(isOwn && { sessionId, owner }) };
    // An editor has filled in its own variables.
    const spec = specOf(declared, isOwn ? undefined : { ...this.host.environment.hostEnv, ...env });
    const key = JSON.stringify([project?.projectId, project?.workDir, placement.sessionId, declared, spec]);
    const server =
      this.#servers.get(key) ??
      new Server(this.host, declared, spec, placement, this.#loginFor(declared, spec));
    if (env) server.placement.env = env;
    this.#servers.set(key, server);
    return server;
  }

  get all(): Server[] {
    return [...this.#servers.values()];
  }

  /** Ends each server that `isOver`. */
  drop(isOver: (server: Server) => boolean, isCrash = false): Promise<unknown> {
    for (const [key, server] of this.#servers) {
      if (!isOver(server)) continue;
      this.#servers.delete(key);
      const closing = server.close(isCrash).then(() => void this.#closing.delete(closing));
      this.#closing.add(closing);
    }
    return Promise.all(this.#closing);
  }

  /** Forgets each login under that name, those for an earlier address too. */
  async logout(name: string, env: Env | undefined): Promise<Forgotten> {
    const known = new Set([...this.host.environment.keys.mcpLogins.all().keys(), ...this.#logins.keys()]);
    const logins = [...known].filter((id) => nameIn(id) === name).map((id) => this.#login(id));
    const all = await Promise.all(logins.map((it) => it.logout(env)));
    for (const [at, login] of logins.entries()) if (all[at]?.removed) this.#tellUsersOf(login);
    return { removed: all.some((it) => it.removed), warning: all.find((it) => it.warning)?.warning };
  }

  closeLogins(): Promise<unknown> {
    return Promise.all([...this.#logins.values()].map((it) => it.close()));
  }

  #loginFor({ name }: Declared, spec: Spec | string): Login | undefined {
    const id = typeof spec === 'string' ? undefined : loginId(name, spec);
    return id ? this.#login(id) : undefined;
  }

  #login(id: string): Login {
    const login: Login =
      this.#logins.get(id) ?? new Login(this.host.environment.keys, id, () => this.#tellUsersOf(login));
    this.#logins.set(id, login);
    return login;
  }

  #tellUsersOf(login: Login): void {
    for (const server of this.all) if (server.login === login) server.noteLoginChanged();
  }
}

function specOf(
  { name, source, file, entry, fault, variables: syntax }: Declared,
  variables: Env | undefined,
): Spec | string {
  try {
    return fault ?? resolveEntry(readEntry(entry), variables, syntax);
  } catch (error) {
    return `${file ? `${file}: ` : ''}${source === 'imported' ? '' : 'mcpServers.'}${name}: ${explained(error)}`;
  }
}
