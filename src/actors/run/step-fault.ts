import { messageOf, TroupeError } from '../../contract/errors.ts';
import type { RunError } from '../../contract/run.ts';
import { ownFaultOf } from '../../system/own-fault.ts';
import type { RunParts } from './run-parts.ts';

/** What a Run fails with when one of its steps throws. What nobody foresaw is told only to the log. */
export function stepFault({ session, runId }: RunParts, error: unknown): RunError {
  const message = messageOf(error);
  if (error instanceof TroupeError) {
    if (error.code === 'credential_unavailable') return { kind: error.code, message };
    if (error.code === 'store_failed') return { kind: 'host_failed', message };
    return { kind: error.details.reason === 'config' ? 'config' : 'internal', message };
  }
  session.services.log.error({ err: error, runId }, 'A step of a Run threw');
  const own = ownFaultOf(error);
  if (own) return { kind: 'host_failed', message: own.message };
  return { kind: 'internal', message: 'The turn failed unexpectedly. `troupe daemon logs` has the cause.' };
}
