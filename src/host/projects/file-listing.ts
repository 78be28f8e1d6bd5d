// A folder's files, as `@` searches them. A long list is kept for a while, since each key asks again.

import { spawn } from 'node:child_process';
import { rgPath } from '@vscode/ripgrep';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { notSpawned } from '../../system/not-spawned.ts';
import { explained } from '../../system/own-fault.ts';
import { killAfter } from '../../tools/processes/kill-after.ts';
import { visibleFiles } from '../../tools/search/ripgrep.ts';

export interface Listing {
  /** The paths, those nearest the top first, with a NUL on either side of each. One string is small, and quick to scan. */
  text: string;
  count: number;
  truncated: boolean;
}

const kept = new Map<string, { listing: Promise<Listing>; timer: NodeJS.Timeout }>();

export function keptListing(folder: string): Promise<Listing> | undefined {
  return kept.get(folder)?.listing;
}

export function newListing(folder: string): Promise<Listing> {
  forget(folder);
  if (kept.size >= limits.findFilesKeptFolders) forget(kept.keys().next().value as string);
  const listing = list(folder);
  const drop = (): void => {
    if (keptListing(folder) === listing) forget(folder);
  };
  kept.set(folder, { listing, timer: setTimeout(drop, limits.findFilesKeptMs).unref() });
  // A short one is as quickly made again, and is then never out of date.
  listing.then(({ count }) => count < limits.findFilesKeptFrom && drop(), drop);
  return listing;
}

function forget(folder: string): void {
  clearTimeout(kept.get(folder)?.timer);
  kept.delete(folder);
}

/** Sorted by depth piece by piece, as ripgrep prints, so that the Host is never held up for the whole. */
function list(cwd: string): Promise<Listing> {
  const args = [...visibleFiles(cwd), '--files', '--null'];
  const child = killAfter(
    limits.findFilesMs,
    spawn(rgPath, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'] }),
  );
  if (!child.pid) {
    return notSpawned(child).catch((error) => {
      throw new TroupeError('not_found', `The files in ${cwd} can't be listed: ${explained(error)}`);
    });
  }
  const byDepth: string[][] = [];
  let [rest, count, bytes] = ['', 0, 0];
  child.stdout.setEncoding('utf8').on('data', (piece: string) => {
    bytes += Buffer.byteLength(piece);
    if (bytes > limits.findFilesBytes) return void child.kill();
    const paths = (rest + piece).split('\0');
    rest = paths.pop() ?? '';
    count += paths.length;
    for (const path of paths) {
      const depth = depthOf(path);
      byDepth[depth] ??= [];
      byDepth[depth].push(path);
    }
  });
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    // An exit code only says that there were no files, or that some folders could not be read.
    child.on('close', (_, signal) => {
      const text = ['', ...byDepth.flatMap((paths) => paths.join('\0')), ''].join('\0');
      resolve({ text, count, truncated: signal !== null || bytes > limits.findFilesBytes });
    });
  });
}

export function depthOf(path: string): number {
  let depth = 0;
  for (let at = path.indexOf('/'); at >= 0; at = path.indexOf('/', at + 1)) depth++;
  return depth;
}
