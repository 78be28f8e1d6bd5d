import { homedir } from 'node:os';
import { resolve } from 'node:path';

/** Troupe's home, as an absolute path: the one given, else `TROUPE_HOME`, else `~/.troupe`. */
export function troupeHome(given?: string): string {
  const home = given || process.env.TROUPE_HOME || '~/.troupe';
  // No shell expands a `~` that is quoted, or set in an editor's settings.
  return resolve(home.replace(/^~(?=\/|$)/, homedir));
}
