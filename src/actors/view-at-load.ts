import { createView } from '../contract/reducer.ts';
import type { View } from '../contract/view.ts';
import type { StoredSession } from '../store/queries.ts';
import type { SessionRow } from '../store/rows.ts';
import { jobsIn, runningOf } from './jobs.ts';
import type { Services } from './services.ts';

/** A Session's rows, and the links and jobs that outlived its unloading. An agent has the settings of its `root`. */
export function viewAtLoad(stored: StoredSession, root: SessionRow, services: Services): View {
  const { row, items, queue, runs, interactions } = stored;
  const agents = stored.agents.map(({ agent }) => agent);
  const links = services.sandboxes.find(row.session.id)?.links ?? [];
  const jobs = runningOf(jobsIn(services.processes, row.session.id, agents));
  return createView({
    session: row.session,
    settings: services.environment.settingsOf(root.settings),
    head: row.head?.id ?? null,
    items,
    queue: queue.map(({ input }) => input),
    interactions,
    runs: runs.map(({ run: { result: _, ...summary } }) => summary),
    agents,
    ...(links.length > 0 && { links }),
    ...(jobs.length > 0 && { jobs }),
  });
}
