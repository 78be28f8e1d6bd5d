import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { z } from 'zod';
import { newSessionRow } from '../../actors/session-row.ts';
import { toItem } from '../../contract/entry.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import type { Session } from '../../contract/session.ts';
import type { SettingsOverrides, SettingsPatch } from '../../contract/settings.ts';
import { busySessions, unseenSessionIds } from '../../store/inbox.ts';
import { listSessions } from '../../store/queries.ts';
import { eraseHidden } from '../../store/whole-sessions.ts';
import { draftsOf } from '../../transport/profile.ts';
import type { HostCore } from '../core.ts';
import { worktrees } from '../features/worktrees/handlers.ts';
import { handle, type LockedSessionContext, storedProject, storedSession } from './handler.ts';
import { checkTextSize } from './input-content.ts';
import { defaultPageSize, fromCursor, pageOf, toCursor } from './paging.ts';
import { withProjects } from './projects.ts';

const listPosition = z.tuple([z.number(), z.string()]);

export const sessionHandlers = handle({
  async 'sessions.create'({ sessionId: id = randomUUID(), ...params }, { host }) {
    const { session, isNew } = await host.locks.hold(id, () => storeSession(host, id, params));
    if (!session.worktree) return session;
    // The row comes first, so that a crash leaves no folder that nothing names. A repeat, or its first Run, makes the rest.
    const { mendWorktree, deleteWithWorktree } = await worktrees();
    const { workDir: projectDir } = await storedProject(host, session.projectId);
    try {
      await mendWorktree(host, { ...session.worktree, projectDir });
    } catch (error) {
      // If this fails too, the Session is in the list for a person to delete.
      if (isNew) await deleteWithWorktree(host, id, session.worktree.root, false).catch(() => {});
      throw error;
    }
    return session;
  },

  'sessions.read': async ({ sessionId }, { host }) => (await storedSession(host, sessionId)).session,

  async 'sessions.list'({ projectId, archived = false, cursor, limit = defaultPageSize }, { host }) {
    if (projectId) await storedProject(host, projectId);
    const scope = ['sessions', projectId ?? '', String(archived)];
    const after = fromCursor(cursor, scope, listPosition);
    const found = await listSessions(host.services.store.read, { projectId, archived }, after, limit + 1);
    const { rows, nextCursor } = pageOf(found, limit, ({ session }) =>
      toCursor(scope, [session.updatedAt, session.id]),
    );
    return { sessions: rows.map(({ session }) => session), nextCursor };
  },

  async 'sessions.awaitChange'({ after }, { host, signal }) {
    const { store } = host.services;
    const version = await host.sessions.listChanges.after(after, signal);
    await store.settled();
    host.requireOpen();
    const [busy, unseenIds] = await Promise.all([
      busySessions(store.read),
      unseenSessionIds(store.read, limits.inboxUnseen),
    ]);
    return { version, busy: busy.map(({ session }) => session), unseenIds };
  },

  'sessions.update': ({ title }, { session }) => session.update({ title: title ?? session.info.title }),
  'sessions.archive': (_, { session }) => session.update({ archived: true }),
  'sessions.unarchive': (_, { session }) => session.update({ archived: false }),

  async 'sessions.delete'({ sessionId, discardWorktree = false }, { host, client }) {
    const { worktree } = (await storedSession(host, sessionId)).session;
    await host.services.store.reserve.lend(async () => {
      if (worktree) {
        await (await worktrees()).deleteWithWorktree(host, sessionId, worktree.root, discardWorktree);
        await host.features.mcp.dropRemovedWorktree(worktree);
      } else await host.sessions.delete(sessionId);
    });
    await rm(draftsOf(host.paths, sessionId), { recursive: true, force: true, maxRetries: 3 });
    await host.features.mcp.setOwn(sessionId, {}, client);
    return {};
  },

  'sessions.getSettings': async ({ sessionId }, { host }) => (await storedSession(host, sessionId)).settings,

  async 'sessions.getSettingsVersioned'({ sessionId }, { host }) {
    const { settingsRevision: revision, settings: value } = await storedSession(host, sessionId);
    return { revision, value };
  },

  'sessions.updateSettings': ({ patch }, call) => updateSettings(call, patch).value,
  'sessions.updateSettingsVersioned': ({ patch, expectedRevision }, call) =>
    updateSettings(call, patch, expectedRevision),

  'sessions.appendNotice': {
    check: ({ content }) => checkTextSize(content),
    run: ({ content: text }, { session }) => toItem(session.transcript.append({ type: 'notice', text })),
  },
});

async function storeSession(
  host: HostCore,
  id: string,
  { projectId, title = '', settings = {}, worktree: wantsWorktree = false }: ValidParams<'sessions.create'>,
): Promise<{ session: Session; isNew: boolean }> {
  const { store, clock } = host.services;
  const known = (await store.read.get('sessions', id))?.session;
  if (known && known.projectId !== projectId)
    throw new TroupeError('conflict', 'A Session of another Project has that id. Choose another.');
  if (known && wantsWorktree && !known.worktree)
    throw new TroupeError('conflict', 'A Session with no worktree has that id. Choose another.');
  if (known) return { session: known, isNew: false };
  const chosen = withProvider(host.environment, settings, {});
  const own = wantsWorktree && {
    worktree: await (await worktrees()).nameWorktree(
      (await storedProject(host, projectId)).workDir,
      host.services,
    ),
  };
  await eraseHidden(store, id);
  const row = newSessionRow({ id, projectId, title, ...own }, chosen, clock.now());
  const { done } = await withProjects(host, async () => {
    await storedProject(host, projectId);
    return store.batch.put('sessions', row);
  });
  await done;
  return { session: row.session, isNew: true };
}

function updateSettings(
  { host, session: { journal, settings } }: LockedSessionContext,
  patch: SettingsPatch,
  expectedRevision?: number,
): { revision: number; value: SettingsOverrides } {
  const revision = journal.row.settingsRevision;
  if (expectedRevision === undefined || expectedRevision === revision)
    return settings.update(withProvider(host.environment, patch, journal.row.settings));
  throw new TroupeError('conflict', 'The settings have changed since that revision. Read them again.', {
    revision,
  });
}

/** Parts a `provider/model` into its two settings, and refuses a provider that can't be used. */
function withProvider<Patch extends SettingsPatch>(
  environment: HostCore['environment'],
  patch: Patch,
  before: SettingsOverrides,
): Patch {
  const below = environment.settingsOf(patch.provider === null ? {} : before).provider;
  const named = environment.split(
    { provider: patch.provider ?? undefined, model: patch.model ?? undefined },
    below,
  );
  if (!named.provider) return patch;
  environment.provider(named.provider);
  return { ...patch, provider: named.provider, ...(named.model && { model: named.model }) };
}
