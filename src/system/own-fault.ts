// Failures that are of this process or its machine, whichever provider, server or tool it was dealing with.
import { closeSync, openSync, statSync } from 'node:fs';
import { dirname, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { codeOf } from './system-error.ts';

export interface OwnFault {
  reason: 'descriptors' | 'replaced' | 'disk_full' | 'read_only';
  /** Whole sentences, with the way out. */
  message: string;
}

/** Once built, this is one of the bundle's files, all of which lie in one folder. */
const ownFile = fileURLToPath(import.meta.url);
const loadedVersion = versionOfOwnFile();

export const replaced: OwnFault = {
  reason: 'replaced',
  message:
    "Troupe's own files were replaced or removed while it ran, as by an upgrade, so a part of it can't be loaded. `troupe daemon restart` starts the new build.",
};

export function ownFaultOf(error: unknown, depth = 0): OwnFault | undefined {
  if (!(error instanceof Error) || depth > 4) return undefined;
  const { code = '', syscall, path, message } = error as NodeJS.ErrnoException;
  const isUnloadable = /MODULE_NOT_FOUND$/.test(code);
  // These two report a file that they could not open as a name that does not exist.
  const lack = isUnloadable || syscall === 'getaddrinfo' ? lackOfDescriptors() : undefined;
  if (lack) return lack;
  if (code === 'EMFILE' || code === 'ENFILE') return tooFewDescriptors(code);
  const missing = isUnloadable ? /'(.*?)'/.exec(message)?.[1] : code === 'ENOENT' ? path : undefined;
  if (missing?.startsWith(dirname(ownFile) + sep) || (isUnloadable && isReplaced())) return replaced;
  // For a watch, ENOSPC means too many watches.
  const ofDisk = syscall !== 'watch' && diskFault(code, path);
  // `fetch` keeps the reason in `cause`, and a connection to several addresses in `errors`.
  return ofDisk || ownFaultOf(error instanceof AggregateError ? error.errors[0] : error.cause, depth + 1);
}

/** An error's message, unless there is more to say of its cause. */
export function explained(error: unknown): string {
  return ownFaultOf(error)?.message ?? (error instanceof Error ? error.message : String(error));
}

export function isReplaced(): boolean {
  return versionOfOwnFile() !== loadedVersion;
}

/** Opens a few, since what failed may have needed more than one. */
export function lackOfDescriptors(): OwnFault | undefined {
  const opened: number[] = [];
  try {
    while (opened.length < 4) opened.push(openSync('/dev/null', 'r'));
    return undefined;
  } catch (error) {
    return /^E[MN]FILE$/.test(codeOf(error)) ? tooFewDescriptors(codeOf(error)) : undefined;
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
}

export function diskFault(code: string, path: string | undefined): OwnFault | undefined {
  const disk = path ? `The disk that holds ${path}` : 'The disk';
  if (code === 'EROFS') return { reason: 'read_only', message: `${disk} is read-only (${code}).` };
  if (code !== 'ENOSPC' && code !== 'EDQUOT') return undefined;
  const state = code === 'ENOSPC' ? 'is full' : 'is full, by your quota';
  return {
    reason: 'disk_full',
    message: `${disk} ${state} (${code}). Free some disk space, then try again.`,
  };
}

/** A restart is part of the way out, since Node never tries again to load a module that it once could not open. */
function tooFewDescriptors(code: string): OwnFault {
  const [whose, remedy] =
    code === 'EMFILE'
      ? ['Troupe', 'Raise the limit with `ulimit -n`']
      : ['This machine', 'End the program that holds them'];
  return {
    reason: 'descriptors',
    message: `${whose} has run out of file descriptors (${code}: too many open files). ${remedy}, then run \`troupe daemon restart\`.`,
  };
}

function versionOfOwnFile(): string | undefined {
  try {
    const { ino, mtimeMs } = statSync(ownFile);
    return `${ino}:${mtimeMs}`;
  } catch {
    return undefined;
  }
}
