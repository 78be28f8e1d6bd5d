import { randomUUID } from 'node:crypto';
import type { Expansion } from '../contract/entry.ts';
import { TroupeError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { ValidParams } from '../contract/methods/table.ts';
import { head, oneLine } from '../contract/text.ts';
import type { InputRow } from '../store/rows.ts';
import { type Authority, presenceOf, sameBinding, sameTerms } from './authority.ts';
import type { SessionActor } from './session.ts';

/** `fingerprint` tells a repeat from a conflict, where the id is a client's. */
export type InputOffer = Omit<ValidParams<'inputs.submit'>, 'sessionId' | 'binding'> & {
  fingerprint?: string;
  /** What the model gets in place of a `text` that names a skill or command. */
  expansion?: Expansion & { isFromFile: boolean };
};

const titleLength = 80;

/** Stores a new Input and offers it to the Session's machine, all in one tick. */
export function offer(session: SessionActor, offered: InputOffer, authority: Authority): InputRow {
  const { inputId, text, delivery, targetRunId, until, expansion, fingerprint = '' } = offered;
  const { id: sessionId, queue, run, info } = session;
  const event = { type: 'input.offered', inputId, delivery, targetRunId, runId: randomUUID() } as const;
  session.admit(event, `deliver this message as "${delivery}"`);
  if (delivery === 'steer' && run && run.runId === targetRunId && !sameBinding(run.authority, authority)) {
    throw new TroupeError(
      'conflict',
      "A steer must have its turn's own binding. Use a redirect, or queue the message.",
    );
  }
  if (delivery === 'steer' && run && authority.terms && !sameTerms(run.authority, authority)) {
    throw new TroupeError(
      'conflict',
      "A steer can't change its turn's `allow`, `addDirs` or `outputSchema`. Use a redirect, or queue the message.",
    );
  }
  queue.requireRoom({ text, expansion: expansion?.text });

  const attachments = session.transcript.attach(offered.attachments);
  const preview = {
    text: head(text, limits.previewLength).toWellFormed(),
    totalLength: text.length,
    attachments,
  };
  const row: InputRow = {
    input: { sessionId, inputId, delivery, state: 'queued', ...preview, ...(until && { until }) },
    seq: session.journal.nextSeq(),
    owner: authority.owner,
    bound: authority.bound !== undefined,
    hasLeasedKey: authority.bound?.credential !== undefined,
    ...presenceOf(authority),
    terms: authority.terms,
    fingerprint,
    content: {
      text,
      attachments,
      expansion: expansion?.text,
      inserts: expansion?.inserts,
      runWith: expansion?.runWith,
    },
    isFromFile: expansion?.isFromFile,
  };
  if (!info.title || info.archived) {
    session.update({ title: info.title || titleFrom(text), archived: false });
  }
  queue.add(row, authority);
  session.send(event);
  return row;
}

export function titleFrom(text: string): string {
  return oneLine(text, titleLength).toWellFormed();
}
