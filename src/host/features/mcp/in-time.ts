import { type RequestOptions, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { Countdown } from '../../../contract/countdown.ts';
import { longestTimerMs } from '../../../contract/limits.ts';

/** Gives a request `ms`. The SDK's own timer would count a pause of ours against the server. */
export async function inTime<Result>(
  ms: number,
  request: (options: RequestOptions) => Promise<Result>,
): Promise<Result> {
  const late = new AbortController();
  const time = new Countdown(ms, () =>
    late.abort(new SdkError(SdkErrorCode.RequestTimeout, 'Request timed out')),
  );
  try {
    return await request({ signal: late.signal, timeout: longestTimerMs });
  } finally {
    time.stop();
  }
}
