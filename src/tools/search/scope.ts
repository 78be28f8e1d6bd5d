// What a search of a folder must pass over. Leave to search a folder is no leave to read all that is below it.
import { join, relative } from 'node:path';
import { limits } from '../../contract/limits.ts';
import { profilesFolder, shownPath } from '../files/target.ts';
import { isInside } from '../real-path.ts';
import { deniedBy, pathMatcher } from '../secrets/deny-read.ts';
import { holdsHome, isDotfile, userHomes } from '../secrets/homes.ts';
import { entriesOf } from '../secrets/listings.ts';
import { existingStores } from '../secrets/stores.ts';
import type { ToolContext } from '../tool.ts';

export interface Scope {
  /** For ripgrep. */
  args: string[];
  /** What the model is told was left out. It does not depend on what the files hold. */
  notes: string[];
  /** Whether a file that ripgrep has found may be shown. */
  shows(file: string): boolean;
}

const namedInNote = 10;

/** `target` is the real folder, or the one file, that the gate allowed. */
export async function scopeOf(target: string, context: ToolContext): Promise<Scope> {
  const { workDir, hostEnv = {}, env } = context;
  const isBelow = (path: string): boolean => path !== target && isInside(path, target);
  const closed = async (paths: string[]): Promise<string[]> => {
    const below = [...new Set(paths)].filter(isBelow);
    const permitted = await Promise.all(below.map((path) => context.permits({ kind: 'read', path })));
    return below.filter((_, index) => !permitted[index]);
  };

  const homes = holdsHome({ workDir, hostEnv })
    ? userHomes(hostEnv).filter((it) => isInside(it, target))
    : [];
  const inHomes = homes.flatMap((home) => entriesOf(home).map(({ name }) => join(home, name)));
  const [own, dotfiles, stores, denied] = await Promise.all([
    closed([await profilesFolder(context), context.homeDir, '/proc']),
    closed(inHomes.filter((path) => isDotfile(path, hostEnv))),
    closed(existingStores(workDir, hostEnv, env).map(({ path }) => path)),
    deniedBy(context),
  ]);
  const deniedHere = denied.found.map(({ path }) => path).filter(isBelow);
  const isRuled = await pathMatcher(context.unsearched ?? [], context);
  const passesOver = !!context.unsearched?.length && !isRuled(target);
  const named = stores.slice(0, namedInNote).map((path) => shownPath(path, context));
  const more = stores.length > named.length ? ' and more' : '';
  const notes = [
    stores.length > 0 && `Not searched, since they may hold keys: ${named.join(', ')}${more}.`,
    dotfiles.length > 0 && "The home folder's dotfiles were not searched. To ask for one, give it as path.",
    (deniedHere.length > 0 || passesOver) &&
      `What the user's "denyRead" setting or rules cover was not searched.`,
  ];
  return {
    args: [...own, ...dotfiles, ...stores, ...deniedHere.slice(0, limits.denyReadPaths)].map(
      (path) => `--glob=!/${relative(target, path).replace(/[\\*?[\]{}! ]/g, '\\$&')}`,
    ),
    notes: notes.filter((note) => note !== false),
    shows: (file) => !denied.covers(file) && !(passesOver && isRuled(file)),
  };
}
