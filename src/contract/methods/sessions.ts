import { z } from 'zod';
import { count, id, image, paging } from '../common.ts';
import { anchor, durableEvent, sessionEvent } from '../events.ts';
import { item, textPage } from '../item.ts';
import { limits } from '../limits.ts';
import { session } from '../session.ts';
import { settingsOverrides, settingsPatch } from '../settings.ts';
import { view } from '../view.ts';
import { mergeReport, worktreeStatus } from '../worktree.ts';
import { accepted, internal, nothing, read, write } from './declare.ts';

export const title = z.string().max(limits.nameLength);
export const ofSession = { args: ['sessionId'], params: { sessionId: id } } as const;
export const textPart = {
  part: z.enum(['text', 'input', 'diff', 'output']).optional(),
  offset: count.optional(),
};
const versioned = z.object({ revision: count, value: settingsOverrides });

export const sessionMethods = {
  'sessions.create': write({
    doc: 'Creates a Session. With a `sessionId` that exists in that Project, returns that one. With `worktree` it gets a git worktree and a branch of its own.',
    ownLock: 'The new id, which the Host may choose, and the Projects while its row is staged.',
    params: {
      projectId: id,
      sessionId: id.optional(),
      title: title.optional(),
      settings: settingsOverrides.optional(),
      worktree: z.boolean().optional(),
    },
    result: session,
  }),
  'sessions.read': read({ doc: 'One Session.', ...ofSession, result: session }),
  'sessions.list': read({
    doc: 'Sessions, the most recently active first. `archived` lists the archived ones instead.',
    params: { projectId: id.optional(), archived: z.boolean().optional(), ...paging },
    result: z.object({ sessions: z.array(session), nextCursor: z.string().optional() }),
  }),
  'sessions.awaitChange': read({
    doc: 'Resolves once the lists of Sessions and Projects are no longer at the version `after`. `busy` are the Sessions that work or wait, and `unseenIds` those of the latest that ended unseen.',
    params: { after: id.optional() },
    result: z.object({ version: id, busy: z.array(session), unseenIds: z.array(id) }),
  }),
  'sessions.update': write({
    doc: 'Renames a Session. With no `title` it only marks it as updated.',
    lock: 'session',
    args: ['sessionId'],
    params: { sessionId: id, title: title.optional() },
    result: session,
  }),
  'sessions.archive': write({
    doc: 'Takes a Session out of the list.',
    lock: 'session',
    ...ofSession,
    result: session,
  }),
  'sessions.unarchive': write({ doc: 'Puts it back.', lock: 'session', ...ofSession, result: session }),
  'sessions.delete': write({
    doc: 'Deletes a Session and all that is stored for it, and ends its jobs. A `conflict` while it is busy, and while its worktree holds unmerged work, unless `discardWorktree` is set.',
    ownLock: 'Its worktree first, if it has one, and then the Session until its rows are erased.',
    args: ['sessionId'],
    params: { sessionId: id, discardWorktree: z.boolean().optional() },
    result: nothing,
  }),
  'sessions.getSettings': read({ doc: 'What a Session overrides.', ...ofSession, result: settingsOverrides }),
  'sessions.getSettingsVersioned': read({
    doc: 'The same, with a revision.',
    ...ofSession,
    result: versioned,
  }),
  'sessions.updateSettings': write({
    doc: 'Changes the overrides, from the next provider request on. An absent key stays, and `null` clears.',
    lock: 'session',
    args: ['sessionId', 'patch'],
    params: { sessionId: id, patch: settingsPatch },
    result: settingsOverrides,
  }),
  'sessions.updateSettingsVersioned': write({
    doc: 'The same, but a `conflict` if the revision is stale.',
    lock: 'session',
    args: ['sessionId', 'patch'],
    params: { sessionId: id, patch: settingsPatch, expectedRevision: count },
    result: versioned,
  }),
  'sessions.appendNotice': write({
    doc: 'Stores an item that people see and the model never does.',
    lock: 'session',
    args: ['sessionId'],
    params: { sessionId: id, content: z.string().min(1) },
    result: item,
  }),
  'sessions.cancel': write({
    doc: 'The Stop button. Idempotent by `requestId`, and a `conflict` if another Run is active by now.',
    lock: 'session',
    params: { sessionId: id, expectedRunId: id, requestId: id },
    result: accepted,
  }),
  'sessions.readItem': read({
    doc: "Pages an item's whole text, or a tool's input, diff or kept output, by UTF-16 offset.",
    ownLock: 'The Session, only for an item that is not stored yet.',
    args: ['sessionId', 'itemId'],
    params: { sessionId: id, itemId: id, ...textPart },
    result: textPage,
  }),
  'sessions.readAttachment': read({
    doc: 'The bytes of an image, in base64.',
    args: ['sessionId', 'path'],
    params: { sessionId: id, path: id },
    result: image,
  }),
  'sessions.subscribe': internal(
    read({
      doc: "Starts, or restarts, this connection's one subscription to a Session. Later events may overtake the reply.",
      lock: 'session',
      params: { sessionId: id, anchor: anchor.optional() },
      result: z.discriminatedUnion('mode', [
        /** `events` are all that the client missed. */
        z.object({ mode: z.literal('stream_resume'), anchor, events: z.array(sessionEvent) }),
        /** On `persistent_fallback` the client's durable events still hold, and `readEvents` has the rest. */
        z.object({ mode: z.enum(['persistent_fallback', 'full_reload']), anchor, view }),
      ]),
    }),
  ),
  'sessions.unsubscribe': internal(
    write({ doc: 'Ends it.', lock: 'sessionId', ...ofSession, result: nothing }),
  ),
  'sessions.readEvents': internal(
    read({
      doc: 'Durable events after a number, oldest first. Their items are as they stand now.',
      params: { sessionId: id, afterSeq: count },
      result: z.object({ events: z.array(durableEvent), more: z.boolean() }),
    }),
  ),
};

export const worktreeMethods = {
  'sessions.readWorktree': read({
    doc: "What a Session's worktree holds that would be lost with it.",
    ...ofSession,
    result: worktreeStatus,
  }),
  'sessions.mergeWorktree': write({
    doc: "Brings an idle Session's commits and loose changes into the branch that its Project has checked out. Otherwise a `conflict` names the files, in `details.conflicts` too, and nothing is changed.",
    lock: 'session',
    ownLock: 'The repository too, since other Sessions merge into it.',
    ...ofSession,
    result: mergeReport,
  }),
};
