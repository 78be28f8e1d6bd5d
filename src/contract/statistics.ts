import { z } from 'zod';
import { count, id, time } from './common.ts';
import { runError } from './run.ts';

/** Tokens, as the provider counted them. `input` includes the cached ones, and `output` the thought. */
export const usage = z.object({
  input: count,
  output: count,
  cacheRead: count,
  cacheWrite: count,
  thought: count,
  total: count,
});
export type Usage = z.infer<typeof usage>;

/** An estimate from list prices. `usd` leaves out the requests whose price is unknown. */
export const cost = z.object({ usd: z.number(), unpricedRequests: count });
export type Cost = z.infer<typeof cost>;

const requestPurpose = z.enum(['primary', 'fallback', 'compaction', 'classifier', 'search', 'side_question']);
export type RequestPurpose = z.infer<typeof requestPurpose>;

const requestTarget = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('run'), runId: id }),
  z.object({ kind: z.literal('agent_turn'), runId: id, turnId: id, actorPath: z.string() }),
  /** `runId` is the Run that was active and paid for it, or else an id that no Run has. */
  z.object({ kind: z.literal('side_question'), runId: id }),
  /** A turn of an outside agent, which may hold any number of requests. */
  z.object({ kind: z.literal('operation'), operationId: id, runId: id, actorPath: z.string().optional() }),
]);
export type RequestTarget = z.infer<typeof requestTarget>;

/** One attempt on the wire. */
export const requestRecord = z.object({
  requestId: id,
  /** Shared by the retries and fallbacks of one request. */
  logicalRequestId: id,
  /** From 1. */
  attempt: count,
  previousRequestId: id.optional(),
  provider: z.string(),
  model: z.string(),
  purpose: requestPurpose,
  target: requestTarget,
  /** On a fallback: its place in `fallbackProviders`, from 1, and the provider that it stands in for. */
  route: z
    .object({
      index: count,
      from: z.string(),
      /** Shared by a Run's requests for as long as it stays on fallbacks. It is the first one's `requestId`. */
      chainId: id.optional(),
      /** Its place in that chain, from 1. */
      attempt: count.optional(),
    })
    .optional(),
  state: z.enum(['sent', 'completed', 'failed', 'interrupted', 'unknown']),
  usage: usage.optional(),
  /** An estimate. It is missing where the usage or the price is unknown. */
  costUsd: z.number().optional(),
  error: runError.optional(),
  startedAt: time,
  endedAt: time.optional(),
  /** Grows whenever the record changes. */
  revision: count,
});
export type RequestRecord = z.infer<typeof requestRecord>;

const sandboxObservation = z.discriminatedUnion('state', [
  z.object({ state: z.literal('applied'), backend: z.enum(['bubblewrap', 'seatbelt']) }),
  z.object({ state: z.literal('fallback'), reason: z.string() }),
  z.object({ state: z.literal('not_selected') }),
]);
export type SandboxObservation = z.infer<typeof sandboxObservation>;

export const toolState = z.enum(['prepared', 'executing', 'completed', 'not_executed', 'unknown']);
export type ToolState = z.infer<typeof toolState>;

export const toolRecord = z.object({
  /** The Host's own, which is also the item's. */
  id,
  /** The provider's. It may repeat, or be missing. */
  toolId: z.string().optional(),
  runId: id,
  requestId: id.optional(),
  name: z.string(),
  state: toolState,
  /** `text` is only the start: `sessions.readItem` pages the whole. */
  result: z.object({ text: z.string(), totalLength: count, isError: z.boolean() }).optional(),
  sandbox: z.array(sandboxObservation),
  createdAt: time,
  startedAt: time.optional(),
  endedAt: time.optional(),
  revision: count,
});
export type ToolRecord = z.infer<typeof toolRecord>;

/** How full a model's window is. */
const contextPressure = z.object({
  /** `root` for the Session's own context, or an agent's path. */
  contextId: z.string(),
  tokens: count,
  /** Whether `tokens` is an estimate, for want of the provider's count. */
  estimated: z.boolean(),
  window: count,
  /** The tokens of the window that are kept free: a context that grows into them is compacted. */
  reserve: count.optional(),
  pressure: z.number(),
  /** Always estimates. */
  breakdown: z.object({ system: count, tools: count, messages: count }),
  at: time,
  /** Grows with each measure. Like `reserve`, it is missing from a measure that an earlier release stored. */
  revision: count.optional(),
});
export type ContextPressure = z.infer<typeof contextPressure>;

export const statistics = z.object({
  usage,
  cost,
  /** Logical requests: retries and fallbacks count once. */
  requestCount: count,
  physicalRequestCount: count,
  /** Turns of outside agents, whose requests and usage the Host can't see. */
  operationCount: count,
  requestsWithoutUsage: count,
  contexts: z.array(contextPressure),
  coverage: z.enum(['complete', 'partial']),
  issues: z.array(z.string()),
});
export type Statistics = z.infer<typeof statistics>;

/** A request that paid anew for tokens that the provider's cache could have served. */
const cacheMiss = z.object({
  requestId: id,
  at: time,
  /** The `first` of its context; what had changed since the one before; an `idle` time; or else the `provider`. */
  cause: z.enum(['first', 'model', 'system', 'tools', 'masking', 'compaction', 'rewind', 'idle', 'provider']),
  tokens: count,
  /** Set where it was an agent's. */
  actorPath: z.string().optional(),
});
export type CacheMiss = z.infer<typeof cacheMiss>;

const share = z.object({ name: z.string(), tokens: count });

/** Each list has the largest few. All but `agents` and `cache` are estimates of what the context holds now. */
export const tokenUse = z.object({
  /** Calls and their results, by the tool's name. */
  tools: z.array(share),
  results: z.array(share.extend({ itemId: id })),
  /** Calls that read, wrote or edited a file, by its path. */
  files: z.array(share),
  /** An MCP server's schemas, calls and results. */
  servers: z.array(share),
  /** Old results of which the model gets only a stub. */
  maskedResults: count,
  /** All that each has used, as its provider counted. `name` is its path. */
  agents: z.array(share),
  /** Missing where no provider has reported on its cache. `latest` has the oldest first. */
  cache: z
    .object({
      causes: z.array(cacheMiss.pick({ cause: true, tokens: true }).extend({ count })),
      latest: z.array(cacheMiss),
    })
    .optional(),
});
export type TokenUse = z.infer<typeof tokenUse>;
