import { quote } from 'shlex';
import { TroupeError } from './errors.ts';

/** The command that points the Project that was at `workDir` at the directory that it is run in. */
export function relocateCommand(workDir: string): string {
  return `\`troupe projects relocate ${quote(workDir)}\``;
}

export function folderGone(workDir: string): TroupeError {
  return new TroupeError(
    'conflict',
    `The Project's folder ${workDir} is gone, and is not made anew. If it was moved, run ${relocateCommand(workDir)} in its new place.`,
    { reason: 'folder_gone', workDir },
  );
}
