import { z } from 'zod';
import { commit, restoreReport, sessionChanges } from '../changes.ts';
import { id, someText } from '../common.ts';
import { bound, read, write } from './declare.ts';
import { choose, historyBoundary } from './history.ts';

const paths = z.array(z.string().min(1)).min(1);
const ofFiles = { args: ['sessionId'], params: { sessionId: id, paths }, result: restoreReport } as const;

export const changeMethods = {
  'sessions.changes': read({
    doc: 'The files that a Session and its agents, or one Run of it, changed and has not undone.',
    args: ['sessionId'],
    params: { sessionId: id, runId: id.optional(), path: z.string().min(1).optional() },
    result: sessionChanges,
  }),
  'sessions.previewRestore': read({
    doc: 'What a rewind (`historyBoundary`), `selectBranch` (`leafId`) or `undoFiles` (`paths`) would do to the files.',
    args: ['sessionId'],
    params: {
      sessionId: id,
      historyBoundary: historyBoundary.optional(),
      before: z.boolean().optional(),
      leafId: id.optional(),
      paths: paths.optional(),
      /** With `paths`: what `redoFiles` would do. */
      isRedo: z.boolean().optional(),
      choose,
    },
    result: restoreReport,
  }),
  'sessions.undoFiles': write({
    doc: 'Undoes all that an idle Session changed in those files. The conversation stays.',
    lock: 'session',
    ...ofFiles,
  }),
  'sessions.redoFiles': write({
    doc: 'Brings back what `undoFiles` undid in those files.',
    lock: 'session',
    ...ofFiles,
  }),
  'sessions.commit': {
    ...write({
      doc: "Commits those files of `projects.diff`, and nothing else that is staged. Git runs with its hooks as a person's own command, through the gate and in the sandbox. A `conflict` while busy, if a file is no longer that `version`, if a hook stages anything else, or if git refuses. Idempotent by `requestId`.",
      ownLock: 'The Session, only until git is started, so that a Stop is not held up.',
      args: ['sessionId'],
      params: {
        sessionId: id,
        requestId: id,
        message: someText.refine((text) => !text.includes('\0'), 'Git takes no NUL character'),
        files: z.array(z.object({ path: z.string().min(1), version: z.string() })).min(1),
        ...bound,
      },
      result: commit.extend({
        /** What git and its hooks printed. */
        output: z.string(),
      }),
    }),
    executes: 'commit' as const,
  },
};
