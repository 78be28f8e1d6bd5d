import type { ProductClient } from '../client/index.ts';
import { explain } from '../contract/explain.ts';
import type { View } from '../contract/view.ts';

export type Truthy<Value> = Exclude<Value, false | 0 | '' | null | undefined>;

/** Under the 5 s that most runners give a test, so that the message which explains is the one that is shown. */
const defaultTimeoutMs = 4000;

/** Waits for a view that `find` likes. If none comes, the error says what the Session was doing instead. */
export async function untilView<Found>(
  client: ProductClient,
  sessionId: string,
  find: (view: View) => Found,
  { timeoutMs = defaultTimeoutMs } = {},
): Promise<Truthy<Found>> {
  const done = new AbortController();
  let last: View | undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const giveUp = (when: string): void =>
        reject(new Error(`No view met ${find} ${when}. ${last ? summaryOf(last) : 'No Host answered.'}`));
      const look = (view: View): void => {
        last = view;
        try {
          const found = find(view);
          if (found) resolve(found as Truthy<Found>);
        } catch (error) {
          reject(error);
        }
      };
      timer = setTimeout(giveUp, timeoutMs, `in ${timeoutMs} ms`);
      client.sessions
        .observe(sessionId, look, { onStatus: (status) => status === 'closed' && giveUp('before it closed') })
        .then(
          ({ close }) => (done.signal.aborted ? close() : done.signal.addEventListener('abort', close)),
          reject,
        );
    });
  } finally {
    clearTimeout(timer);
    done.abort();
  }
}

function summaryOf(view: View): string {
  const error = view.runs.at(-1)?.error;
  return error ? `${explain(view).text} The last Run's error: ${error.message}` : explain(view).text;
}
