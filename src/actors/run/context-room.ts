import type { SnapshotFrom } from 'xstate';
import { limits } from '../../contract/limits.ts';
import { unlessAborted, within } from '../../contract/waits.ts';
import type { runMachine } from '../../machines/run.ts';
import type { RunParts } from './run-parts.ts';

const text =
  "This turn waits for other Sessions' large requests to end, since together they fill the memory that the Host gives to requests. It then goes on by itself.";

/** Waits until the Host has room for the Run's next request. The Run gives it back as it leaves the states that need it. */
export async function takeContextRoom({ session, runId }: RunParts, signal: AbortSignal): Promise<void> {
  const { transcript, queue, services } = session;
  const hasImages = queue.waiting().some(({ row }) => row.content?.attachments?.length);
  const length = await transcript.lengthOnceLoaded({ length: queue.length, hasImages });
  signal.throwIfAborted();
  const turn = services.contexts.take(transcript, length);
  if (!turn || (await within(limits.contextNoticeMs, turn, signal))) return;
  signal.throwIfAborted();
  if (!session.feed.view.items.some((it) => it.runId === runId && it.text === text))
    transcript.append({ type: 'notice', text, runId });
  await unlessAborted(turn, signal);
}

export function needsContext(state: SnapshotFrom<typeof runMachine>['value']): boolean {
  const step = typeof state === 'object' && 'running' in state && state.running;
  return step === 'preparing' || step === 'requesting' || step === 'compacting';
}
