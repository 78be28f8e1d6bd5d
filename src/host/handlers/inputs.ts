import { randomUUID } from 'node:crypto';
import { type Authority, sameBinding } from '../../actors/authority.ts';
import type { SessionActor } from '../../actors/session.ts';
import type { Image } from '../../contract/common.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { InputReceipt } from '../../contract/input.ts';
import { limits } from '../../contract/limits.ts';
import type { ValidParams } from '../../contract/methods/table.ts';
import { head, oneLine } from '../../contract/text.ts';
import type { InputRow } from '../../store/rows.ts';
import { handle, storedSession } from './handler.ts';
import { checkImages, checkTextSize, fingerprintOf, reusedId } from './input-content.ts';

type Submission = ValidParams<'inputs.submit'>;

const titleLength = 80;

export const inputHandlers = handle({
  'inputs.submit'(submission, { host, client }) {
    const { sessionId, inputId, text, attachments = [], delivery, targetRunId, binding } = submission;
    checkShape(submission);
    const fingerprint = fingerprintOf(text, attachments, delivery, targetRunId);
    return host.sessions.use(sessionId, async (session) => {
      await checkImages(attachments);
      const known = await findInput(session, inputId);
      if (known && known.fingerprint !== fingerprint) throw reusedId(inputId);
      return receiptOf(known ?? offer(session, submission, fingerprint, client.authorize(binding, 'input')));
    });
  },

  async 'inputs.read'({ sessionId, inputId }, { host }) {
    const row = await host.services.store.read.getFor(sessionId, 'inputs', inputId);
    if (!row) await storedSession(host, sessionId);
    return row ? receiptOf(row) : null;
  },

  'inputs.withdraw': ({ sessionId, inputId }, { host }) =>
    host.sessions.use(sessionId, async (session) => {
      session.queue.get(inputId)?.actor.send({ type: 'input.withdrawn' });
      await session.journal.stored();
      const row = await findInput(session, inputId);
      if (!row) throw notFound('Input', inputId);
      const { state, delivery } = row.input;
      // A repeat gives it back again, since the first answer may have been lost on its way.
      if (state !== 'withdrawn') {
        const cause = delivery === 'steer' ? 'is a steer' : `is already ${state}`;
        throw new TroupeError('conflict', `The Input ${cause}, so it can't be withdrawn.`, { state });
      }
      return { ...receiptOf(row), text: row.content?.text ?? '', attachments: await imagesOf(session, row) };
    }),

  'inputs.resume': ({ sessionId, binding }, { host, client }) =>
    host.sessions.use(sessionId, (session) => {
      const resumed = session.queue.resume(client.authorize(binding, 'input'));
      session.send({ type: 'queue.resumed' });
      return { inputs: resumed.map(({ row }) => receiptOf(row)) };
    }),
});

function checkShape({ text, attachments, delivery, targetRunId }: Submission): void {
  checkTextSize(text);
  if (!/\S/.test(text) && !attachments?.length) {
    throw new TroupeError('invalid_params', 'An Input needs some text or an attachment.');
  }
  const isAimed = delivery === 'steer' || delivery === 'redirect';
  if (isAimed !== (targetRunId !== undefined)) {
    throw new TroupeError(
      'invalid_params',
      'A steer or a redirect needs a `targetRunId`, and no other delivery takes one.',
    );
  }
}

/** Stores a new Input and offers it to the Session's machine, all in one tick. */
function offer(
  session: SessionActor,
  submission: Submission,
  fingerprint: string,
  authority: Authority,
): InputRow {
  const { sessionId, inputId, text, delivery, targetRunId } = submission;
  const { queue, run, info } = session;
  const event = { type: 'input.offered', inputId, delivery, targetRunId, runId: randomUUID() } as const;
  session.admit(event, `deliver this Input as "${delivery}"`);
  if (delivery === 'steer' && run && run.runId === targetRunId && !sameBinding(run.authority, authority)) {
    throw new TroupeError(
      'conflict',
      "A steer must have its Run's own binding. Use a redirect, or queue the Input.",
    );
  }
  if (queue.size >= limits.queuedInputs) {
    const message = `The Session has ${limits.queuedInputs} queued Inputs (queuedInputs). Wait, resume them or withdraw some.`;
    throw new TroupeError('overloaded', message, { limit: 'queuedInputs', max: limits.queuedInputs });
  }

  const attachments = session.transcript.attach(submission.attachments);
  const preview = {
    text: head(text, limits.previewLength).toWellFormed(),
    totalLength: text.length,
    attachments,
  };
  const row: InputRow = {
    input: { sessionId, inputId, delivery, state: 'queued', ...preview },
    seq: session.journal.nextSeq(),
    owner: authority.owner,
    bound: authority.bound !== undefined,
    hasLeasedKey: authority.bound?.credential !== undefined,
    fingerprint,
    content: { text, attachments },
  };
  if (!info.title || info.archived) {
    session.update({ title: info.title || oneLine(text, titleLength).toWellFormed(), archived: false });
  }
  queue.add(row, authority);
  session.send(event);
  return row;
}

async function findInput(
  { id, queue, services }: SessionActor,
  inputId: string,
): Promise<InputRow | undefined> {
  return queue.get(inputId)?.row ?? services.store.read.getFor(id, 'inputs', inputId);
}

function receiptOf({ input }: InputRow): InputReceipt {
  const { sessionId, inputId, delivery, state, parked, runId, entryId } = input;
  return { sessionId, inputId, delivery, state, parked, runId, entryId };
}

async function imagesOf({ id, services }: SessionActor, { content }: InputRow): Promise<Image[]> {
  const rows = await Promise.all(
    (content?.attachments ?? []).map(({ path }) => services.store.read.getFor(id, 'images', path)),
  );
  return rows.flatMap((row) => (row ? [{ mediaType: row.mediaType, data: row.data }] : []));
}
