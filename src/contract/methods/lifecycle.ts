import { z } from 'zod';
import { id } from '../common.ts';
import { exitReceipt } from '../exit.ts';
import { read, write } from './declare.ts';

export const lifecycleMethods = {
  'lifecycle.requestExit': write({
    doc: "Ends this client's own work and, where nothing else holds it, the Host. Repeating it retries it.",
    ownLock: "The client's Exits, so that a repeat finds the first.",
    params: { requestId: id, shutdownHost: z.boolean().default(false) },
    result: exitReceipt,
  }),
  'lifecycle.readExit': read({
    doc: "The report of one of this client's Exits.",
    args: ['requestId'],
    params: { requestId: id },
    result: exitReceipt,
  }),
  'lifecycle.listPendingExits': read({
    doc: "This client's Exits whose cleanup has not succeeded.",
    params: {},
    result: z.array(exitReceipt),
  }),
};
