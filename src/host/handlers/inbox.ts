import type { InboxEntry } from '../../contract/inbox.ts';
import { inboxOrder } from '../../contract/inbox-order.ts';
import type { Interaction } from '../../contract/interaction.ts';
import { limits } from '../../contract/limits.ts';
import { withDistinctNames } from '../../contract/project-names.ts';
import { oneLine } from '../../contract/text.ts';
import { busySessions, countUnseen, unseenSessions } from '../../store/inbox.ts';
import { pendingInteractions } from '../../store/queries.ts';
import { costOf, type SessionRow } from '../../store/rows.ts';
import type { HostCore } from '../core.ts';
import { handle } from './handler.ts';
import { fitting } from './paging.ts';

export const inboxHandlers = handle({
  async 'sessions.inbox'(_, { host, signal }) {
    const { store } = host.services;
    const version = await host.sessions.listChanges.after(undefined, signal);
    await store.settled();
    // Not the connection that Runs read from, so that none waits behind this.
    const read = await store.read.slow();
    const [busy, unseen, unseenCount, pending, projects] = await Promise.all([
      busySessions(read),
      unseenSessions(read, limits.inboxUnseen),
      countUnseen(read),
      pendingInteractions(read),
      read.all('projects').then(withDistinctNames),
    ]);
    const sent = new Set<Interaction>(fitting(pending));
    const entries: InboxEntry[] = [];
    // One that ended between the two reads is in both.
    for (const row of new Map([...busy, ...unseen].map((it) => [it.session.id, it])).values()) {
      const { session } = row;
      const project = projects.find(({ projectId }) => projectId === session.projectId);
      if (!project) continue;
      const { projectId, displayName, workDir } = project;
      const asked = session.status === 'idle' ? [] : pending.filter((it) => it.sessionId === session.id);
      const prompts = asked.filter((it) => sent.has(it));
      entries.push({
        session,
        project: { projectId, displayName, workDir },
        ...(session.status === 'idle' ? await endOf(host, row) : workOf(host, row)),
        cost: costOf(row.totals),
        prompts,
        morePrompts: asked.length - prompts.length,
      });
    }
    return {
      version,
      entries: entries.sort(inboxOrder),
      moreUnseen: Math.max(0, unseenCount - unseen.length),
    };
  },

  'sessions.markSeen'({ runId }, { host, session }) {
    host.sessions.unseen.clear(session, runId);
    return {};
  },

  async 'sessions.setShown'({ sessionId, isShown }, { host: { sessions }, client }) {
    if (!isShown) sessions.unseen.hide(client, sessionId);
    else {
      const session = await sessions.open(sessionId);
      if (client.isOpen) sessions.unseen.show(client, session);
      await session.journal.stored();
    }
    return {};
  },
});

type Outcome = Pick<InboxEntry, 'ended' | 'receipt'>;

async function endOf({ services }: HostCore, { unseenRunId = '' }: SessionRow): Promise<Outcome> {
  const run = (await (await services.store.read.slow()).find('runs', unseenRunId))?.run;
  if (!run) return {};
  const { runId, phase, since: at, error, result, receipt } = run;
  const text = oneLine(error?.message ?? result?.text ?? '', limits.inboxTextLength).toWellFormed();
  return { ended: { runId, phase, at, text }, receipt };
}

/** With no Run of its own, a Session's work is that of its first agent or workflow that is active. */
function workOf({ sessions }: HostCore, { session }: SessionRow): Outcome {
  const live = sessions.find(session.id);
  const runId = live?.run?.runId ?? live?.agents.active[0]?.turn?.runId;
  return { receipt: runId ? live?.receipts.of(runId) : undefined };
}
