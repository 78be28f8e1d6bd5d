import { memo, type ReactNode, useSyncExternalStore } from 'react';
import { newId } from '../../../client/new-id.ts';
import type { InputSummary } from '../../../contract/index.ts';
import { oneLine } from '../../../contract/text.ts';
import { ActionButton } from '../action-button.tsx';
import { surely, usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { send } from './sending.ts';

/** `runId` is the Run that can be steered. */
export const Queue = memo(({ queue, runId }: { queue: InputSummary[]; runId?: string }): ReactNode => {
  const pane = usePane();
  const { client, sessionId, draft } = pane;
  const sent = useSyncExternalStore(draft.subscribe, () => draft.getSnapshot().sent);
  const onTheirWay = sent.filter(({ inputId }) => !queue.some((input) => input.inputId === inputId));

  async function withdraw(inputId: string, steers?: string): Promise<void> {
    const { text, attachments, until } = await surely(
      pane,
      () => client.inputs.withdraw(sessionId, inputId),
      async () => (await client.inputs.read(sessionId, inputId))?.state === 'withdrawn',
    );
    const imageIds = await draft.keepImages(attachments);
    pane.focusEditor();
    if (steers) void pane.attempt(() => send(pane, { inputId: newId(), text, imageIds, steers, until }));
    else draft.putBack(text, imageIds, until);
  }

  if (queue.length + onTheirWay.length === 0) return null;
  return (
    <section className={queue.length > 0 ? 'queue' : 'queue queue-sending'} aria-label="Queue">
      <ol>
        {queue.map(({ inputId, text, attachments, delivery, parked }) => (
          <li key={inputId}>
            <Preview
              tag={parked ? 'Parked' : delivery === 'steer' ? 'Steering' : 'Queued'}
              text={text}
              images={attachments?.length}
            />
            {delivery !== 'steer' && runId && (
              <ActionButton className="quiet" action={() => withdraw(inputId, runId)}>
                Steer now
              </ActionButton>
            )}
            {delivery !== 'steer' && (
              <ActionButton
                className="quiet"
                title="Take it back into the editor"
                action={() => withdraw(inputId)}
              >
                Withdraw
              </ActionButton>
            )}
          </li>
        ))}
        {onTheirWay.map(({ inputId, text, imageIds }) => (
          <li key={inputId}>
            <Preview tag="Sending" text={text} images={imageIds.length} />
          </li>
        ))}
      </ol>
      {queue.some(({ parked }) => parked) && (
        <footer>
          Parked messages wait until you resume them.
          <ActionButton action={() => client.inputs.resume(sessionId)}>Resume</ActionButton>
        </footer>
      )}
    </section>
  );
});

function Preview({ tag, text, images }: { tag: string; text: string; images?: number }): ReactNode {
  return (
    <>
      <span className="tag">{tag}</span>
      <span className="clipped">
        {images ? `[${images} ${images === 1 ? 'image' : 'images'}] ` : ''}
        {visible(oneLine(text, 200))}
      </span>
    </>
  );
}
