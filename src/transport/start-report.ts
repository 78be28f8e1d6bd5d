import type { TroupeError } from '../contract/errors.ts';

/** The one message that a daemon sends its launcher, over Node's IPC channel. With no `error`, it listens. */
export interface StartReport {
  error?: Pick<TroupeError, 'code' | 'message' | 'details'>;
}
