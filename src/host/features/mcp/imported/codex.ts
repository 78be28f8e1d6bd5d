// Codex's `config.toml`.

import { parse, TomlError } from 'smol-toml';
import { z } from 'zod';
import { messageOf } from '../../../../contract/errors.ts';
import { parsePlainly } from '../../../../contract/invalid.ts';
import { limits } from '../../../../contract/limits.ts';
import { textOf } from '../../trust/parts.ts';
import { type Found, type FoundServer, joined, onlyFindings, serversIn, unreadKeys } from './found.ts';

const ours = {
  approval_policy: 'It does not hold here. Set "permissionMode" in Troupe\'s config.',
  sandbox_mode:
    'It does not hold here. Set "sandbox" in Troupe\'s config, or "permissionMode" to "plan" for read-only work.',
  sandbox_workspace_write:
    'It does not hold here. Set "sandboxWritable" and "sandboxSites" in Troupe\'s config.',
  shell_environment_policy: 'It does not hold here. Set "sandboxEnv" in Troupe\'s config.',
  model: 'Set "model" in Troupe\'s config.',
  model_provider: 'Set "provider" in Troupe\'s config.',
  model_providers: 'Set "providers" in Troupe\'s config.',
  model_reasoning_effort: 'Set "effort" in Troupe\'s config.',
  projects: 'Run `troupe trust` in a Project.',
};

const variable = z.string().regex(/^\w+$/, "Give a variable's name");
const table = z.record(z.string(), z.unknown()).optional();
const server = z.looseObject({
  env: table,
  oauth: table,
  env_vars: z
    .array(z.union([variable, z.object({ name: variable }).transform(({ name }) => name)]))
    .default([]),
  http_headers: table,
  env_http_headers: z.record(z.string(), variable).default({}),
  bearer_token_env_var: variable.optional(),
  startup_timeout_sec: z.number().optional(),
  startup_timeout_ms: z.number().optional(),
  tool_timeout_sec: z.number().positive().optional(),
});

export function codexServers(file: string, level: FoundServer['level'], place: { homeDir: string }): Found {
  try {
    const { mcp_servers: servers, ...others } = parse(textOf(file, place));
    return joined([
      serversIn(servers, { agent: 'Codex', file, level }, convert),
      unreadKeys(file, others, ours),
    ]);
  } catch (error) {
    // The rest of the library's message quotes the file, which may hold a key.
    const [cause] = messageOf(error).split('\n');
    const where = error instanceof TomlError ? `Line ${error.line}, column ${error.column}: ` : '';
    return onlyFindings(file, [['the whole file', `${where}${cause}`.replace(/\.?$/, '.')]]);
  }
}

function convert(given: unknown): Pick<FoundServer, 'entry'> {
  const data = parsePlainly(server, given);
  const { env, env_vars, http_headers, env_http_headers, bearer_token_env_var: token, ...timed } = data;
  const { startup_timeout_sec, startup_timeout_ms, tool_timeout_sec, ...filtered } = timed;
  const { enabled_tools, disabled_tools, oauth, scopes, ...others } = filtered;
  const { client_id: clientId, callback_port: callbackPort, ...ofLogin } = oauth ?? {};
  const from = (names: [string, string][]): object =>
    Object.fromEntries(names.map(([key, name]) => [key, `{env:${name}}`]));
  const unlessEmpty = (all: object): object | undefined => (Object.keys(all).length > 0 ? all : undefined);
  const startMs = startup_timeout_ms ?? (startup_timeout_sec ?? 0) * 1000;
  const entry = {
    env: unlessEmpty({ ...from(env_vars.map((name) => [name, name])), ...env }),
    headers: unlessEmpty({
      ...http_headers,
      ...from(Object.entries(env_http_headers)),
      ...(token && { Authorization: `Bearer {env:${token}}` }),
    }),
    timeoutMs: tool_timeout_sec && Math.ceil(tool_timeout_sec * 1000),
    oauth: oauth || scopes ? { clientId, callbackPort, scopes, ...ofLogin } : undefined,
    includeTools: enabled_tools,
    excludeTools: disabled_tools,
    // Every server has that long to start. A longer time stays, to be reported as ignored.
    ...(startMs > limits.mcpStartMs && { startup_timeout_sec, startup_timeout_ms }),
    ...others,
  };
  return { entry };
}
