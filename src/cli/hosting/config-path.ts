import { profilePaths } from '../../transport/profile.ts';
import type { CommonOptions } from '../connect.ts';
import { safe, write, writeJson } from '../output.ts';

/** It needs no Host, which a broken file would keep from starting. */
export async function path({ profile, json }: CommonOptions): Promise<void> {
  const { configFile } = profilePaths({ profile });
  await (json ? writeJson({ path: configFile }) : write(`${safe(configFile)}\n`));
}
