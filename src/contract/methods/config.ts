import { z } from 'zod';
import { count, id, jsonObject } from '../common.ts';
import { hookNames } from '../hooks.ts';
import { protocols } from '../provider.ts';
import { runError } from '../run.ts';
import { usage } from '../statistics.ts';
import { read, write } from './declare.ts';

const configFile = z.object({ path: z.string(), value: jsonObject });
/** The keys whose new values wait for a restart of the Host. Only `listen` ever does. */
const restartNeeded = z.array(z.string());

const keptIn = z.enum(['keychain', 'file']);
/** `warning` says why a keychain that is there did not take it. */
export const kept = z.object({ keptIn, warning: z.string().optional() });
export type Kept = z.infer<typeof kept>;
/** `warning` says what is left in the keychain, or valid at a server. */
export const forgotten = z.object({ removed: z.boolean(), warning: z.string().optional() });
export type Forgotten = z.infer<typeof forgotten>;

export const configMethods = {
  'config.read': read({
    doc: 'What `config.json` says, with its secrets hidden.',
    params: {},
    result: configFile,
  }),
  'config.readEffective': read({
    doc: "The config in force, in a Project if one is named, with each value's source and its secrets hidden.",
    params: { projectId: id.optional() },
    result: z.object({
      value: jsonObject,
      entries: z.array(
        z.object({
          /** Such as `retry.maxAttempts`. */
          key: z.string(),
          value: z.unknown(),
          source: z.enum(['default', 'user', 'project', 'environment', 'embedder']),
          /** The file or the variable. */
          from: z.string().optional(),
        }),
      ),
      restartNeeded,
    }),
  }),
  'config.patch': write({
    doc: 'Merges a patch into `config.json`, keeping its comments. `null` removes a key.',
    args: ['patch'],
    params: { patch: jsonObject },
    result: configFile.extend({ restartNeeded }),
  }),
  'config.reload': write({
    doc: 'Checks `config.json`, and has Sessions, extension modules and MCP servers follow it now.',
    params: {},
    result: z.object({ restartNeeded, issues: z.array(z.string()) }),
  }),
  'hooks.list': read({
    doc: "The user's extension modules, and a Project's if one is named. Those that are trusted are loaded.",
    params: { projectId: id.optional() },
    result: z.array(
      z.object({
        path: z.string(),
        scope: z.enum(['user', 'project']),
        state: z.enum(['loaded', 'failed', 'untrusted']),
        hooks: z.array(z.enum(hookNames)),
        commands: z.array(z.string()),
        /** Why it is not loaded. */
        error: z.string().optional(),
        /** What last went wrong in one that is. */
        lastFault: z.string().optional(),
        /** The end of what it has printed. */
        output: z.string().optional(),
      }),
    ),
  }),
  'catalog.providers': read({
    doc: 'Every known provider, and where its key would come from for this client.',
    params: {},
    result: z.array(
      z.object({
        name: id,
        protocol: z.enum(protocols).optional(),
        baseUrl: z.string().optional(),
        model: z.string().optional(),
        contextWindow: count,
        apiKeyEnv: z.string().optional(),
        keySource: z.enum(['not_needed', 'client_env', 'login', 'host_env', 'missing']),
        /** Where a key from a login is. */
        keptIn: keptIn.optional(),
        /** The config chooses it. */
        chosen: z.boolean(),
      }),
    ),
  }),
  'catalog.models': read({
    doc: "A provider's models, by default the chosen one's: those that the config names, and those that it lists.",
    params: { provider: id.optional() },
    result: z.object({
      provider: id,
      models: z.array(z.object({ id, listed: z.boolean(), contextWindow: count.optional() })),
      /** Why the provider's own list is missing. */
      error: z.string().optional(),
    }),
  }),
  'catalog.probe': write({
    doc: 'Sends a model one small request, which may cost money. A repeated `requestId` gives the first result.',
    ownLock: 'Its `requestId`, so that a repeat finds the first result.',
    params: { requestId: id.optional(), provider: id.optional(), model: id.optional() },
    result: z.object({
      provider: id,
      model: id,
      ok: z.boolean(),
      durationMs: count.optional(),
      usage: usage.optional(),
      error: runError.optional(),
    }),
  }),
  'auth.login': write({
    doc: "Keeps a provider's key in the OS keychain, or else in a file that only its owner can read.",
    params: { provider: id, key: z.string().trim().min(1) },
    result: kept,
  }),
  'auth.logout': write({
    doc: "Forgets a provider's key.",
    args: ['provider'],
    params: { provider: id },
    result: forgotten,
  }),
};
