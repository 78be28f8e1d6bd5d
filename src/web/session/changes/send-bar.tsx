import { type ReactNode, useEffect } from 'react';
import { newId } from '../../../client/new-id.ts';
import { hasCode } from '../../../contract/errors.ts';
import { counted } from '../../../contract/text.ts';
import { faultText } from '../../ui/fault.tsx';
import { ActionButton } from '../action-button.tsx';
import { type Pane, usePane } from '../pane.ts';
import { isWritten, messageOfComments, type Placed } from './comments.ts';
import { unsentOf, useUnsent } from './unsent.ts';

/** Sends every comment, as one message. */
export function SendBar({ comments }: { comments: Placed[] }): ReactNode {
  const pane = usePane();
  // If it fails, the next send asks again.
  useEffect(() => void dropArrived(pane).catch(() => {}), [pane]);
  const written = comments.filter(isWritten);
  return (
    <>
      <UnsavedWarning />
      {written.length > 0 && (
        <ActionButton className="primary" action={() => send(pane, written)}>
          Send {counted(written.length, 'comment')}
        </ActionButton>
      )}
    </>
  );
}

export function UnsavedWarning(): ReactNode {
  if (!useUnsent().isUnsaved) return null;
  return (
    <p className="review-problem" role="alert">
      The browser can't store what you type here, so a reload would lose it.
    </p>
  );
}

async function send(pane: Pane, written: Placed[]): Promise<void> {
  const { client, sessionId } = pane;
  const unsent = unsentOf(pane);
  const { tried } = unsent.getSnapshot();
  const text = messageOfComments(written);
  try {
    // Other words need another id, so only the Host can tell whether some of them have arrived.
    if (tried && tried.text !== text && (await dropArrived(pane)))
      return pane.tell('Your earlier comments had arrived. Those left are not sent yet.');
    const inputId = tried?.text === text ? tried.inputId : newId();
    unsent.change({ tried: { inputId, text, comments: written } });
    await client.inputs.submit({ sessionId, inputId, text });
  } catch (error) {
    const cause = hasCode(error, 'outcome_unknown')
      ? 'The connection was lost, so this may not have arrived. Sending again is safe.'
      : `Not sent. ${faultText(error)}`;
    throw new Error(`${cause} Your comments are kept.`);
  }
  dropTried(pane);
  pane.openPanel();
}

/** Whether a message whose answer was lost did arrive. */
async function dropArrived(pane: Pane): Promise<boolean> {
  const { tried } = unsentOf(pane).getSnapshot();
  if (!tried || !(await pane.client.inputs.read(pane.sessionId, tried.inputId))) return false;
  dropTried(pane);
  return true;
}

/** One that was edited meanwhile stays. */
function dropTried(pane: Pane): void {
  const unsent = unsentOf(pane);
  const sent = unsent.getSnapshot().tried?.comments ?? [];
  unsent.keep((it) => isWritten(it) && !sent.some(({ id, text }) => id === it.id && text === it.text));
  unsent.change({ tried: undefined });
}
