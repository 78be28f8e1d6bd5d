import { z } from 'zod';
import { count, id, jsonObject } from '../common.ts';
import { hookNames } from '../hooks.ts';
import { protocols, providerConfig } from '../provider.ts';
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

const modelList = z.object({
  provider: id,
  models: z.array(
    z.object({
      id,
      listed: z.boolean(),
      /** Absent where it is unknown, as `price` is. */
      contextWindow: count.optional(),
      /** Dollars for a million tokens. */
      price: z.object({ input: z.number(), output: z.number() }).optional(),
      /** It is paid by the month. */
      subscription: z.boolean().optional(),
    }),
  ),
  /** Why the provider's own list is missing. */
  error: z.string().optional(),
  errorKind: runError.shape.kind.optional(),
});
export type ModelList = z.infer<typeof modelList>;

const key = z.string().trim().min(1);
/** What is left out stays as it is. */
const setUp = {
  provider: id,
  ...providerConfig.pick({ protocol: true, baseUrl: true, region: true }).shape,
  key: key.optional(),
};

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
        /** The config or a Session names it, or it has a saved key. Only such a one is asked for its models. */
        inUse: z.boolean(),
        /** `own` is one that is not built in. */
        group: z.enum(['hosted', 'local', 'agent', 'own']),
      }),
    ),
  }),
  'catalog.models': read({
    doc: "A provider's models, by default the chosen one's: those that the config names, and those that it lists.",
    params: {
      provider: id.optional(),
      /** With `false`, only those that the config names. */
      ask: z.boolean().optional(),
    },
    result: modelList,
  }),
  'catalog.try': write({
    doc: 'Asks a provider for its models with this address and key, and saves nothing. A new address is sent no saved key.',
    params: setUp,
    result: modelList,
  }),
  'catalog.save': write({
    doc: "Saves a provider's address and key. A new address forgets the key that was saved for the old one.",
    ownLock: "The provider's name, so that a key is saved with the address that it came with.",
    params: setUp,
    result: kept.partial(),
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
    params: { provider: id, key },
    result: kept,
  }),
  'auth.logout': write({
    doc: "Forgets a provider's key.",
    args: ['provider'],
    params: { provider: id },
    result: forgotten,
  }),
};
