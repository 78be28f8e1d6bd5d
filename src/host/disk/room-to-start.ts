import { chmod, mkdir } from 'node:fs/promises';
import { TroupeError } from '../../contract/errors.ts';
import { storeFailure } from '../../store/failure.ts';
import type { Reserve } from '../../store/reserve.ts';
import { discardIndex } from '../../store/search.ts';
import { readOnlyFault, tryWriting } from '../../system/disk.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import type { ProfilePaths } from '../../transport/profile.ts';

/** Makes the profile's folder, for its owner alone. One that was made read-only is refused, and stays so. */
export async function makeProfileFolder({ profileDir, database }: ProfilePaths): Promise<void> {
  const fault = readOnlyFault(profileDir) ?? readOnlyFault(database);
  if (fault) throw new TroupeError('store_failed', fault.message, { path: database, reason: fault.reason });
  await mkdir(profileDir, { recursive: true, mode: 0o700 }).catch((error) => {
    throw ownFaultOf(error) ? storeFailure(error, database) : error;
  });
  await chmod(profileDir, 0o700);
}

/** On a full disk, frees what the Host's own few files need, so that Sessions can be read and deleted. */
export async function makeRoomToStart(paths: ProfilePaths, reserve: Reserve): Promise<void> {
  const isFull = (): boolean => tryWriting(paths.profileDir)?.reason === 'disk_full';
  if (!isFull()) return;
  await reserve.draw();
  if (isFull()) await discardIndex(paths.database);
}
