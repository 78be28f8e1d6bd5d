import { describeKept, describeKey, type KnownProvider } from '../client/wording.ts';
import { type CommonOptions, withClient } from './connect.ts';
import { usageError } from './exit.ts';
import { hint } from './hosting/hint.ts';
import { note, safeLine, writeJson, writeTable } from './output.ts';
import { findProvider, providerChoices } from './providers.ts';
import { readStdin } from './stdin.ts';

export function login(options: CommonOptions, name?: string): Promise<void> {
  return withClient(options, async (client) => {
    const known = await client.catalog.providers();
    const provider = name === undefined ? await whichProvider(known) : findProvider(known, name);
    const key = process.stdin.isTTY
      ? await (await import('./prompts.ts')).askSecret(`Your ${provider.name} key`)
      : (await readStdin()).trim();
    if (!key) throw usageError('No key was given. Pipe it in, or run this at a terminal.');
    const kept = await client.auth.login({ provider: provider.name, key });

    const shown = safeLine(provider.name);
    note(`The ${shown} key is ${safeLine(describeKept(kept))}`);
    if (provider.keySource === 'client_env') note(`While ${provider.apiKeyEnv} is set, it is used instead.`);
    if (!provider.chosen) note(`To use it: ${hint(`-p "..." --provider ${shown}`)}`);
  });
}

export function logout(options: CommonOptions, name: string): Promise<void> {
  return withClient(options, async (client) => {
    const { removed, warning } = await client.auth.logout(name);
    if (!removed) findProvider(await client.catalog.providers(), name);
    note(removed ? `The ${safeLine(name)} key is forgotten.` : `No ${safeLine(name)} key was saved.`);
    if (warning) note(safeLine(warning));
  });
}

export async function list(options: CommonOptions): Promise<void> {
  const known = await withClient(options, (client) => client.catalog.providers());
  const rows = known.map((provider) => [
    provider.name + (provider.chosen ? ' (chosen)' : ''),
    provider.model ?? '',
    describeKey(provider),
  ]);
  await (options.json ? writeJson(known) : writeTable([['PROVIDER', 'DEFAULT MODEL', 'KEY'], ...rows]));
}

/** Never a guess, which could send one vendor's key to another. */
async function whichProvider(known: KnownProvider[]): Promise<KnownProvider> {
  if (!process.stdin.isTTY) throw usageError(`Say whose key it is: ${hint('auth login PROVIDER')}`);
  return (await import('./prompts.ts')).choose('Whose key is it?', providerChoices(known));
}
