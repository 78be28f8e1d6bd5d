import { z } from 'zod';
import { restoreReport } from '../changes.ts';
import { count, id, paging, time } from '../common.ts';
import { item, textPage } from '../item.ts';
import { limits } from '../limits.ts';
import { session } from '../session.ts';
import { bound, read, write } from './declare.ts';
import { ofSession, textPart, title } from './sessions.ts';

/** A place in the history, good until the head is moved. */
export const historyBoundary = z.object({ entryId: id, sourceRevision: count });
export type HistoryBoundary = z.infer<typeof historyBoundary>;

/** Paths to undo although it is not known who changed them. */
export const choose = z.array(z.string().min(1)).optional();

const query = { query: z.string().min(1).max(limits.previewLength), limit: paging.limit };
const hit = z.object({
  sessionId: id,
  title: z.string(),
  itemId: id,
  type: item.shape.type,
  snippet: z.string(),
  at: time,
});
const moved = z.object({ head: id.nullable(), revision: count });

export const historyMethods = {
  'sessions.readHistory': read({
    doc: 'The active branch: the newest page first, oldest to newest within it.',
    args: ['sessionId'],
    params: { sessionId: id, ...paging },
    result: z.object({
      items: z.array(item.extend({ historyBoundary })),
      /** Changes when the head is moved, not when entries are added. */
      revision: count,
      sourceRevision: count,
      status: z.enum(['resolved', 'partial', 'ambiguous']),
      issues: z.array(z.string()),
      nextCursor: z.string().optional(),
    }),
  }),
  'sessions.readHistoryEntry': read({
    doc: 'Pages any entry, on any branch, as `readItem` does.',
    ownLock: 'The Session, only for an item that is not stored yet.',
    args: ['sessionId', 'entryId'],
    params: { sessionId: id, entryId: id, ...textPart },
    result: textPage,
  }),
  'sessions.searchHistory': read({
    doc: "Finds plain text in a Session's active branch, the newest first.",
    args: ['sessionId'],
    params: { sessionId: id, ...query },
    result: z.object({ hits: z.array(hit) }),
  }),
  'sessions.search': read({
    doc: 'The same, across Sessions.',
    params: { projectId: id.optional(), ...query },
    result: z.object({ hits: z.array(hit) }),
  }),
  'sessions.find': read({
    doc: 'The Sessions, archived or not, that have every word of `query` in their title, and then those that have them in one item. Each comes once.',
    params: { projectId: id.optional(), ...query },
    result: z.object({
      found: z.array(
        z.object({ session, hit: hit.pick({ itemId: true, snippet: true, at: true }).optional() }),
      ),
      hasMore: z.boolean(),
    }),
  }),
  'sessions.forkSession': write({
    doc: 'A new Session through that entry or, for Retry, `before` it. Idempotent by `newSessionId`.',
    ownLock: 'The Session and the new id, in the order of the two ids.',
    args: ['sessionId'],
    params: {
      sessionId: id,
      historyBoundary,
      before: z.boolean().optional(),
      newSessionId: id.optional(),
      title: title.optional(),
    },
    result: session,
  }),
  'sessions.rewindSession': write({
    doc: "Moves an idle Session's head to that entry, or `before` it. `restoreFiles` undoes what it changed since.",
    lock: 'session',
    args: ['sessionId'],
    params: {
      sessionId: id,
      historyBoundary,
      expectedHead: id.nullable(),
      before: z.boolean().optional(),
      restoreFiles: z.boolean().optional(),
      choose,
    },
    result: moved.extend(restoreReport.shape),
  }),
  'sessions.readLineage': read({
    doc: 'The tip of every branch, abandoned ones included, the newest first.',
    ...ofSession,
    result: moved.extend({
      /** Where the head was before the last rewind with files, while nothing has come since. */
      redoLeafId: id.optional(),
      branches: z.array(
        z.object({
          leafId: id,
          active: z.boolean(),
          length: count,
          text: z.string(),
          /** The start of the last message that a person sent on it. */
          asked: z.string(),
          at: time,
        }),
      ),
    }),
  }),
  'sessions.selectBranch': write({
    doc: "Moves an idle Session's head to an entry of any branch. `restoreFiles` has the files follow, which redoes a rewind.",
    lock: 'session',
    args: ['sessionId'],
    params: {
      sessionId: id,
      leafId: id,
      expectedHead: id.nullable().optional(),
      restoreFiles: z.boolean().optional(),
      choose,
    },
    result: moved.extend(restoreReport.shape),
  }),
  'sessions.compact': {
    ...write({
      doc: "Shortens an idle Session's context with a summary. The history stays whole.",
      ownLock: 'The Session, only while the Run is started.',
      args: ['sessionId'],
      params: { sessionId: id, instructions: z.string().max(limits.itemLength).optional(), ...bound },
      result: z.object({
        compacted: z.boolean(),
        tokensBefore: count,
        tokensAfter: count,
        /** The summary. */
        entryId: id.optional(),
      }),
    }),
    executes: 'compaction' as const,
  },
  'sessions.ask': {
    ...write({
      doc: "Answers a side question from a Session's context, busy or not, and runs no tool. Only its cost is kept, which counts toward an active Run's `maxCostUsd`. Ending the wait cancels it.",
      args: ['sessionId', 'question'],
      params: { sessionId: id, question: z.string().trim().min(1), ...bound },
      result: z.object({ text: z.string() }),
    }),
    executes: 'input' as const,
  },
};
