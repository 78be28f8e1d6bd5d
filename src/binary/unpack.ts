import {
  accessSync,
  constants,
  linkSync,
  mkdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { markInUse, usersOf } from '../system/in-use.ts';
import { codeOf } from '../system/system-error.ts';

export interface Index {
  /** The version, and a hash of all that is unpacked. */
  name: string;
  files: [path: string, size: number, isProgram: boolean][];
}

export interface NodeSource {
  hasSize(size: number): boolean;
  writeTo(path: string): void;
}

export interface Contents {
  index: Index;
  /** The index's files end to end, in Brotli. */
  packed(): ArrayBuffer | Uint8Array;
  node: NodeSource;
}

export const nodeIn = (folder: string): string => join(folder, 'bin/node');

/**
 * Makes this build's folder in `root` whole, and gives its real path. Every start checks every file's size and
 * writes what is amiss, so a first start, several at once, a kill, a power cut and a deleted file are all one case.
 */
export function unpack(root: string, { index, packed, node }: Contents): string {
  const folder = privateFolder(join(privateFolder(root), index.name));
  makeFolder(usersOf(folder));
  markInUse(folder);

  const put = (path: string, isWhole: () => boolean, write: (to: string) => void): void => {
    // Two containers may share a home and a pid.
    const partial = join(usersOf(folder), `${process.pid}.${Math.random().toString(36).slice(2)}`);
    makeFolder(dirname(path));
    try {
      write(partial);
      // A rename would replace what another start has just written, and may be running.
      if (!link(partial, path) && !isWhole()) renameSync(partial, path);
    } finally {
      rmSync(partial, { force: true });
    }
  };

  let bytes: Buffer | undefined;
  let end = 0;
  for (const [name, size, isProgram] of index.files) {
    const path = `${folder}/${name}`;
    const isWhole = (): boolean => sizeOf(path) === size;
    end += size;
    if (isWhole()) continue;
    bytes ??= brotliDecompressSync(packed(), { chunkSize: 1 << 20 });
    const content = bytes.subarray(end - size, end);
    put(path, isWhole, (to) => writeFileSync(to, content, { flag: 'wx', mode: isProgram ? 0o700 : 0o600 }));
  }

  const path = nodeIn(folder);
  const hasNode = (): boolean => node.hasSize(sizeOf(path));
  if (!hasNode()) put(path, hasNode, node.writeTo);
  try {
    accessSync(path, constants.X_OK);
  } catch {
    throw new Error(
      `${path} may not be run. Delete it, or if its disk is mounted noexec, set TROUPE_HOME to a folder on another.`,
    );
  }
  return folder;
}

/** The cause and the way out. */
export function whyNotUnpacked(error: unknown): string {
  const { message } = error as Error;
  const code = codeOf(error);
  if (code === 'ENOSPC' || code === 'EDQUOT') return 'the disk is full. Free 250 MB there, and try again.';
  // Node's `mkdir` gives ENOENT for a read-only disk.
  if (['EACCES', 'EPERM', 'EROFS', 'ENOENT', 'ENOTDIR', 'EEXIST'].includes(code))
    return `it can't be written (${message}). Set TROUPE_HOME to a folder that can.`;
  return message;
}

/** What is in it gets run, so nobody else may have been able to put it there. */
function privateFolder(path: string): string {
  makeFolder(path);
  const { uid, mode } = statSync(path);
  if (uid !== process.geteuid?.())
    throw new Error(`${path} is another user's. Delete it, or set TROUPE_HOME to a folder of your own.`);
  if (mode & 0o022) throw new Error(`other users can write to ${path}. Delete it, and it is made anew.`);
  return realpathSync(path);
}

function makeFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? -1;
}

/** False if something is there, or the file system has no links. */
function link(from: string, to: string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch {
    return false;
  }
}
