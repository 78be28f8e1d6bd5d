import type { Env } from '../../../contract/common.ts';
import { messageOf } from '../../../contract/errors.ts';
import type { HostCore } from '../../core.ts';
import type { Declared } from './declared.ts';
import { readEntry, resolveEntry, type Spec } from './entry.ts';
import type { Scope } from './launch.ts';
import { Server } from './server.ts';

/** A Host's servers: one for each Project or worktree, entry, and set of values that the entry's variables have. */
export class Pool {
  readonly #servers = new Map<string, Server>();
  readonly #closing = new Set<Promise<void>>();

  constructor(private readonly host: HostCore) {}

  /** The server of an entry, as a client with that `env` would start it. It starts nothing. */
  get(declared: Declared, { project, sessionId }: Scope, env: Env | undefined, owner?: string): Server {
    const isOwn = declared.source === 'session';
    const placement = { project, env, ...(isOwn && { sessionId, owner }) };
    // An editor has filled in its own variables.
    const spec = specOf(declared, isOwn ? undefined : { ...this.host.environment.hostEnv, ...env });
    const key = JSON.stringify([project?.projectId, project?.workDir, placement.sessionId, declared, spec]);
    const server = this.#servers.get(key) ?? new Server(this.host, declared, spec, placement);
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
}

function specOf(
  { name, source, file, entry, fault, variables: syntax }: Declared,
  variables: Env | undefined,
): Spec | string {
  try {
    return fault ?? resolveEntry(readEntry(entry), variables, syntax);
  } catch (error) {
    return `${file ? `${file}: ` : ''}${source === 'imported' ? '' : 'mcpServers.'}${name}: ${messageOf(error)}`;
  }
}
