import { z } from 'zod';
import { count, id, jsonObject } from '../common.ts';
import { forgotten, kept } from './config.ts';
import { nothing, read, write } from './declare.ts';

/** Whose servers: a Session's, a Project's or, with neither, the user's and all that are in use. */
const scope = { projectId: id.optional(), sessionId: id.optional() };
const entry = jsonObject;

const origin = z.object({
  name: z.string(),
  /** `imported` is from another agent's file, and was agreed to. */
  source: z.enum(['user', 'project', 'session', 'imported']),
  /** The file that declares it. A Session's own server has none. */
  file: z.string().optional(),
});

const status = origin.extend({
  ...scope,
  state: z.enum(['disabled', 'invalid', 'idle', 'starting', 'ready', 'backingOff', 'failed', 'needsLogin']),
  /** Its state in `mcpServerMachine`, as a dotted path. */
  statePath: z.string(),
  error: z.string().optional(),
  /** Keys that are ignored, and tools that were adapted or left out. */
  warnings: z.array(z.string()),
  toolCount: count,
  /** Present where it could take a login. `keptIn` says where one is saved. */
  login: z.object({ keptIn: kept.shape.keptIn.optional() }).optional(),
});
export type McpStatus = z.infer<typeof status>;

/** Other arguments, paths of addresses and all values are left out, since any of them may be a secret. */
const server = origin.extend({
  enabled: z.boolean(),
  /** Absent where the entry is broken. */
  type: z.enum(['stdio', 'http', 'sse']).optional(),
  /** The program, or the address's origin. */
  target: z.string().optional(),
  /** The script, package or image among the program's arguments. */
  runs: z.string().optional(),
  envNames: z.array(z.string()),
  headerNames: z.array(z.string()),
});
export type McpServerInfo = z.infer<typeof server>;

/** A server in another agent's file. */
const offer = z.object({
  /** Of the entry as it is now. */
  id: z.string(),
  name: z.string(),
  agent: z.string(),
  file: z.string(),
  state: z.enum(['waiting', 'accepted', 'refused']),
  /** What would be started, without its secrets. */
  entry,
});
export type McpOffer = z.infer<typeof offer>;

const tool = z.object({
  /** What the model calls it. */
  name: z.string(),
  server: z.string(),
  /** What its server calls it. */
  toolName: z.string(),
  description: z.string(),
  inputSchema: entry,
  readOnly: z.boolean(),
});
export type McpTool = z.infer<typeof tool>;

export const mcpMethods = {
  'mcp.status': read({
    doc: "How each MCP server is doing. With no scope: every one in use, and the user's others. It starts none.",
    params: scope,
    result: z.array(status),
  }),
  'mcp.listServers': read({
    doc: "The MCP servers that are declared, without their secrets. With no scope: the user's.",
    params: scope,
    result: z.array(server),
  }),
  'mcp.listTools': read({
    doc: 'Their tools, or those of one. It waits for the servers to start.',
    params: { ...scope, name: id.optional() },
    result: z.array(tool),
  }),
  'mcp.listOffers': read({
    doc: "The servers in Claude Code's, Codex's and OpenCode's files. Only those that were accepted ever start.",
    params: scope,
    result: z.array(offer),
  }),
  'mcp.answerOffers': write({
    doc: 'Accepts or refuses some of those, until their entries change.',
    params: { ...scope, ids: z.array(z.string()), accept: z.boolean() },
    result: nothing,
  }),
  'mcp.upsertServer': write({
    doc: 'Writes a whole entry of `mcpServers` in `config.json`.',
    args: ['name', 'server'],
    params: { name: id, server: entry },
    result: nothing,
  }),
  'mcp.deleteServer': write({
    doc: 'Takes an entry out of `config.json`, and ends its server.',
    args: ['name'],
    params: { name: id },
    result: nothing,
  }),
  'mcp.reloadServers': write({
    doc: 'Reads the files again, starts the servers or one of them anew, and waits for how that went.',
    params: { ...scope, name: id.optional() },
    result: z.array(status),
  }),
  'mcp.login': write({
    doc: 'Starts an OAuth login to a remote server, and gives the address for a person to open. It opens nothing itself.',
    args: ['name'],
    params: { ...scope, name: id },
    result: z.object({ url: z.string() }),
  }),
  'mcp.finishLogin': write({
    doc: "Waits until that login is saved. A browser that can't reach the Host ends at an address that does not load: give it as `redirect`.",
    args: ['name'],
    params: { ...scope, name: id, redirect: z.string().optional() },
    result: kept.extend({ status }),
  }),
  'mcp.logout': write({
    doc: 'Forgets every login to a server of that name, and has its tokens revoked.',
    args: ['name'],
    params: { name: id },
    result: forgotten,
  }),
  'mcp.setSessionServers': write({
    doc: "Gives a Session servers of its own, in the `mcpServers` form. They are never stored, and end with this client's connection.",
    args: ['sessionId', 'servers'],
    params: { sessionId: id, servers: entry },
    result: nothing,
  }),
};
