import { actorKey, type Trace } from '../contract/trace.ts';
import type { ProductClient } from './product-client.ts';

export interface ReadTrace extends Trace {
  cursor: string;
}

/** A Run's whole trace. Given an earlier one it reads only what is new, and gives the same if nothing is. */
export async function readTrace(
  client: ProductClient,
  runId: string,
  earlier?: ReadTrace,
): Promise<ReadTrace> {
  const transitions = [...(earlier?.transitions ?? [])];
  const actors = new Map(earlier?.actors.map((actor) => [actorKey(actor), actor]));
  let cursor = earlier?.cursor;
  for (;;) {
    const page = await client.inspect.trace(runId, { cursor });
    cursor = page.cursor;
    transitions.push(...page.transitions);
    for (const actor of page.actors) actors.set(actorKey(actor), actor);
    if (page.more) continue;
    return cursor === earlier?.cursor ? earlier : { transitions, actors: [...actors.values()], cursor };
  }
}
