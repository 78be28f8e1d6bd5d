import type { Services } from '../actors/services.ts';
import type { Store } from '../store/store.ts';
import { endOrphan, Processes } from '../tools/processes/processes.ts';

/** Every managed process has a row from before it begins until it is verified gone. */
export function createProcesses(store: Store): Processes {
  return new Processes({
    started: (record) => store.batch.put('processes', record).done,
    // Its call's result mostly follows.
    ended: ({ id }) => store.batch.delete('processes', id).linger(),
  });
}

/** Ends what a lost Host left running. One that will not end keeps its row, for the next Host to try. */
export async function endOrphans({ store, log }: Services): Promise<void> {
  const ends = (await store.read.all('processes')).map(async (record) => {
    const gone = await endOrphan(record);
    log.info({ pid: record.pid, sessionId: record.sessionId, gone }, 'Found an orphaned process');
    if (gone) store.batch.delete('processes', record.id);
  });
  await Promise.all(ends);
}
