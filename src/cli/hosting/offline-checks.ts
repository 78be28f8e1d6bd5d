import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import type { Result } from '../../contract/methods/table.ts';
import { ConfigFile } from '../../host/config/config-file.ts';
import { tryWriting } from '../../system/disk.ts';
import { type ProfileOptions, profilePaths } from '../../transport/profile.ts';

/** What can be checked when no Host will start. */
export function checkWithoutHost(options: ProfileOptions): Result<'host.diagnose'> {
  const paths = profilePaths(options);
  const checks: Record<string, () => string> = {
    node() {
      const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
      if (major === 20 ? minor >= 19 : major > 20) return `Node ${process.versions.node}`;
      throw new Error(`This is Node ${process.versions.node}. Install 20.19 or later.`);
    },
    home() {
      let folder = paths.profileDir;
      while (!existsSync(folder)) folder = dirname(folder);
      const fault = tryWriting(folder);
      if (fault) throw new Error(fault.message);
      accessSync(`${folder}/`, constants.W_OK);
      return `${folder} can be written.`;
    },
    config() {
      new ConfigFile(paths.configFile, process.env).current();
      return `${paths.configFile} has no faults.`;
    },
  };
  return Object.entries(checks).map(([name, check]) => {
    try {
      return { name, state: 'ok', detail: check() };
    } catch (error) {
      return { name, state: 'error', detail: messageOf(error) };
    }
  });
}
