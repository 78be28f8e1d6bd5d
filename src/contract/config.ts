import { z } from 'zod';
import { id, jsonObject } from './common.ts';
import { isRecord } from './json.ts';
import { keymapOf } from './keybindings.ts';
import { limits, longestTimerMs } from './limits.ts';
import { providerConfig } from './provider.ts';
import { checkCommand, settingsOverrides } from './settings.ts';

const durationMs = z.number().int().min(0).max(longestTimerMs);
const strings = z.array(z.string().min(1)).default([]);

export const execRules = z.strictObject({
  allow: strings,
  prompt: strings,
  forbid: strings,
  unsandboxed: strings,
});
export type ExecRules = z.infer<typeof execRules>;

const site = z
  .string()
  .regex(
    /^(\*|(https?:\/\/)?((\*\.)?[^\s/:*@?#[\]]+|\[[\da-f:.]+\])(:\d+)?\/?)$/i,
    'Write a host with no path, such as "registry.npmjs.org", "*.example.com" or "https://example.com:8443"',
  );

const keybindings = z
  .record(
    z.string(),
    z.union([z.string(), z.array(z.string())], 'Give a key such as "ctrl+g", or a list of keys'),
  )
  .superRefine((given, context) => {
    keymapOf(given, (action, message) => context.addIssue({ code: 'custom', path: [action], message }));
  });

/** It becomes part of the page's content policy. */
const origin = z
  .string()
  .regex(/^https?:\/\/[a-z\d.-]+(:\d+)?$/, 'Write an address with no path, such as "http://127.0.0.1:4100"');

const shared = settingsOverrides.omit({ until: true }).shape;

/** `config.json`. Parsing fills in the defaults. */
export const config = z.strictObject({
  $schema: z.string().optional(),
  ...shared,
  effort: shared.effort.unwrap().default('auto'),
  permissionMode: shared.permissionMode.unwrap().default('accept-edits'),
  maxIterations: shared.maxIterations.unwrap().default(limits.requestsPerRun),
  compactionThreshold: shared.compactionThreshold.unwrap().default(0.8),
  /** Run when the model stops, if its Run has changed files. */
  check: checkCommand.optional(),
  providers: z.record(id, providerConfig).default({}),
  fallbackProviders: z
    .array(z.union([id, z.strictObject({ provider: id, model: id.optional() })]))
    .default([]),
  /** Left out, the Run goes by time: see `outageMs` and `resetWaitMs` in the limits. */
  retry: z
    .strictObject({ maxAttempts: z.number().int().min(1).optional(), maxWaitMs: durationMs.optional() })
    .prefault({}),
  /** 0 means never. */
  timeouts: z
    .strictObject({
      firstByteMs: durationMs.default(600_000),
      idleMs: durationMs.default(120_000),
      interactionMs: durationMs.default(1_800_000),
      hookMs: durationMs.default(10_000),
    })
    .prefault({}),
  agents: z
    .strictObject({
      maxDepth: z.number().int().min(0).max(8).default(limits.agentDepth),
      maxConcurrent: z.number().int().min(1).max(64).default(limits.concurrentAgents),
    })
    .prefault({}),
  shell: z.string().min(1).default('bash'),
  sandbox: z.enum(['auto', 'required', 'off']).default('auto'),
  sandboxWritable: strings,
  sandboxNetwork: z.boolean().default(false),
  sandboxSites: z.array(site).default([]),
  sandboxPorts: z.array(z.number().int().min(1).max(65_535)).default([]),
  sandboxEnv: strings,
  denyRead: strings,
  webSearch: z
    .strictObject({
      provider: z.boolean().default(true),
      service: z.enum(['exa', 'searxng', 'brave', 'none']).default('exa'),
      url: z
        .url({ protocol: /^https?$/, error: 'Write a whole http:// or https:// address' })
        .refine((url) => !/^\w+:\/\/[^/?#]*@/.test(url), 'It cannot hold a user name or password')
        .optional(),
      apiKeyEnv: z.string().min(1).default('BRAVE_API_KEY'),
    })
    .prefault({}),
  listen: z.string().min(1).default('127.0.0.1:0'),
  allowedOrigins: strings,
  /** Other Hosts that this Host's page may connect to. */
  directDevices: z.array(origin).default([]),
  execPolicy: execRules.prefault({}),
  trustedProjectRoots: strings,
  mcpServers: jsonObject.default({}),
  /** Shell hooks, in Claude Code's form. */
  hooks: jsonObject.optional(),
  /** The terminal UI's keys, by action. */
  keybindings: keybindings.optional(),
});
export type Config = z.infer<typeof config>;
export type ConfigInput = z.input<typeof config>;

/** What a config has under a path of keys. */
export function valueAt(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return value;
  return isRecord(value) && Object.hasOwn(value, key) ? valueAt(value[key], rest) : undefined;
}
