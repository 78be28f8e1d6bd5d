import { type ErrorCode, TroupeError } from '../contract/errors.ts';
import type { Run } from '../contract/run.ts';

export const exitCodes = { completed: 0, failed: 1, usage: 2, unknown: 3, interrupted: 130 } as const;

const byErrorCode: Partial<Record<ErrorCode, number>> = {
  invalid_params: exitCodes.usage,
  not_found: exitCodes.usage,
  too_large: exitCodes.usage,
  credential_unavailable: exitCodes.usage,
  outcome_unknown: exitCodes.unknown,
};

/** The person backed out, which is no error. */
export class Interrupted extends Error {}

export function usageError(message: string): TroupeError {
  return new TroupeError('invalid_params', message);
}

export function exitCodeOf(error: unknown): number {
  if (error instanceof Interrupted) return exitCodes.interrupted;
  return (error instanceof TroupeError && byErrorCode[error.code]) || exitCodes.failed;
}

export function exitCodeOfRun({ phase, error }: Run): number {
  if (phase === 'running' || phase === 'stopping') return exitCodes.unknown;
  const needsSetUp = error?.kind === 'config' || error?.kind === 'credential_unavailable';
  return phase === 'failed' && needsSetUp ? exitCodes.usage : exitCodes[phase];
}
