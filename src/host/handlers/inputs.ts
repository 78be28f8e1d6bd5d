import type { SessionActor } from '../../actors/session.ts';
import type { Image } from '../../contract/common.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import type { InputRow } from '../../store/rows.ts';
import { handle, storedSession } from './handler.ts';
import { checkTextSize, fingerprintOf } from './input-content.ts';
import { standingOf, submit } from './submit.ts';

type Submission = ValidParams<'inputs.submit'>;

export const inputHandlers = handle({
  'inputs.submit'(submission, call) {
    const { text, attachments = [], delivery, targetRunId, until, allow, addDirs, outputSchema } = submission;
    checkShape(submission);
    if (until && !call.host.services.tools.some(({ descriptor }) => descriptor.name === 'bash'))
      throw new TroupeError(
        'invalid_params',
        '`until` is run by the bash tool, which this Host was not given.',
      );
    // What is not given adds nothing, so that an Input that an earlier release stored is still known.
    const more = [until, allow && { allow }, addDirs && { addDirs }, outputSchema && { outputSchema }];
    const fingerprint = fingerprintOf(text, attachments, delivery, targetRunId, ...more.filter(Boolean));
    const { prompts, mcp } = call.host.features;
    return submit(
      call,
      'input',
      { ...submission, fingerprint },
      async (project) =>
        (await prompts.named(project, text)) ?? mcp.attaching(project, submission.sessionId, text),
    );
  },

  async 'inputs.read'({ sessionId, inputId }, { host }) {
    const row = await host.services.store.read.getFor(sessionId, 'inputs', inputId);
    if (!row) await storedSession(host, sessionId);
    return row ? standingOf(row) : null;
  },

  async 'inputs.withdraw'({ inputId }, { session }) {
    session.queue.get(inputId)?.actor.send({ type: 'input.withdrawn' });
    await session.journal.stored();
    const row = await session.queue.find(inputId);
    if (!row) throw notFound('message', inputId);
    const { state, delivery, until } = row.input;
    // A repeated call returns the Input again, since the first answer may have been lost on its way.
    if (state !== 'withdrawn') {
      const cause = delivery === 'steer' ? 'is a steer' : `is already ${state}`;
      throw new TroupeError('conflict', `The message ${cause}, so it can't be withdrawn.`, { state });
    }
    const attachments = await imagesOf(session, row);
    const text = row.content?.text ?? '';
    return { ...standingOf(row), text, attachments, ...(until && { until }), ...row.terms };
  },

  'inputs.resume'({ binding }, { client, session }) {
    const resumed = session.queue.resume(client.authorize(binding, 'input'));
    session.send({ type: 'queue.resumed' });
    return { inputs: resumed.map(({ row }) => standingOf(row)) };
  },
});

function checkShape({ text, attachments, delivery, targetRunId }: Submission): void {
  checkTextSize(text);
  if (!/\S/.test(text) && !attachments?.length) {
    throw new TroupeError('invalid_params', 'A message needs some text or an attachment.');
  }
  const isAimed = delivery === 'steer' || delivery === 'redirect';
  if (isAimed !== (targetRunId !== undefined)) {
    throw new TroupeError(
      'invalid_params',
      'A steer or a redirect needs a `targetRunId`, and no other delivery takes one.',
    );
  }
}

async function imagesOf({ id, services }: SessionActor, { content }: InputRow): Promise<Image[]> {
  const rows = await Promise.all(
    (content?.attachments ?? []).map(({ path }) => services.store.read.getFor(id, 'images', path)),
  );
  return rows.flatMap((row) => (row ? [{ mediaType: row.mediaType, data: row.data }] : []));
}
