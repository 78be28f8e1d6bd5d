// What a proven connection needs before its cryptography is loaded.
import { TroupeError } from '../../contract/errors.ts';

/** Either opens a Host. */
export interface Tokens {
  /** The next Host takes it over. */
  token: string;
  /** It ends with this Host, so a link and a browser's storage may hold it. */
  linkToken?: string;
}

/** How many frames a client sends before it has proved itself, or is cut off. */
export const unprovenFrames = 2;

export function wrongToken(): TroupeError {
  return new TroupeError(
    'unauthorized',
    "The token is missing or wrong, so it was not sent. The profile's host.json has the current one.",
  );
}

/** No refusal, since the Host may yet get its port back. */
export function unproven(endpoint: string): TroupeError {
  const message =
    `What answers at ${endpoint} did not prove that it is a Host, so it was sent nothing secret. ` +
    'Check the address, and update the Host there if it is older than 0.2.0.';
  return new TroupeError('host_unavailable', message, { endpoint, reason: 'unproven' });
}
