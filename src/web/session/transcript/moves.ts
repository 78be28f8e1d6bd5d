import { newId } from '../../../client/new-id.ts';
import {
  redoFiles,
  redoTurn,
  requireIdle,
  rewindWithFiles,
  typedCommand,
  undoFiles,
  undoTurn,
} from '../../../client/undo/restores.ts';
import type { HistoryBoundary, Image, Item } from '../../../contract/index.ts';
import { type Pane, surely } from '../pane.ts';
import { wholeText } from './paged.tsx';

/** Fork, Retry and rewind are for a person's own conversation, and not for what agents say or are told. */
export function hasMoves({ branch }: Pane, { from }: Item): boolean {
  return !from && !branch.getSnapshot().view?.session.agentOf;
}

/** A view's items have no boundary. The Host still refuses one whose item has left the active branch. */
async function boundaryOf({ client, sessionId }: Pane, item: Item): Promise<HistoryBoundary> {
  const { sourceRevision } = await client.sessions.readHistory(sessionId, { limit: 1 });
  return { entryId: item.id, sourceRevision };
}

async function contentOf(pane: Pane, item: Item): Promise<{ text: string; attachments: Image[] }> {
  const images = (item.attachments ?? []).map(({ path }) =>
    pane.client.sessions.readAttachment(pane.sessionId, path),
  );
  return { attachments: await Promise.all(images), text: await wholeText(pane, item) };
}

async function forkAt(pane: Pane, item: Item, before: boolean): Promise<string> {
  const options = { historyBoundary: await boundaryOf(pane, item), before, newSessionId: newId() };
  return (await surely(pane, () => pane.client.sessions.forkSession(pane.sessionId, options))).id;
}

export async function fork(pane: Pane, item: Item): Promise<void> {
  pane.openSession(await forkAt(pane, item, false));
}

export async function retry(pane: Pane, item: Item): Promise<void> {
  const content = await contentOf(pane, item);
  const input = {
    sessionId: await forkAt(pane, item, true),
    inputId: newId(),
    until: item.until,
    ...content,
  };
  await surely(pane, () => pane.client.inputs.submit(input));
  pane.openSession(input.sessionId);
}

export async function continueRun(pane: Pane, runId: string): Promise<void> {
  const intent = { sessionId: pane.sessionId, runId, requestId: newId() };
  await surely(pane, () => pane.client.runs.continue(intent));
  // Its button goes away, and would take the focus with it.
  pane.focusEditor();
}

/** Offers to go back to a reply, or to before a person's message, which returns to the editor. */
export async function offerRewind(pane: Pane, item: Item): Promise<void> {
  const before = item.type === 'user';
  // What comes in while the dialog is open was not seen, so it must not be rewound unasked.
  const options = { before, expectedHead: pane.branch.getSnapshot().view?.head ?? null };
  const historyBoundary = await boundaryOf(pane, item);
  pane.offerRestore({
    restore: {
      ...rewindWithFiles(pane, { ...item, historyBoundary }, options),
      question: before ? 'Rewind to before this message?' : 'Rewind to this reply?',
    },
    about: `What follows leaves the conversation, and is kept as a branch.${before ? ' Your message returns to the editor.' : ''}`,
    withoutFiles: () => pane.client.sessions.rewindSession(pane.sessionId, { historyBoundary, ...options }),
    after: before ? await puttingBack(pane, item) : undefined,
  });
}

/** `/undo`: the last turn, or that file. */
export async function offerUndo(pane: Pane, path: string): Promise<void> {
  await requireIdle(pane);
  if (path) return pane.offerRestore({ restore: undoFiles(pane, [path]) });
  const restore = await undoTurn(pane);
  pane.offerRestore({
    restore,
    about: 'What you sent returns to the editor, and what followed it is set aside. /redo brings it back.',
    after: await puttingBack(pane, restore.item),
  });
}

export async function offerRedo(pane: Pane, path: string): Promise<void> {
  await requireIdle(pane);
  pane.offerRestore({ restore: path ? redoFiles(pane, [path]) : await redoTurn(pane) });
}

/** It is read first, since an item that has left the branch may be out of reach. */
async function puttingBack(pane: Pane, item: Item): Promise<() => Promise<void>> {
  const { text, attachments } = item.tool
    ? { text: typedCommand(item) ?? '', attachments: [] }
    : await contentOf(pane, item);
  return async () => pane.draft.putBack(text, await pane.draft.keepImages(attachments), item.until);
}
