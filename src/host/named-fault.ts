import { TroupeError } from '../contract/errors.ts';
import { ownFaultOf } from '../system/own-fault.ts';

/** For any other throw, a caller is sent to the log, which these very faults may keep from being written. */
export function named(error: unknown): unknown {
  const own = ownFaultOf(error);
  if (!own) return error;
  const { reason, message } = own;
  const isOfDisk = reason === 'disk_full' || reason === 'read_only';
  return new TroupeError(isOfDisk ? 'store_failed' : 'internal', message, { reason });
}
