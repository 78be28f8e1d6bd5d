import { RequestError, type StopReason } from '@agentclientprotocol/sdk';
import { type ErrorCode, TroupeError } from '../../contract/errors.ts';
import type { Run, RunError } from '../../contract/run.ts';

import { forScreen } from '../hosting/hint.ts';

const codes = { invalidParams: -32602, internal: -32603, notFound: -32002 };

const byErrorCode: Partial<Record<ErrorCode, number>> = {
  not_found: codes.notFound,
  invalid_params: codes.invalidParams,
  too_large: codes.invalidParams,
};

const stopReasons: Partial<Record<RunError['kind'], StopReason>> = {
  output_limit: 'max_tokens',
  max_iterations: 'max_turn_requests',
  refusal: 'refusal',
};

const keyAdvice = 'To set a key, run `troupe auth login` in a terminal.';
const advice: Partial<Record<RunError['kind'], string>> = {
  config: 'Run `troupe doctor` in a terminal to check the set-up, and `troupe auth list` for the providers.',
  credential_unavailable: keyAdvice,
  auth: keyAdvice,
};

/** Throws for an end that the protocol has no stop reason for. */
export function stopReasonOf({ phase, error, runId }: Run): StopReason {
  if (phase === 'completed') return 'end_turn';
  if (phase === 'interrupted') return 'cancelled';
  const reason = phase === 'failed' && error && stopReasons[error.kind];
  if (reason) return reason;
  const next =
    phase === 'unknown'
      ? 'How the turn ended is unknown. Check its work before going on.'
      : error && advice[error.kind];
  const message = [error && forScreen(error.message, 'editor'), next, 'Send /continue to go on from there.']
    .filter(Boolean)
    .join(' ');
  throw new RequestError(codes.internal, message, { runId, phase, kind: error?.kind });
}

export function invalid(message: string): RequestError {
  return new RequestError(codes.invalidParams, message);
}

/** Keeps a failure's own words, where the SDK would say "Internal error". */
export async function explained<Result>(work: Promise<Result>): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof RequestError) throw error;
    const code = error instanceof TroupeError ? error.code : undefined;
    throw new RequestError((code && byErrorCode[code]) ?? codes.internal, forScreen(error, 'editor'), {
      code,
    });
  }
}
