import { z } from 'zod';
import type { Env } from '../../../contract/common.ts';
import { parsePlainly } from '../../../contract/invalid.ts';
import { limits, longestTimerMs } from '../../../contract/limits.ts';
import { secretsIn } from '../../../tools/secrets/launch-secrets.ts';

const text = z.string().refine((it) => !it.includes('\0'), 'It cannot hold a NUL character');
/** People write a port, or a switch, without quotes. */
const word = z.preprocess(
  (it) => (typeof it === 'number' || typeof it === 'boolean' ? String(it) : it),
  text,
);
const words = z.record(text, word).default({});
const names = z.array(z.string()).optional();

/** Other agents' names for the transports, in their letters alone. */
const types = {
  stdio: 'stdio',
  local: 'stdio',
  http: 'http',
  streamablehttp: 'http',
  remote: 'http',
  sse: 'sse',
} as const;
const typeName = z
  .string()
  .transform((it) => it.toLowerCase().replace(/[-_ ]/g, ''))
  .pipe(z.enum(Object.keys(types) as (keyof typeof types)[], 'Give "stdio", "http" or "sse"'));

/** As Claude Code and OpenCode write it. */
const oauthShape = z.object({
  clientId: word.optional(),
  clientSecret: text.optional(),
  callbackPort: z.int().min(1).max(65_535).optional(),
  scopes: z.preprocess((it) => (Array.isArray(it) ? it.join(' ') : it), text).optional(),
  scope: text.optional(),
  authServerMetadataUrl: z.url({ protocol: /^https?$/ }).optional(),
});

const shape = z.object({
  type: typeName.optional(),
  command: text.optional(),
  args: z.array(word).default([]),
  env: words,
  cwd: text.optional(),
  url: text.optional(),
  httpUrl: text.optional(),
  serverUrl: text.optional(),
  headers: words,
  oauth: z.preprocess((it) => (typeof it === 'boolean' ? {} : it), oauthShape).optional(),
  disabled: z.boolean().optional(),
  enabled: z.boolean().optional(),
  timeoutMs: z.int().min(1).max(longestTimerMs).default(limits.mcpCallMs),
  includeTools: names,
  excludeTools: names,
  disabledTools: names,
  description: z.unknown().optional(),
});

/** One entry of `mcpServers`, in one spelling. */
export interface Entry {
  type: 'stdio' | 'http' | 'sse';
  /** The program, or the address. */
  target: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
  headers: Record<string, string>;
  oauth?: false | Omit<z.infer<typeof oauthShape>, 'scope'>;
  timeoutMs: number;
  includeTools?: string[];
  excludeTools: string[];
  ignoredKeys: string[];
}

export function isEnabled(given: unknown): boolean {
  const { disabled, enabled } = Object(given);
  return disabled !== true && enabled !== false;
}

/** Throws the cause, which names keys and never a value. */
export function readEntry(given: unknown): Entry {
  const data = parsePlainly(shape, given);
  const { command, args, env, cwd, headers, timeoutMs, includeTools } = data;
  const url = data.url ?? data.httpUrl ?? data.serverUrl;
  if (!data.type && !command === !url) throw new Error('Give it either a "command" or a "url".');
  const type = types[data.type ?? (command ? 'stdio' : 'http')];
  const target = (type === 'stdio' ? command : url)?.trim();
  if (!target) throw new Error(`A server of type ${type} needs a "${type === 'stdio' ? 'command' : 'url'}".`);
  const excludeTools = [...(data.excludeTools ?? []), ...(data.disabledTools ?? [])];
  const ignoredKeys = Object.keys(given as object).filter((key) => !Object.hasOwn(shape.shape, key));
  const written = Object(given).oauth;
  for (const key of data.oauth ? Object.keys(written) : [])
    if (!Object.hasOwn(oauthShape.shape, key)) ignoredKeys.push(`oauth.${key}`);
  const { scope, ...rest } = data.oauth ?? {};
  const oauth = written === false ? false : data.oauth && { scopes: scope, ...rest };
  return { type, target, args, env, cwd, headers, oauth, timeoutMs, includeTools, excludeTools, ignoredKeys };
}

/** `${VAR}`, `${VAR:-default}`, and the `${env:VAR}` of some editors. */
const variable = /\$\{(?:env:)?([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** OpenCode's, in which Codex's named variables are written too. It has no defaults. */
const inBraces = /\{env:(\w+)\}/g;

/** An entry that can be started, and the values in it that nothing may show. */
export interface Spec extends Entry {
  secrets: string[];
}

/** Fills in the variables, if there are any to read, and checks what only then can be. */
export function resolveEntry(entry: Entry, variables: Env | undefined, syntax?: 'braces'): Spec {
  const used: [string, string][] = [];
  const fill = (whole: string): string =>
    whole.replace(syntax ? inBraces : variable, (written, name: string, given: unknown) => {
      const fallback = typeof given === 'string' ? given : undefined;
      if (!variables) return written;
      const set = Object.hasOwn(variables, name) ? variables[name] : undefined;
      const value = fallback === undefined ? set : set || fallback;
      if (value === undefined) {
        const advice = syntax ? '' : ` Set it, or give a default as in \${${name}:-value}.`;
        throw new Error(`The variable ${name} is not set.${advice}`);
      }
      used.push([name, value]);
      return value;
    });
  // Those agents pass a variable on only if it is set.
  const isUnset = (value: string): boolean =>
    !!syntax && /^\{env:\w+\}$/.test(value) && !variables?.[value.slice(5, -1)];
  const fillAll = (all: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(all).flatMap(([name, value]) => (isUnset(value) ? [] : [[name, fill(value)]])),
    );
  const [target, args, cwd] = [fill(entry.target), entry.args.map(fill), entry.cwd && fill(entry.cwd)];
  const filled = { ...entry, target, args, cwd, env: fillAll(entry.env), headers: fillAll(entry.headers) };
  if (entry.type !== 'stdio') checkAddress(filled);
  const secrets = secretsIn(filled, used);
  if (!entry.oauth) return { ...filled, secrets };
  const [clientId, clientSecret] = [entry.oauth.clientId, entry.oauth.clientSecret].map(
    (it) => it && fill(it),
  );
  const oauth = { ...entry.oauth, clientId, clientSecret };
  return { ...filled, oauth, secrets: clientSecret ? [clientSecret, ...secrets] : secrets };
}

function checkAddress({ target, headers }: Entry): void {
  const url = URL.parse(target);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error('Give a whole address, starting with http:// or https://.');
  }
  if (url.username || url.password) throw new Error('Put credentials in the headers, not in the address.');
  for (const [name, value] of Object.entries(headers)) {
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~]/.test(value.trim())) {
      throw new Error(
        `The header ${JSON.stringify(name)} has a line break, or a character that no header can carry.`,
      );
    }
  }
}
