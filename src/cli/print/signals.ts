import type { Run } from '../../contract/run.ts';
import { Interrupted } from '../exit.ts';
import type { Job } from './job.ts';

/** A wrapper such as npm passes on a Ctrl-C that the terminal has already delivered. */
const echoedSignalMs = 500;

/** Ctrl-C stops the Run and waits for its end. A second one leaves without waiting. */
export function runStoppably(job: Job, text: string): Promise<Run> {
  return new Promise((resolve, reject) => {
    let firstAt: number | undefined;
    const onSignal = (): void => {
      if (firstAt === undefined) job.stop().catch(reject);
      firstAt ??= performance.now();
      if (performance.now() - firstAt > echoedSignalMs)
        reject(new Interrupted('Left before the turn confirmed its end.'));
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
    job.run(text).then(resolve, reject);
  });
}
