// What `troupe -p` and the editor bridge both do with a prompt that waits.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProductClient } from '../client/node.ts';
import { hasCode } from '../contract/errors.ts';
import type { InputReceipt } from '../contract/input.ts';
import type { Interaction } from '../contract/interaction.ts';
import type { View } from '../contract/view.ts';

/** Whether it is this Input, queued behind other work and not parked. */
export function waitsAs(inputId: string): (input: InputReceipt) => boolean {
  return (input) => input.inputId === inputId && input.state === 'queued' && !input.parked;
}

export function isPending({ requestId }: Interaction, view: View): boolean {
  return view.interactions.some((other) => other.requestId === requestId);
}

/** Withdraws an Input that still waits, and else stops its Run. */
export async function takeBack(client: ProductClient, accepted: InputReceipt): Promise<void> {
  const { sessionId, inputId } = accepted;
  let { runId } = accepted;
  if (!runId) {
    try {
      await insist(() => client.inputs.withdraw(sessionId, inputId));
    } catch (error) {
      if (!hasCode(error, 'conflict')) throw error;
      runId = (await client.inputs.read(sessionId, inputId))?.runId;
    }
  }
  const id = runId;
  if (id) await insist(() => client.runs.stop(id));
}

/** The client never resends a write, but these are harmless to repeat. The Watch decides when to give up. */
export async function insist<Result>(write: () => Promise<Result>): Promise<Result> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!hasCode(error, 'outcome_unknown', 'host_unavailable')) throw error;
      await sleep(200);
    }
  }
}
