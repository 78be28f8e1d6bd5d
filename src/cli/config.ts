import type { ProductClient } from '../client/node.ts';
import { configChange, nested, pathOf } from '../client/typed-config.ts';
import { valueAt } from '../contract/config.ts';
import { messageOf } from '../contract/errors.ts';
import { asText } from '../contract/json.ts';
import type { Result } from '../contract/methods/table.ts';
import { type CommonOptions, projectHere, withClient } from './connect.ts';
import { usageError } from './exit.ts';
import { hint } from './hosting/hint.ts';
import { note, safe, safeLine, write, writeJson, writeTable } from './output.ts';

export async function show(options: CommonOptions): Promise<void> {
  const effective = await withClient(options, (client) => effectiveHere(client, options));
  const rows = effective.entries.map(({ key, value, source, from }) => [key, from ?? source, asText(value)]);
  await (options.json ? writeJson(effective) : writeTable([['KEY', 'FROM', 'VALUE'], ...rows]));
  noteRestart(effective);
}

export async function get(options: CommonOptions, key: string): Promise<void> {
  const value = valueAt(
    (await withClient(options, (client) => effectiveHere(client, options))).value,
    pathOf(key),
  );
  if (value === undefined)
    throw usageError(`${key} has no value. \`${hint('config')}\` shows those that have.`);
  await (options.json ? writeJson(value) : write(`${safe(asText(value))}\n`));
}

export function set(options: CommonOptions, key: string, text: string): Promise<void> {
  const change = configChange(key, text);
  return withClient(options, async (client) =>
    report(options, client, key, await change(client), 'is set in'),
  );
}

export function unset(options: CommonOptions, key: string): Promise<void> {
  const path = pathOf(key);
  return withClient(options, async (client) => {
    const before = await client.config.read();
    if (valueAt(before.value, path) === undefined) {
      return report(options, client, key, { ...before, restartNeeded: [] }, 'was not set in');
    }
    await report(options, client, key, await client.config.patch(nested(path, null)), 'is taken out of');
  });
}

export async function reload(options: CommonOptions): Promise<void> {
  const result = await withClient(options, (client) => client.config.reload());
  if (options.json) await writeJson(result);
  noteRestart(result);
  if (result.issues.length > 0) throw new Error(result.issues.join('\n'));
  note('The config is reloaded.');
}

export async function extensions(options: CommonOptions): Promise<void> {
  const modules = await withClient(options, async (client) =>
    client.hooks.list({ projectId: (await projectHere(client, options))?.projectId }),
  );
  if (options.json) return void (await writeJson(modules));
  if (modules.length === 0) return note('There are no extension modules.');
  const rows = modules.map(({ path, state, hooks, commands, error, lastFault }) => {
    const offers = [...hooks, ...commands.map((name) => `/${name}`)].join(', ');
    return [path, state, error ?? (lastFault ? `${offers}. Last fault: ${lastFault}` : offers)];
  });
  await writeTable([['MODULE', 'STATE', 'DETAIL'], ...rows]);
}

export async function models(options: CommonOptions, provider?: string): Promise<void> {
  const result = await withClient(options, (client) => client.catalog.models({ provider }));
  const rows = result.models.map(({ id, listed, contextWindow }) => [
    id,
    listed ? 'provider' : 'config',
    String(contextWindow ?? ''),
  ]);
  await (options.json ? writeJson(result) : writeTable([['MODEL', 'FROM', 'WINDOW'], ...rows]));
  if (result.error) throw new Error(result.error);
}

export async function probe(options: CommonOptions, provider?: string, model?: string): Promise<void> {
  const result = await withClient(options, (client) => client.catalog.probe({ provider, model }));
  if (options.json) await writeJson(result);
  if (result.error) throw new Error(result.error.message);
  if (!options.json)
    await write(
      `${safeLine(`${result.model} of ${result.provider}`)} answered in ${result.durationMs} ms.\n`,
    );
}

async function effectiveHere(
  client: ProductClient,
  options: CommonOptions,
): Promise<Result<'config.readEffective'>> {
  return client.config.readEffective({ projectId: (await projectHere(client, options))?.projectId });
}

async function report(
  options: CommonOptions,
  client: ProductClient,
  key: string,
  file: Result<'config.patch'>,
  what: string,
): Promise<void> {
  if (options.json) await writeJson(file);
  note(safeLine(`${key} ${what} ${file.path}.`));
  noteRestart(file);
  // The write stands, also where the Project's own file is broken.
  const effective = await effectiveHere(client, options).catch((error) => note(safeLine(messageOf(error))));
  const entry = effective?.entries.find((it) => it.key === key);
  if (entry && entry.source !== 'user' && entry.source !== 'default') {
    note(safeLine(`Here its value comes from ${entry.from ?? 'the app that embeds the Host'}.`));
  }
  const { provider, model } = file.value;
  if (key === 'provider' && provider && model) {
    note(safeLine(`It will be asked for the model ${asText(model)}. For its own default, unset model.`));
  }
}

function noteRestart({ restartNeeded }: { restartNeeded: string[] }): void {
  for (const key of restartNeeded) note(`The new ${key} waits for \`${hint('daemon restart')}\`.`);
}
