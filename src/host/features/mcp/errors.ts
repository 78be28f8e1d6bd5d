// What the errors of a conversation with a server say about it.

import {
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../../contract/errors.ts';
import { ownFaultOf } from '../../../system/own-fault.ts';
import { TurnedAway } from './login.ts';

/** For a request that we give up while the server is not working on it. */
export function refusal(message: string): Error {
  return new SdkError(SdkErrorCode.InvalidResult, message);
}

/** Whether the server is known to be done with the call: it replied, or turned the request away. */
export function isAnswer(error: unknown): boolean {
  const isTurnedAway = error instanceof TurnedAway || (error instanceof SdkHttpError && error.status < 500);
  return isTurnedAway || error instanceof ProtocolError || hasCode(error, SdkErrorCode.InvalidResult);
}

/** Over HTTP the refusal is a 400, whose body the SDK only quotes. */
export function refusesRevision(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status === 400;
  return error instanceof ProtocolError && error.code === ProtocolErrorCode.UnsupportedProtocolVersion;
}

function hasCode(error: unknown, code: SdkErrorCode): boolean {
  return error instanceof SdkError && error.code === code;
}

export function causeOf(error: unknown): string {
  if (error instanceof SdkHttpError) {
    const advice =
      error.status === 401
        ? ' Check the token in its "headers". With none, and no "oauth": false, you can log in.'
        : '';
    return `It answered HTTP ${error.status}.${advice} ${error.message}`;
  }
  const own = ownFaultOf(error);
  if (own) return own.message;
  // `fetch` says only that it failed.
  return messageOf(error) + (error instanceof Error && error.cause ? `: ${messageOf(error.cause)}` : '');
}
