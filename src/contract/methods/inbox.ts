import { z } from 'zod';
import { id } from '../common.ts';
import { inbox } from '../inbox.ts';
import { nothing, read, write } from './declare.ts';

export const inboxMethods = {
  'sessions.inbox': read({
    doc: 'Every Session that waits, has ended unseen or works, with its Project, receipt, cost and prompts.',
    params: {},
    result: inbox,
  }),
  'sessions.markSeen': write({
    doc: 'Takes an ended Session out of the inbox. With `runId`, only if that Run is still the one that is unseen.',
    lock: 'session',
    args: ['sessionId'],
    params: { sessionId: id, runId: id.optional() },
    result: nothing,
  }),
  'sessions.setShown': write({
    doc: 'Says whether a person has this Session in sight, until the connection ends. What has ended there, or ends meanwhile, is seen.',
    lock: 'sessionId',
    args: ['sessionId', 'isShown'],
    params: { sessionId: id, isShown: z.boolean() },
    result: nothing,
  }),
};
