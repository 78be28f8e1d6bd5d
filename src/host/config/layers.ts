import type { Env } from '../../contract/common.ts';
import { type Config, type ConfigInput, type ExecRules, execRules } from '../../contract/config.ts';
import { configError } from '../../contract/errors.ts';
import { isRecord } from '../../contract/json.ts';
import { readVariable, variableKeys, variableOf } from '../../contract/variables.ts';
import { type Json, validate } from './validate.ts';

/** They decide where requests go, who may connect and what a key does, so no repository sets them. */
const hostOnly = [
  'providers',
  'listen',
  'allowedOrigins',
  'directDevices',
  'trustedProjectRoots',
  'keybindings',
] satisfies (keyof Config)[];

/** A Project's entries join the user's. */
const addedTo = ['denyRead', 'sandboxSites', 'sandboxPorts', 'sandboxEnv'] satisfies (keyof Config)[];

/** The config in force: an embedder's overrides, over the environment, over the file. */
export function resolveLayers(file: Json, env: Env, overrides: ConfigInput): Config {
  return validate([file, fromEnvironment(env), overrides].reduce(cover), ({ cause }) =>
    configError(`The config given to the Host is wrong. ${cause}`),
  );
}

/** A trusted Project's file over the user's. It adds to the user's rules, and takes none away. */
export function withProject(user: Json, project: Json, file: string): Json {
  const misplaced = hostOnly.find((key) => key in project);
  if (misplaced) {
    throw configError(`${file}: "${misplaced}" can only be set in your own config.json. Move it there.`, {
      file,
    });
  }
  const [{ allow, prompt, forbid, unsandboxed }, more] = [user, project].map((it) =>
    execRules.parse(it.execPolicy ?? {}),
  ) as [ExecRules, ExecRules];
  const execPolicy = {
    allow: [...allow, ...more.allow],
    prompt: [...prompt, ...more.prompt],
    forbid: [...forbid, ...more.forbid],
    unsandboxed: [...unsandboxed, ...more.unsandboxed],
  };
  const lists = addedTo.map((key) => [key, [user[key] ?? [], project[key] ?? []].flat()]);
  const covered = cover(user, project);
  const joined = Object.keys(Object(covered.hooks)).map((event) => [
    event,
    [user, project].flatMap(({ hooks }) => Object(hooks)[event] ?? []),
  ]);
  const hooks = joined.length > 0 && { hooks: Object.fromEntries(joined) };
  return { ...covered, ...Object.fromEntries(lists), ...hooks, execPolicy };
}

export function fromEnvironment(env: Env): Json {
  const layer: Json = {};
  for (const key of variableKeys) {
    const given = readVariable(key, env);
    if (given === undefined) continue;
    layer[key] = given;
    validate(layer, ({ cause }) =>
      configError(`${variableOf(key)}, in the environment that the Host started with, is wrong. ${cause}`),
    );
  }
  return layer;
}

/** A model belongs to the provider it was named for, so another provider does not inherit it. */
function cover(below: Json, above: Json): Json {
  const replacesProvider = below.provider && above.provider && below.provider !== above.provider;
  return merge(replacesProvider ? { ...below, model: undefined } : below, above);
}

function merge(below: Json, above: Json): Json {
  const merged = new Map(Object.entries(below));
  for (const [key, value] of Object.entries(above)) {
    const old = merged.get(key);
    if (value !== undefined) merged.set(key, isRecord(old) && isRecord(value) ? merge(old, value) : value);
  }
  return Object.fromEntries(merged);
}
