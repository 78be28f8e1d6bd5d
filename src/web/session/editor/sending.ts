import { newId } from '../../../client/new-id.ts';
import { hasCode, messageOf } from '../../../contract/errors.ts';
import type { InputReceipt } from '../../../contract/index.ts';
import type { Pane } from '../pane.ts';
import type { Message } from './draft.ts';
import { isOwn, runSlash, slashOf } from './slash.ts';

/** The command, if that is what the message is. */
export function commandOf({ text, imageIds }: Pick<Message, 'text' | 'imageIds'>): string | undefined {
  return imageIds.length === 0 ? /^!\s*(\S.*)/s.exec(text)?.[1] : undefined;
}

/** Sends what is in the editor; with `steers`, into that Run. */
export async function sendDraft(pane: Pane, steers?: string): Promise<void> {
  const { text, imageIds, returned } = pane.draft.getSnapshot();
  if (!/\S/.test(text) && imageIds.length === 0) return;
  const isRepeat = returned?.text === text && returned.imageIds.join() === imageIds.join();
  const sending = send(pane, { inputId: isRepeat ? returned.inputId : newId(), text, imageIds, steers });
  pane.draft.change({ text: '', imageIds: [], returned: undefined });
  await sending;
}

export function send(pane: Pane, message: Message): Promise<void> {
  pane.draft.change({ sent: [...pane.draft.getSnapshot().sent, message] });
  return seeThrough(pane, message, () =>
    submit(pane, message).catch((error) => {
      if (hasCode(error, 'outcome_unknown')) return ask(pane, message);
      throw error;
    }),
  );
}

/** Finds out what became of the messages that were on their way when the page was last closed. */
export async function settleEarlier(pane: Pane): Promise<void> {
  const { draft } = pane;
  const earlier = draft.getSnapshot().sent.filter(({ inputId }) => !draft.watched.has(inputId));
  await Promise.all(earlier.map((message) => seeThrough(pane, message, () => ask(pane, message))));
}

/** Ends with the message either safe with the Host or back in the editor. */
async function seeThrough(
  pane: Pane,
  message: Message,
  deliver: () => Promise<InputReceipt | undefined>,
): Promise<void> {
  const { draft } = pane;
  const { inputId } = message;
  /** False if another tab has settled it. */
  function take(): boolean {
    const { sent } = draft.getSnapshot();
    draft.watched.delete(inputId);
    draft.change({ sent: sent.filter((other) => other.inputId !== inputId) });
    return sent.some((other) => other.inputId === inputId);
  }
  draft.watched.add(inputId);
  let isIdSpent = false;
  try {
    const receipt = await deliver();
    isIdSpent = receipt?.delivery === 'steer' && (await isDropped(pane, receipt));
    if (isIdSpent) throw new Error('The Run ended before it took your steer.');
  } catch (error) {
    if (!take()) return;
    draft.putBack(message.text, message.imageIds);
    draft.change({ returned: isIdSpent || hasCode(error, 'conflict') ? undefined : message });
    throw new Error(`${messageOf(error)} Your message is back in the editor.`);
  }
  if (take()) await draft.dropImages(message.imageIds);
}

async function submit(pane: Pane, message: Message): Promise<InputReceipt | undefined> {
  const { client, sessionId, draft } = pane;
  const { inputId, text, imageIds, steers } = message;
  const command = commandOf(message);
  if (command) {
    await client.runs.startTool({ sessionId, inputId, name: 'bash', input: { command } });
    return undefined;
  }
  // With images or as a steer it is a plain Input, whose `/name` the Host expands all the same.
  const slash = imageIds.length === 0 && !steers && slashOf(text);
  if (slash) return runSlash(pane, inputId, slash);
  const attachments = await Promise.all(imageIds.map((id) => draft.readImage(id)));
  const aim = steers ? { delivery: 'steer' as const, targetRunId: steers } : {};
  return client.inputs.submit({ sessionId, inputId, text, attachments, ...aim });
}

/** A read waits for the connection. Nothing is sent again unasked, since that may be hours later. */
async function ask({ client, sessionId }: Pane, message: Message): Promise<InputReceipt> {
  const receipt = await client.inputs.read(sessionId, message.inputId);
  if (receipt) return receipt;
  throw new Error(
    commandOf(message) || isOwn(message.text)
      ? 'The connection was lost, and the command may have started. Sent again unchanged, it runs only if it did not.'
      : 'The connection was lost before the Host had stored it.',
  );
}

/** A steer is not safe until its Run has taken it. */
async function isDropped({ client, sessionId }: Pane, { inputId, state }: InputReceipt): Promise<boolean> {
  if (state !== 'queued') return state === 'dropped';
  const input = await client.actors.input(sessionId, inputId);
  if (input.getSnapshot().status === 'active')
    await new Promise<void>((complete, error) => input.subscribe({ complete, error }));
  return input.getSnapshot().matches('dropped');
}
