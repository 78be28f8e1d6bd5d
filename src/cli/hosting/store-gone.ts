// A Host whose database goes may stop before it can tell a client why, so the client looks for itself.
import { hasCode, TroupeError } from '../../contract/errors.ts';
import { fileIdOf, isDisplaced, lookAt } from '../../system/file-id.ts';
import { profilePaths } from '../../transport/profile.ts';
import type { HostChoice } from './host-choice.ts';

/** Notes which database is there now. What it returns names the cause of a lost outcome, if that has gone since. */
export function watchStore({ ssh, profile }: HostChoice): (error: unknown) => unknown {
  if (ssh !== undefined) return (error) => error;
  const { database } = profilePaths({ profile });
  const id = fileIdOf(lookAt(database));
  return (error) => {
    if (!hasCode(error, 'outcome_unknown') || !isDisplaced(id, lookAt(database))) return error;
    // It names no Session, since there is none to show or continue.
    const message = `${database} was deleted, moved or replaced, so its Host stopped, and how the work ended is unknown. Check the Project's files. The next command starts a Host on what is there now.`;
    return new TroupeError('outcome_unknown', message, { path: database, reason: 'displaced' });
  };
}
