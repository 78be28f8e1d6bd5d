import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import { limits } from '../../contract/limits.ts';
import type { DiskUse } from '../../contract/methods/disk.ts';
import { olderFormats } from '../../store/copies.ts';
import { worktreesFolder } from '../../tools/project-folder.ts';
import type { HostParts } from '../host-parts.ts';
import { backupsBeside } from './backup.ts';

/** What takes the room, the largest first. */
export async function readDiskUse({ paths, environment }: HostParts): Promise<Omit<DiskUse, 'sessions'>> {
  const { homeDir, profile, profileDir, database } = paths;
  const withLog = (path: string): string[] => [path, `${path}-wal`];
  const places: Record<string, string[]> = {
    conversations: withLog(database),
    'search index': withLog(join(profileDir, 'search.db')),
    checkpoints: [paths.checkpoints],
    'long results': [join(homeDir, 'outputs', profile)],
    "commands' temp files": [join(homeDir, 'tmp', profile)],
    'package caches': [join(homeDir, 'caches')],
    worktrees: [worktreesFolder(homeDir)],
    backups: [...(await backupsBeside(paths)), ...(await olderFormats(database))],
  };
  const parts = await Promise.all(
    Object.entries(places)
      .map(([name, all]) => ({ name, paths: all.filter((path) => existsSync(path)) }))
      .filter((part) => part.paths.length > 0)
      .map(async (part) => ({ ...part, bytes: await measure(part.paths, environment.hostEnv.PATH) })),
  );
  const { bavail, bsize } = await statfs(profileDir);
  const order = (bytes = Number.MAX_SAFE_INTEGER): number => bytes;
  return { freeBytes: bavail * bsize, parts: parts.sort((a, b) => order(b.bytes) - order(a.bytes)) };
}

/** By `du`, since a cache may have a million files. It still gives a total where one vanishes under it. */
function measure(paths: string[], PATH: string | undefined): Promise<number | undefined> {
  return new Promise((resolve) => {
    execFile('du', ['-skc', ...paths], { env: { PATH }, timeout: limits.measureMs }, (_, stdout) => {
      const total = /^(\d+)\s+total\n$/m.exec(stdout)?.[1];
      resolve(total === undefined ? undefined : Number(total) * 1024);
    });
  });
}
