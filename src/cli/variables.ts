// Whoever sets a `TROUPE_` variable believes that it holds, so one that can't is refused or named.
import type { ProductClient } from '../client/node.ts';
import type { Env } from '../contract/common.ts';
import { nearName } from '../contract/unknown-keys.ts';
import { hostKeys, readVariable, type VariableKey, variableKeys, variableOf } from '../contract/variables.ts';
import { usageError } from './exit.ts';
import { hint } from './hosting/hint.ts';
import type { HostChoice } from './hosting/host-choice.ts';
import { note, safeLine } from './output.ts';

const others = ['home', 'profile', 'relayToken', 'natsUrl', 'processId'];
const known = [...variableKeys, ...others].map(variableOf);

/** Names that the flags suggest. */
const afterFlags: Record<string, string> = {
  TROUPE_MAX_TURNS: 'TROUPE_MAX_ITERATIONS',
  TROUPE_MAX_COST: 'TROUPE_MAX_COST_USD',
};

/** Throws for a typing slip. Any other unknown name may be the user's own, so it is only pointed out. */
export function checkVariableNames(env: Env, { ssh }: HostChoice): void {
  for (const name of Object.keys(env)) {
    if (!/^TROUPE_(?!BENCH_)/i.test(name) || !env[name]?.trim()) continue;
    if (known.includes(name)) {
      if (ssh !== undefined && variableKeys.some((key) => variableOf(key) === name))
        note(`${name} is not sent over --ssh, so it has no effect.`);
      continue;
    }
    const meant = afterFlags[name] ?? nearName(name, known);
    if (meant) throw usageError(`Troupe has no variable ${name}. Did you mean ${meant}?`);
    note(safeLine(`Troupe has no variable ${name}, so it has no effect.`));
  }
}

/** Throws where a variable for one of these keys asks for other than what the Host has. */
export async function requireHostVariables(
  client: ProductClient,
  { ssh }: HostChoice,
  projectId: () => Promise<string | undefined>,
  keys: VariableKey[] = hostKeys,
): Promise<void> {
  const given = keys.filter((key) => ssh === undefined && readVariable(key, process.env) !== undefined);
  if (given.length === 0) return;
  const { value } = await client.config.readEffective({ projectId: await projectId() });
  const unmet = given.filter((key) => Object(value)[key] !== readVariable(key, process.env));
  if (unmet.length === 0) return;
  throw usageError(
    `${unmet.map(variableOf).join(', ')} can't hold for this command alone, and the Host has another value. ` +
      `Unset it, or set it for every job by running \`${hint('daemon restart')}\` with it. Another --profile has a Host of its own.`,
  );
}
