// The servers in OpenCode's config, and the keys of it that nothing reads.
import { dirname, resolve } from 'node:path';
import { isRecord } from '../../../../contract/json.ts';
import { limits } from '../../../../contract/limits.ts';
import { exists } from '../../../../system/stat.ts';
import type { ConfigFound, ConfigPlace } from '../../moving-in/opencode.ts';
import { openCodeServersIn } from '../../moving-in/opencode-rules.ts';
import { textOf } from '../../trust/parts.ts';
import { type Found, type FoundServer, joined, serversIn, unreadKeys } from './found.ts';

/** Other features report on these. */
const readElsewhere = ['$schema', 'mcp', 'permission', 'tools', 'agent', 'command', 'instructions'];
const ours = {
  model: 'Set "model" in Troupe\'s config.',
  provider: 'Set "providers" in Troupe\'s config.',
  permissions:
    'It does not hold here. Set "permissionMode", "execPolicy" and "denyRead" in Troupe\'s config.',
};

export function openCodeServers({ path: file, isUsers, value }: ConfigFound, place: ConfigPlace): Found {
  const others = Object.entries(value).filter(([key]) => !readElsewhere.includes(key));
  const where = { agent: 'OpenCode', file, level: isUsers ? 'user' : 'project' } as const;
  return joined([
    serversIn(openCodeServersIn(value), where, (given) => convert(given, file, place)),
    unreadKeys(file, Object.fromEntries(others), ours),
  ]);
}

function convert(
  { command: words, environment: env, timeout, ...others }: Record<string, unknown>,
  file: string,
  place: ConfigPlace,
): Pick<FoundServer, 'entry' | 'written'> {
  const [command, ...args] = [words].flat();
  // A bare number is also how long the start may take, and is often just a few seconds.
  const timeoutMs =
    typeof timeout === 'number' ? Math.max(timeout, limits.mcpCallMs) : Object(timeout).request;
  // OpenCode tries the older transport after the newer one, and such an address ends so.
  const isOlder = others.type === 'remote' && /\/sse\/?(\?|$)/.test(String(others.url));
  const written = {
    ...others,
    ...(isOlder && { type: 'sse' }),
    command,
    ...(command !== undefined && { args }),
    env,
    timeoutMs,
  };
  const fromFile = /\{file:([^}]+)\}/g;
  // A person agrees to what they are shown, and a file's content is not shown.
  if (JSON.stringify([words, others.url, others.cwd]).match(fromFile))
    throw new Error('{file:…} is read only in "environment", "headers" and "oauth".');
  const read = (_: string, given: string): string => {
    const path = resolve(
      dirname(file),
      given.replace(/^~(?=\/)/, () => place.hostEnv.HOME ?? '~'),
    );
    if (!exists(path)) throw new Error(`The file ${path} is not there.`);
    return textOf(path, place).trim();
  };
  const fill = (all: unknown): unknown =>
    isRecord(all)
      ? Object.fromEntries(
          Object.entries(all).map(([key, it]) => [
            key,
            typeof it === 'string' ? it.replace(fromFile, read) : it,
          ]),
        )
      : all;
  return {
    written,
    entry: { ...written, env: fill(env), headers: fill(others.headers), oauth: fill(others.oauth) },
  };
}
