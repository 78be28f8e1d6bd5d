// What both ends of HTTP agree on.
import type { ErrorCode, TroupeError } from '../../contract/errors.ts';

/** A GET opens a connection, a POST sends frames up it, and a DELETE closes it. */
export const tunnelPath = '/v1/connection';

/** The same for a client that sends no token, and has the Host prove itself. */
export const provenTunnelPath = '/v1/proven-connection';

export const headerNames = {
  instanceId: 'Troupe-Instance-Id',
  instanceSecret: 'Troupe-Instance-Secret',
  connection: 'Troupe-Connection',
  batch: 'Troupe-Batch',
} as const;

export const statusOf = {
  invalid_params: 400,
  protocol_mismatch: 400,
  unauthorized: 401,
  permission_denied: 403,
  not_found: 404,
  conflict: 409,
  host_busy: 409,
  resync_required: 410,
  too_large: 413,
  credential_unavailable: 424,
  model_failed: 424,
  overloaded: 429,
  internal: 500,
  capability_missing: 501,
  host_unavailable: 503,
  outcome_unknown: 504,
  store_failed: 507,
} as const satisfies Record<ErrorCode, number>;

export interface ErrorBody {
  error: Pick<TroupeError, 'code' | 'message' | 'details'>;
}

export function bodyOf({ code, message, details }: TroupeError): ErrorBody {
  return { error: { code, message, details } };
}
