import { messageOf, TroupeError } from '../../../contract/errors.ts';
import { isRecord } from '../../../contract/json.ts';
import type { McpStatus } from '../../../contract/methods/mcp.ts';
import { unlessAborted } from '../../../contract/waits.ts';
import { TaskQueue } from '../../../system/task-queue.ts';
import { reload } from '../../config/reload.ts';
import type { Json } from '../../config/validate.ts';
import type { HostCore } from '../../core.ts';
import { type HandlerContext, handle, projectFor, storedSession } from '../../handlers/handler.ts';
import type { HostParts } from '../../host-parts.ts';
import type { Spec } from './entry.ts';
import type { Scope } from './launch.ts';
import type { Login } from './login.ts';
import type { Server } from './server.ts';

interface Which {
  projectId?: string;
  sessionId?: string;
  name?: string;
}

/** A write depends on the entry that it replaces. */
const writes = new TaskQueue();

export const mcpHandlers = handle({
  'mcp.status': async (which, call) => (await serversOf(which, call)).map((it) => statusOf(it, call.host)),

  async 'mcp.listServers'(which, { host }) {
    const { describe } = await import('./describe.ts');
    return (await host.features.mcp.declaredNow(await scopeOf(which, host))).map(describe);
  },

  'mcp.listOffers': async (which, { host }) =>
    host.features.mcp.imported.offers((await scopeOf(which, host)).project),

  async 'mcp.answerOffers'({ ids, accept, ...which }, { host }) {
    const { mcp } = host.features;
    const offers = await mcp.imported.offers((await scopeOf(which, host)).project);
    if (!ids.every((id) => offers.some((it) => it.id === id)))
      throw new TroupeError('conflict', 'An entry has changed since it was shown. Look at it again.');
    mcp.imported.answer(ids, accept);
    await reload(host);
    return {};
  },

  async 'mcp.listTools'(which, call) {
    const servers = await serversOf(which, call);
    for (const server of servers) void server.need();
    await Promise.all(servers.map((it) => it.settled(call.signal)));
    const tools = servers.flatMap((it) => (it.tools.length > 0 ? it.listed : []));
    // With no scope, one of the user's servers may run in several Projects.
    return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  },

  async 'mcp.reloadServers'(which, call) {
    const servers = await serversOf(which, call);
    for (const server of servers) server.restart();
    await Promise.all(servers.map((it) => it.settled(call.signal)));
    return servers.map((it) => statusOf(it, call.host));
  },

  async 'mcp.login'(which, call) {
    const { login, spec } = await withLogin(which, call);
    return { url: await login.start(spec, call.client.greeting?.env) };
  },

  async 'mcp.finishLogin'({ redirect, ...which }, call) {
    const { login, server } = await withLogin(which, call);
    const kept = await unlessAborted(login.finish(redirect), call.signal);
    void server.need();
    await server.settled(call.signal);
    return { ...kept, status: server.status };
  },

  'mcp.logout': ({ name }, { host, client }) => host.features.mcp.logout(name, client.greeting?.env),

  async 'mcp.upsertServer'({ name, server }, { host }) {
    const { readEntry, resolveEntry } = await import('./entry.ts');
    try {
      const entry = readEntry(server);
      // With a variable in it, an address can be judged only as the server starts.
      if (!entry.target.includes('${')) resolveEntry(entry, undefined);
    } catch (error) {
      throw new TroupeError('invalid_params', `The server "${name}" was not written. ${messageOf(error)}`);
    }
    return write(host, name, (old) => replacing(old, server));
  },

  'mcp.deleteServer': ({ name }, { host }) =>
    write(host, name, (old) => {
      if (old !== undefined) return null;
      const message = `${host.paths.configFile} has no MCP server "${name}". A Project's own is removed in its file.`;
      throw new TroupeError('not_found', message);
    }),

  async 'mcp.setSessionServers'({ sessionId, servers }, { host, client }) {
    await storedSession(host, sessionId);
    client.authorize(undefined, 'tool');
    await host.features.mcp.setOwn(sessionId, servers, client);
    return {};
  },
});

async function scopeOf({ projectId, sessionId }: Which, host: HostCore): Promise<Scope> {
  const id = sessionId ? (await storedSession(host, sessionId)).session.projectId : projectId;
  return id ? { project: await projectFor(host, id, sessionId), sessionId } : {};
}

async function serversOf(which: Which, { host, client }: HandlerContext): Promise<Server[]> {
  const [{ mcp }, scope, env] = [host.features, await scopeOf(which, host), client.greeting?.env];
  const all = await (scope.project ? mcp.servers(scope, env) : mcp.everywhere(env));
  if (!which.name) return all;
  const named = all.filter(({ declared }) => declared.name === which.name);
  if (named.length > 0) return named;
  throw noServer(which);
}

async function withLogin(
  which: Which,
  call: HandlerContext,
): Promise<{ server: Server; login: Login; spec: Spec }> {
  const { host, client } = call;
  // With no scope, only the user's own entry is meant: a Project's of that name may have another address.
  const all = await host.features.mcp.servers(await scopeOf(which, host), client.greeting?.env);
  const server = all.find(({ declared }) => declared.name === which.name);
  if (!server) throw noServer(which);
  const { login, spec } = server;
  if (typeof spec === 'string') throw new TroupeError('invalid_params', spec);
  if (login) return { server, login, spec };
  const why = spec.type === 'stdio' ? 'is a program' : 'has an Authorization header, or "oauth": false';
  throw new TroupeError('invalid_params', `The MCP server "${which.name}" takes no login: it ${why}.`);
}

function noServer({ name }: Which): TroupeError {
  return new TroupeError('not_found', `There is no MCP server "${name}". See \`troupe mcp list\`.`);
}

/** Says so where a Project's entry hides the user's own, which would else be nowhere to be seen. */
function statusOf({ status }: Server, { environment, paths }: HostCore): McpStatus {
  const own = environment.file.lastGood().mcpServers;
  if (status.source !== 'project' || !Object.hasOwn(own, status.name)) return status;
  const warning = `In this Project it replaces your own server of this name, in ${paths.configFile}.`;
  return { ...status, warnings: [...status.warnings, warning] };
}

async function write(
  host: HostParts,
  name: string,
  patchOf: (old: unknown) => unknown,
): Promise<Record<string, never>> {
  const { file } = host.environment;
  await writes.add(() => {
    const old = new Map(Object.entries(file.read().value.mcpServers ?? {})).get(name);
    return file.patch({ mcpServers: { [name]: patchOf(old) } });
  });
  await host.features.mcp.reload();
  return {};
}

/** A merge patch that leaves nothing of `old`. */
function replacing(old: unknown, next: unknown): unknown {
  if (!isRecord(old) || !isRecord(next)) return next;
  const keys = Object.keys({ ...old, ...next });
  return Object.fromEntries(keys.map((key) => [key, replacing(old[key], next[key] ?? null)])) satisfies Json;
}
