import { type ErrorCode, errorCodes, messageOf, TroupeError } from '../contract/errors.ts';
import { excessOf, tooDeep } from './frame-limits.ts';

export type CallId = string | number;

/** Any JSON-RPC 2.0 message, before its kind is known. */
export interface Message {
  jsonrpc?: unknown;
  id?: unknown;
  method?: unknown;
  params?: unknown;
  result?: unknown;
  error?: { message?: unknown; data?: { code?: unknown; details?: Record<string, unknown> } } | null;
}

/** JSON-RPC's own error numbers. Ours is the word in `error.data.code`. */
export const rpcCodes = { parseError: -32700, invalidRequest: -32600 } as const;
const rpcCodeOf: Partial<Record<ErrorCode, number>> = { invalid_params: -32602, internal: -32603 };
const serverError = -32000;

export function isCallId(value: unknown): value is CallId {
  return typeof value === 'string' || typeof value === 'number';
}

/** Throws what the other end would answer to a request past a limit. */
export function requestFrame(id: CallId, method: string, params: unknown): string {
  let frame: string;
  try {
    frame = JSON.stringify({ jsonrpc: '2.0', id, method, params });
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep();
    throw new TroupeError('invalid_params', `The params of ${method} are not JSON: ${messageOf(error)}`);
  }
  const excess = excessOf(frame);
  if (excess) throw excess;
  return frame;
}

/** Made apart from any connection, so that one string serves every observer. */
export function notificationFrame(method: string, params: unknown): string {
  return JSON.stringify({ jsonrpc: '2.0', method, params });
}

export function resultFrame(id: CallId, result: unknown): string {
  return JSON.stringify({ jsonrpc: '2.0', id, result: result ?? null });
}

export function errorFrame(id: CallId | null, error: TroupeError, rpcCode?: number): string {
  const { code, message, details } = error;
  return JSON.stringify({
    jsonrpc: '2.0',
    id,
    error: { code: rpcCode ?? rpcCodeOf[code] ?? serverError, message, data: { code, details } },
  });
}

export function errorFromWire({ message, data }: NonNullable<Message['error']>): TroupeError {
  const code = errorCodes.find((known) => known === data?.code) ?? 'internal';
  return new TroupeError(
    code,
    typeof message === 'string' ? message : 'The call failed.',
    data?.details ?? {},
  );
}
