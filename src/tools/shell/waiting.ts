// The ways in which a call waits for a command, while people see its output.
import { limits } from '../../contract/limits.ts';
import { tail } from '../../contract/text.ts';
import { within } from '../../contract/waits.ts';
import type { ManagedProcess } from '../processes/managed-process.ts';
import type { ToolContext } from '../tool.ts';
import { plainText } from './report.ts';

/** Shows the end of its output as progress, until `wait` is over. */
export async function showing<Result>(
  process: ManagedProcess,
  { progress }: ToolContext,
  wait: Promise<Result>,
): Promise<Result> {
  let recent = '';
  const show = (text: string): void => {
    recent = tail(recent + text, limits.itemDetailLength);
    progress(plainText(recent));
  };
  process.on('output', show);
  return wait.finally(() => process.off('output', show));
}

/** Waits for a job's end, or for `sooner`. Stop and steering end the wait, and leave the job running. */
export async function untilEnd(
  process: ManagedProcess,
  ms: number,
  context: ToolContext,
  sooner: Promise<void> = new Promise(() => {}),
): Promise<void> {
  const { signal, steered = signal } = context;
  const event = Promise.race([process.finished, sooner]);
  const wait = within(Math.min(ms, limits.commandMaxTimeoutMs), event, AbortSignal.any([signal, steered]));
  await showing(process, context, wait);
}

/** Waits for its next output. */
export async function untilOutput(process: ManagedProcess, ms: number, context: ToolContext): Promise<void> {
  let heard = (): void => {};
  const printed = new Promise<void>((resolve) => {
    heard = resolve;
  });
  process.on('output', heard);
  await untilEnd(process, ms, context, printed);
  process.off('output', heard);
}

/** Waits until a job with a terminal has printed something, and then rests at a prompt. */
export async function untilPrompt(process: ManagedProcess, ms: number, context: ToolContext): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let heard = (): void => {};
  const resting = new Promise<void>((resolve) => {
    heard = () => {
      clearTimeout(timer);
      if (process.screen?.showsPrompt) timer = setTimeout(resolve, limits.promptQuietMs);
    };
  });
  process.on('output', heard);
  await untilEnd(process, ms, context, resting);
  process.off('output', heard);
  clearTimeout(timer);
}
