// A message is saved in the draft while it is on its way, so that a reload can't lose it.

import { type SlashLine, slashLineOf } from '../../../client/callable.ts';
import {
  checkDelivery,
  deliver,
  messageFrom,
  type OutgoingMessage,
  shellCommandOf,
  startShellCommand,
  submitInput,
  type Undelivered,
} from '../../../client/sending.ts';
import { hasCode } from '../../../contract/errors.ts';
import type { InputReceipt } from '../../../contract/index.ts';
import { fetchCommands } from '../commands/fetch.ts';
import type { Pane } from '../pane.ts';

/** Sends what is in the editor; with `steers`, into that Run. */
export async function sendDraft(pane: Pane, steers?: string): Promise<void> {
  const draft = pane.draft.getSnapshot();
  if (!/\S/.test(draft.text) && draft.imageIds.length === 0) return;
  const sending = send(pane, messageFrom(draft, draft.returned, steers));
  pane.draft.change({ text: '', imageIds: [], until: undefined, returned: undefined });
  await sending;
}

export function send(pane: Pane, message: OutgoingMessage): Promise<void> {
  pane.draft.change({ sent: [...pane.draft.getSnapshot().sent, message] });
  return watch(pane, message, () => deliver(pane, message, () => write(pane, message), 'ask_host'));
}

/** Finds out what became of the messages that were on their way when the page was last closed. */
export async function settleEarlier(pane: Pick<Pane, 'client' | 'sessionId' | 'draft'>): Promise<void> {
  const { draft } = pane;
  const earlier = draft.getSnapshot().sent.filter(({ inputId }) => !draft.watched.has(inputId));
  await Promise.all(earlier.map((message) => watch(pane, message, () => checkDelivery(pane, message))));
}

/** Ends with the message either safe with the Host or back in the editor. */
async function watch(
  { draft }: Pick<Pane, 'draft'>,
  { inputId, text, imageIds, until }: OutgoingMessage,
  delivery: () => Promise<Undelivered | undefined>,
): Promise<void> {
  draft.watched.add(inputId);
  const failure = await delivery();
  draft.watched.delete(inputId);
  const { sent } = draft.getSnapshot();
  // Another tab has settled it.
  if (!sent.some((other) => other.inputId === inputId)) return;
  draft.change({ sent: sent.filter((other) => other.inputId !== inputId) });
  if (!failure) return draft.dropImages(imageIds);
  draft.putBack(text, imageIds, until);
  draft.change({ returned: failure.returned });
  throw new Error(failure.reason);
}

async function write(pane: Pane, message: OutgoingMessage): Promise<InputReceipt | undefined> {
  const { inputId, text, imageIds, steers, until } = message;
  const command = shellCommandOf(message);
  if (command) return startShellCommand(pane, inputId, command);
  const line = slashLineOf(text);
  if (line && (await startBuiltIn(pane, message, line))) return undefined;
  // With images, with a check or as a steer it is a plain Input, whose `/name` the Host expands all the same.
  const isPlain = imageIds.length > 0 || steers || until;
  const executed = line && !line.isBuiltIn && !isPlain && (await executeOwn(pane, inputId, line));
  if (executed) return executed;
  return submitInput(pane, message, await Promise.all(imageIds.map((id) => pane.draft.readImage(id))));
}

/** Whether the line is a built-in command. It is not awaited, since it may wait for the person. */
async function startBuiltIn(pane: Pane, message: OutgoingMessage, line: SlashLine): Promise<boolean> {
  const { commandIn, runInPane } = await fetchCommands();
  const command = await commandIn(pane, line);
  if (command && message.imageIds.length > 0) throw new Error(`/${command.name} takes no images.`);
  if (command) void pane.attempt(() => runInPane(pane, command, line.args, message));
  return command !== undefined;
}

/** Nothing where the line only looks like a call, as `/* note` does. */
async function executeOwn(
  { client, sessionId }: Pane,
  inputId: string,
  { name, args }: SlashLine,
): Promise<InputReceipt | undefined> {
  try {
    return await client.commands.execute({ sessionId, inputId, name, args });
  } catch (error) {
    if (!hasCode(error, 'not_found') || Object(error).details?.name !== name) throw error;
    return undefined;
  }
}
