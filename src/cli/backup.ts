import { resolve } from 'node:path';
import { type CommonOptions, withClient } from './connect.ts';
import { note, safeLine, write, writeJson } from './output.ts';

export function backup(options: CommonOptions, folder: string | undefined): Promise<void> {
  return withClient(options, async (client) => {
    const made = await client.host.backup({ path: folder && resolve(folder) });
    if (options.json) return void (await writeJson(made));
    await write(`${safeLine(made.path)}\n`);
    note('It has the Sessions, checkpoints, notes and trust, and no keys, pairings, config or worktrees.');
  });
}
