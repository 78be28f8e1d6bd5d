import { createContext, type ReactNode, use } from 'react';
import { patiently } from '../../client/away.ts';
import type { ProductClient } from '../../client/index.ts';
import { hasCode } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { within } from '../../contract/waits.ts';
import type { Draft } from './editor/draft.ts';
import type { Branch } from './transcript/branch.ts';
import type { Restored, RestoreRequest } from './undo/types.ts';

/** What every part of the pane may use. It never changes, so using it re-renders nothing. */
export interface Pane {
  client: ProductClient;
  sessionId: string;
  branch: Branch;
  draft: Draft;
  openSession(sessionId: string): void;
  /** Opens a panel by its title, or with none closes the open one. */
  openPanel(title?: string, actorPath?: string): void;
  focusEditor(): void;
  /** Shows a message above the editor, until it is dismissed or the next action begins. */
  tell(text: string): void;
  /** Makes room above the editor for what slash commands show. */
  showCommandCard(card: ReactNode): void;
  /** Opens the dialog that previews an undo, and asks. */
  offerRestore(request: RestoreRequest): void;
  showRestored(restored: Restored): void;
  /** Runs a person's action, and shows them its failure. */
  attempt(action: () => Promise<unknown>): Promise<void>;
}

export const PaneContext = createContext<Pane | undefined>(undefined);

export function usePane(): Pane {
  return use(PaneContext) as Pane;
}

/**
 * For a write that is harmless to repeat: if its answer was lost and the Host is back at once, asks again.
 * Later it must not take effect any more, so it is repeated only to get the answer of one that `wasDone`.
 */
export async function surely<Value>(
  { client, sessionId }: Pane,
  write: () => Promise<Value>,
  wasDone?: () => Promise<boolean>,
): Promise<Value> {
  try {
    return await write();
  } catch (error) {
    if (!hasCode(error, 'outcome_unknown')) throw error;
    const back = patiently(() => client.sessions.read(sessionId));
    const isDue = (await within(limits.repeatWriteMs, back)) || (wasDone && (await patiently(wasDone)));
    if (!isDue) throw error;
    return write();
  }
}
