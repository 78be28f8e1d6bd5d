import { limits } from './limits.ts';

export const errorCodes = [
  'invalid_params',
  'unauthorized',
  'permission_denied',
  'not_found',
  'conflict',
  'resync_required',
  'too_large',
  'overloaded',
  'protocol_mismatch',
  'capability_missing',
  'host_unavailable',
  'host_busy',
  'outcome_unknown',
  'credential_unavailable',
  'model_failed',
  'store_failed',
  'internal',
] as const;

export type ErrorCode = (typeof errorCodes)[number];

/** The one error that clients see. Its message names the cause and the way out. */
export class TroupeError extends Error {
  override readonly name = 'TroupeError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function notFound(what: string, id: string): TroupeError {
  const message = `There is no ${what} with the id ${JSON.stringify(id)}.`;
  return new TroupeError('not_found', message, { what, id });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): boolean {
  return error instanceof TroupeError && codes.includes(error.code);
}

/** Whether a write failed because the disk is full or read-only. */
export function isUnwritable(error: unknown): error is TroupeError {
  return error instanceof TroupeError && ['disk_full', 'read_only'].includes(String(error.details.reason));
}

export function configError(message: string, details?: { file: string; line?: number }): TroupeError {
  return new TroupeError('invalid_params', message, { reason: 'config', ...details });
}

/** A refusal at one of the contract's limits. Its details name the limit and its value. */
export function pastLimit(
  code: 'overloaded' | 'too_large',
  limit: keyof typeof limits,
  message: string,
): TroupeError {
  return new TroupeError(code, message, { limit, max: limits[limit] });
}
