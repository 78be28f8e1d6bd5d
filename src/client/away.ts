// What a client with `whileAway: 'refuse'` says while its Host is away, and how to wait all the same.
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';

export const outOfReach = 'The Host is out of reach, so nothing was done. Try again once it is back.';

/** The call had no effect, and will have none. */
export class HostAway extends TroupeError {
  /** `over` resolves once the client has a connection again, or has given up. */
  constructor(readonly over: Promise<void>) {
    super('host_unavailable', outOfReach);
  }
}

/** Reads once the Host is back. Only for what is shown: a write that followed it could come hours late. */
export async function patiently<Value>(read: () => Promise<Value>): Promise<Value> {
  for (let tries = 0; tries < limits.readTries; tries++) {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof HostAway)) throw error;
      await error.over;
    }
  }
  throw new TroupeError('overloaded', 'The connection was lost each time that this was read.', {
    limit: 'readTries',
  });
}
