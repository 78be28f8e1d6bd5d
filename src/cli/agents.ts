import { resolve } from 'node:path';
import type { ProductClient } from '../client/node.ts';
import { pairs } from '../client/typed-config.ts';
import { checkAgent } from '../client/typed-names.ts';
import { type CommonOptions, directoryHere, withClient } from './connect.ts';
import { usageError } from './exit.ts';
import { note, writeJson, writeTable } from './output.ts';

interface AddOptions extends CommonOptions {
  description?: string;
  env?: string[];
  replace?: boolean;
}

export async function list(options: CommonOptions): Promise<void> {
  const all = await withClient(options, (client) => client.registrations.list());
  if (options.json) return void (await writeJson(all));
  if (all.length === 0) return note('No outside agent is registered. See `troupe agents add --help`.');
  const rows = all.map(({ registrationId, enabled, command, args = [], description = '' }) => [
    registrationId,
    enabled ? 'enabled' : 'disabled',
    [command, ...args].join(' '),
    description,
  ]);
  await writeTable([['NAME', 'STATE', 'COMMAND', 'DESCRIPTION'], ...rows]);
}

export function add(options: AddOptions, name: string, program: string, args: string[]): Promise<void> {
  const { description, replace } = options;
  const env = options.env && pairs(options.env, '=', '--env NAME=value');
  checkAgent({ registrationId: name, command: program, args, env, description });
  return withClient(options, async (client) => {
    // It will be started in whichever Project needs it.
    const command = program.includes('/') ? resolve(await directoryHere(client, options), program) : program;
    const expectedRevision = await revisionOf(client, name);
    if (expectedRevision && !replace) throw usageError(`"${name}" is already registered. Add --replace.`);
    await client.registrations.upsert({
      registrationId: name,
      command,
      args,
      env,
      description,
      expectedRevision,
    });
    note(`Registered "${name}". It runs outside the sandbox.`);
  });
}

export function enable(options: CommonOptions, name: string): Promise<void> {
  return setEnabled(options, name, true);
}

export function disable(options: CommonOptions, name: string): Promise<void> {
  return setEnabled(options, name, false);
}

export function remove(options: CommonOptions, name: string): Promise<void> {
  return withClient(options, async (client) => {
    await client.registrations.remove(name, { expectedRevision: await revisionOf(client, name) });
    note(`Removed "${name}".`);
  });
}

function setEnabled(options: CommonOptions, name: string, enabled: boolean): Promise<void> {
  return withClient(options, async (client) => {
    await client.registrations.setEnabled(name, {
      enabled,
      expectedRevision: await revisionOf(client, name),
    });
    note(`${enabled ? 'Enabled' : 'Disabled'} "${name}".`);
  });
}

async function revisionOf(client: ProductClient, name: string): Promise<number> {
  return (await client.registrations.list()).find((it) => it.registrationId === name)?.revision ?? 0;
}
