import { z } from 'zod';
import { id, image, jsonObject } from '../common.ts';
import { delivery, inputReceipt } from '../input.ts';
import { grant, interaction, interactionResponse } from '../interaction.ts';
import { run } from '../run.ts';
import { checkCommand } from '../settings.ts';
import { rights, terms } from '../terms.ts';
import { accepted, bound, nothing, ofRun, presence, read, write } from './declare.ts';

const ofInput = { args: ['sessionId', 'inputId'], params: { sessionId: id, inputId: id } } as const;

export const workMethods = {
  'inputs.submit': {
    ...write({
      doc: 'Stores an Input. With `until`, its Run completes only once that command passes. With `outputSchema`, only once its final reply meets that, as `result.output`. `allow` and `addDirs` hold for its Run and agents alone. The same id with the same content gives its current state; with other content, a `conflict`.',
      ownLock:
        "The Session, but only the Input while a command's handler runs, so that a Stop is not held up.",
      params: {
        sessionId: id,
        inputId: id,
        text: z.string(),
        attachments: z.array(image).optional(),
        delivery: delivery.default('after_turn'),
        targetRunId: id.optional(),
        until: checkCommand.optional(),
        ...terms,
        ...presence,
        ...bound,
      },
      result: inputReceipt,
    }),
    executes: 'input' as const,
  },
  'inputs.read': read({
    doc: 'How an Input stands, or `null`.',
    ...ofInput,
    result: inputReceipt.nullable(),
  }),
  'inputs.withdraw': write({
    doc: 'Takes back a queued Input, and returns it whole. A `conflict` once it is delivered.',
    lock: 'session',
    ...ofInput,
    result: inputReceipt.extend({
      text: z.string(),
      attachments: z.array(image),
      until: z.string().optional(),
      ...terms,
    }),
  }),
  'inputs.resume': {
    ...write({
      doc: 'Lets the parked Inputs go on.',
      lock: 'session',
      args: ['sessionId'],
      params: { sessionId: id, ...bound },
      result: z.object({ inputs: z.array(inputReceipt) }),
    }),
    executes: 'input' as const,
  },

  'runs.read': read({ doc: 'One Run.', ...ofRun, result: run }),
  'runs.await': read({
    doc: 'Waits until a Run has ended. Ending the wait stops no work.',
    ...ofRun,
    result: run,
  }),
  'runs.stop': write({
    doc: 'Asks one Run to stop. `accepted` is not the end.',
    ownLock: "The Session that the Run's row names.",
    ...ofRun,
    result: accepted,
  }),
  'runs.continue': {
    ...write({
      doc: "Goes on, in a new Run, from a Session's latest Run that is `failed`, `interrupted` or `unknown`. It keeps that Run's `until` and `outputSchema`, but not its `allow` or `addDirs`. Idempotent by `requestId`; a `conflict` for any other Run.",
      lock: 'session',
      params: { sessionId: id, runId: id, requestId: id, ...rights, ...presence, ...bound },
      result: z.object({ runId: id }),
    }),
    executes: 'input' as const,
  },
  'runs.startTool': {
    ...write({
      doc: 'Runs one tool through the same gates, with no model. Idempotent by `inputId`; a `conflict` while busy.',
      lock: 'session',
      ownLock: 'Its worktree too, while that is mended.',
      params: { sessionId: id, inputId: id, name: id, input: jsonObject, ...bound },
      result: z.object({ runId: id }),
    }),
    executes: 'tool' as const,
  },

  'interactions.list': read({
    doc: 'The pending Interactions, of one Session or of all.',
    params: { sessionId: id.optional() },
    result: z.array(interaction),
  }),
  'interactions.read': read({
    doc: 'One Interaction, pending or not.',
    args: ['requestId'],
    params: { requestId: id },
    result: interaction,
  }),
  'interactions.respond': write({
    doc: 'Answers. The first valid answer wins; a late, repeated or unknown one is not `accepted`.',
    ownLock: "The Session that the Interaction's row names.",
    args: ['requestId', 'response'],
    params: { requestId: id, response: interactionResponse },
    result: accepted,
  }),
  'permissions.listGrants': read({ doc: 'What was allowed for good.', params: {}, result: z.array(grant) }),
  'permissions.revokeGrant': write({ doc: 'Takes one back.', args: ['id'], params: { id }, result: nothing }),
};
