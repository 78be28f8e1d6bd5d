import { MiB } from './units.ts';

export const mcpLimits = {
  /** No MCP server may hold up a reply. Past this from its first start, Runs go on, and its tools join later. */
  mcpWaitMs: 3000,
  /** A first `npx` has to download. Past it the start has failed. */
  mcpStartMs: 60_000,
  /** A person waits for `troupe mcp list`. Past it a server is shown as `starting`. */
  mcpListMs: 10_000,
  /** A call with no answer and no progress, unless its server has a `timeoutMs`. Past it the call is `unknown`. */
  mcpCallMs: 120_000,
  /** Progress can go on for ever. Past this or the server's `timeoutMs`, whichever is longer, the same. */
  mcpCallMaxMs: 1_800_000,
  /** A server may die at every start. The wait doubles from the first; after the restarts it has `failed`. */
  mcpBackoffMs: 500,
  mcpRestarts: 4,
  /** A server that has lasted this long gets its restarts anew, and one that failed this long ago another try. */
  mcpForgiveMs: 120_000,
  /** A server that nobody uses gives back its memory after this. Its tools stay on offer. */
  mcpIdleMs: 1_800_000,
  /** Each may be a process. Past it, in one Project or Session, the others are `invalid`. */
  mcpServers: 64,
  /** A message, or a `.mcp.json`, is parsed whole. Past the first the connection ends; past the second it is `invalid`. */
  mcpMessageBytes: 32 * MiB,
  mcpFileBytes: 1 * MiB,
  /** Every tool is in every request. Past these, tools are left out with a warning, and a description is cut. */
  mcpToolsPerServer: 500,
  mcpSchemaLength: 65_536,
  mcpDescriptionLength: 4096,
  /** Providers take only so many images. Past it, in one result, the rest are named and not shown. */
  mcpImages: 16,
  /** A server may announce changes without end. Its tools are listed at most this often. */
  mcpRelistMs: 100,
  /** A list's pages can loop. Past it the listing has failed. */
  mcpToolPages: 500,
} as const;
