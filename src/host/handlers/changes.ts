import { handle } from './handler.ts';

export const files = (): Promise<typeof import('../history/files.ts')> => import('../history/files.ts');

export const changeHandlers = handle({
  // Without the Session's lock, since making the diffs must not hold up a Stop.
  'sessions.changes': async (params, { host, client }) =>
    (await files()).readChanges(await host.sessions.open(params.sessionId), params, client.greeting?.env),

  'sessions.previewRestore': async ({ sessionId, ...target }, { host }) =>
    (await files()).previewRestore(await host.sessions.open(sessionId), target),

  'sessions.undoFiles': async ({ paths }, { session }) => (await files()).restore(session, { paths }),

  'sessions.redoFiles': async ({ paths }, { session }) =>
    (await files()).restore(session, { paths, isRedo: true }),

  'sessions.commit': async (params, call) => (await import('./commit.ts')).commit(params, call),
});
