// Sends what a person wrote so that it is never lost and never counts twice.
// A message ends either stored by the Host or handed back, for the face to put in its editor again.

import type { Image } from '../contract/common.ts';
import { hasCode, TroupeError } from '../contract/errors.ts';
import type { InputReceipt } from '../contract/input.ts';
import type { Rights } from '../contract/terms.ts';
import { patiently } from './away.ts';
import { newId } from './new-id.ts';
import { causeOf } from './plain-words.ts';
import type { SessionHandle } from './undo/restores.ts';

export interface MessageDraft {
  text: string;
  imageIds: string[];
  /** The check of the Input that it was taken back from. */
  until?: string;
}

export interface OutgoingMessage extends MessageDraft {
  inputId: string;
  /** The Run that it is to join ahead of the queue. */
  steers?: string;
}

/** Why a message belongs back in the editor. */
export interface Undelivered {
  reason: string;
  /** The message, where sending it again must use the same id. It is what `messageFrom` takes as `returned`. */
  returned?: OutgoingMessage;
}

/** A draft that came back and is unchanged keeps its id, so the Host takes it once at most. */
export function messageFrom(
  draft: MessageDraft,
  returned?: OutgoingMessage,
  steers?: string,
): OutgoingMessage {
  const { text, imageIds, until } = draft;
  const isRepeat =
    returned?.text === text && returned.until === until && returned.imageIds.join() === imageIds.join();
  return { inputId: isRepeat ? returned.inputId : newId(), text, imageIds, steers, until };
}

/** The command, if the draft is a `!command`. */
export function shellCommandOf({ text, imageIds }: MessageDraft): string | undefined {
  return imageIds.length === 0 ? /^!\s*(\S.*)/s.exec(text)?.[1]?.trimEnd() : undefined;
}

export function submitInput(
  { client, sessionId }: SessionHandle,
  { inputId, text, steers, until }: OutgoingMessage,
  attachments?: Image[],
  rights?: Rights,
): Promise<InputReceipt> {
  const delivery = steers ? { delivery: 'steer' as const, targetRunId: steers } : {};
  return client.inputs.submit({ sessionId, inputId, text, attachments, until, ...delivery, ...rights });
}

export async function startShellCommand(
  { client, sessionId }: SessionHandle,
  inputId: string,
  command: string,
): Promise<undefined> {
  await client.runs.startTool({ sessionId, inputId, name: 'bash', input: { command } });
}

/**
 * Calls `write` once, and gives nothing when the message is safe with the Host.
 * If the answer is lost, a face that has saved the message may wait for the Host and ask. Any other gets it back at once.
 */
export function deliver(
  session: SessionHandle,
  message: OutgoingMessage,
  write: () => Promise<InputReceipt | undefined>,
  ifAnswerIsLost: 'ask_host' | 'hand_back',
): Promise<Undelivered | undefined> {
  return settle(session, message, () =>
    write().catch((error) => {
      if (ifAnswerIsLost === 'ask_host' && hasCode(error, 'outcome_unknown'))
        return readInput(session, message);
      throw error;
    }),
  );
}

/** Finds out what became of a message that was on its way when the face was last closed. */
export function checkDelivery(
  session: SessionHandle,
  message: OutgoingMessage,
): Promise<Undelivered | undefined> {
  return settle(session, message, () => readInput(session, message));
}

/** After a `conflict` the id may belong to something else, so it is not used again. */
export function undelivered(message: OutgoingMessage, error: unknown): Undelivered {
  const cause = hasCode(error, 'outcome_unknown')
    ? 'The connection was lost, so this may not have arrived. Sending it again unchanged is safe.'
    : causeOf(error);
  return {
    reason: `${cause} Your message is back in the editor.`,
    returned: hasCode(error, 'conflict') ? undefined : message,
  };
}

/** Each client's messages whose fate is not yet known, oldest first. */
const unsettled = new WeakMap<object, { group: string; outcome: Promise<unknown> }[]>();

/** Of messages that fail together the newest comes back first, since an editor puts each above what it has. */
function settle(
  session: SessionHandle,
  message: OutgoingMessage,
  getInput: () => Promise<InputReceipt | undefined>,
): Promise<Undelivered | undefined> {
  const all = unsettled.get(session.client) ?? [];
  unsettled.set(session.client, all);
  const group = `${session.sessionId} ${message.steers}`;
  const outcome: Promise<Undelivered | undefined> = fateOf(session, message, getInput).then(
    async (failure) => {
      const later = all.slice(all.indexOf(own) + 1).filter((it) => it.group === group);
      if (failure) await Promise.all(later.map((it) => it.outcome));
      all.splice(all.indexOf(own), 1);
      return failure;
    },
  );
  const own = { group, outcome };
  all.push(own);
  return outcome;
}

async function fateOf(
  session: SessionHandle,
  message: OutgoingMessage,
  getInput: () => Promise<InputReceipt | undefined>,
): Promise<Undelivered | undefined> {
  try {
    const accepted = await getInput();
    if (accepted?.delivery !== 'steer' || !(await isDropped(session, accepted))) return undefined;
    return { reason: 'The turn ended before it took your steer, which is back in the editor.' };
  } catch (error) {
    const { reason, returned } = undelivered(message, error);
    return { reason: hasCode(error, 'outcome_unknown') ? reason : `Not sent. ${reason}`, returned };
  }
}

/** It waits for the connection. Nothing is sent again unasked, since that may be hours later. */
async function readInput(
  { client, sessionId }: SessionHandle,
  message: OutgoingMessage,
): Promise<InputReceipt> {
  const accepted = await patiently(() => client.inputs.read(sessionId, message.inputId));
  if (accepted) return accepted;
  // A `!command` is no Input, so the lack of one does not show that it never ran.
  if (shellCommandOf(message)) throw new TroupeError('outcome_unknown', 'The command may have started.');
  throw new Error('The connection was lost before the Host had stored it.');
}

/** A steer is not safe until its Run has taken it. */
async function isDropped(
  { client, sessionId }: SessionHandle,
  { inputId, state }: InputReceipt,
): Promise<boolean> {
  if (state !== 'queued') return state === 'dropped';
  const input = await patiently(() => client.actors.input(sessionId, inputId));
  if (input.getSnapshot().status === 'active')
    await new Promise<void>((complete, error) => input.subscribe({ complete, error }));
  return input.getSnapshot().matches('dropped');
}
