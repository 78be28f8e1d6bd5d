import {
  type ClipboardEvent,
  type KeyboardEvent,
  memo,
  type ReactNode,
  type Ref,
  useRef,
  useSyncExternalStore,
} from 'react';
import { newId } from '../../../client/new-id.ts';
import { shellCommandOf } from '../../../client/sending.ts';
import { imageTypes } from '../../../contract/common.ts';
import type { Settings } from '../../../contract/index.ts';
import { isTouch } from '../../ui/touch.ts';
import { ActionButton } from '../action-button.tsx';
import { surely, usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { Picture } from '../transcript/attachments.tsx';
import { useCompletion } from './completion.tsx';
import { attach, pasted } from './images.ts';
import { sendDraft } from './sending.ts';
import { SettingsBar } from './settings-bar.tsx';

interface Props {
  projectId: string;
  /** The active Run. */
  runId?: string;
  isStopping: boolean;
  /** An agent has none of its own. */
  settings?: Settings;
  ref: Ref<HTMLTextAreaElement>;
}

/** Its props never change with a delta, and typing renders nothing outside it. */
export const Editor = memo(({ projectId, runId, isStopping, settings, ref }: Props): ReactNode => {
  const pane = usePane();
  const { client, sessionId, draft, attempt, focusEditor } = pane;
  const { text, imageIds, until, isUnsaved } = useSyncExternalStore(draft.subscribe, draft.getSnapshot);
  const picker = useRef<HTMLInputElement>(null);
  const completion = useCompletion(text, projectId);
  const isEmpty = !/\S/.test(text) && imageIds.length === 0;
  const isCommand = shellCommandOf({ text, imageIds }) !== undefined;
  const steerable = isStopping || isCommand || completion.isBuiltIn ? undefined : runId;

  function send(steers?: string): void {
    void attempt(() => sendDraft(pane, steers));
    focusEditor();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (completion.takes(event)) {
      event.preventDefault();
      return;
    }
    // Enter also confirms an input method's choice, which Safari tells only by the key code.
    if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing || event.keyCode === 229)
      return;
    const isSteer = event.ctrlKey || event.metaKey;
    // A phone's keyboard has no other way to a new line.
    if (!isSteer && isTouch()) return;
    event.preventDefault();
    send(isSteer ? steerable : undefined);
  }

  function onPaste(event: ClipboardEvent): void {
    const { files, hasText } = pasted(event.clipboardData);
    if (files.length === 0) return;
    if (!hasText) event.preventDefault();
    void attempt(() => attach(draft, files));
  }

  function detach(id: string): Promise<void> {
    draft.change({ imageIds: imageIds.filter((other) => other !== id) });
    return draft.dropImages([id]);
  }

  function stop(expectedRunId: string): Promise<unknown> {
    const request = { sessionId, expectedRunId, requestId: newId() };
    return surely(pane, () => client.sessions.cancel(request));
  }

  return (
    <div className={isCommand ? 'editor editor-command' : 'editor'}>
      {completion.list}
      {imageIds.length > 0 && (
        <div className="images">
          {imageIds.map((id) => (
            <div key={id} className="attached">
              <Picture id={id} read={() => draft.readImage(id)} />
              <ActionButton aria-label="Remove image" action={() => detach(id)}>
                ✕
              </ActionButton>
            </div>
          ))}
        </div>
      )}
      <textarea
        ref={ref}
        aria-label="Message"
        {...completion.field}
        placeholder={
          runId
            ? `Queue a message${isTouch() ? '' : ', or steer with Ctrl+Enter'}`
            : 'Message, / for commands, @ for files, or ! for the shell'
        }
        rows={2}
        value={text}
        onChange={(event) => draft.change({ text: event.target.value })}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
      />
      {isUnsaved && <p role="alert">The browser has no room for this draft, so a reload would lose it.</p>}
      <div className="editor-bar">
        <input
          ref={picker}
          type="file"
          hidden
          multiple
          accept={imageTypes.join()}
          onChange={({ target }) => {
            const files = [...(target.files ?? [])];
            target.value = '';
            void attempt(() => attach(draft, files));
          }}
        />
        <button
          type="button"
          className="quiet"
          aria-label="Attach an image"
          title="Attach images"
          onClick={() => picker.current?.click()}
        >
          + Image
        </button>
        {until && (
          <button
            type="button"
            className="quiet clipped"
            title="This message's turn works until this passes. Click to end that."
            aria-label={`Send this message without the check ${until}`}
            onClick={() => draft.change({ until: undefined })}
          >
            ✕ until: {visible(until)}
          </button>
        )}
        {settings && <SettingsBar settings={settings} />}
        <div className="editor-send">
          {runId && (
            <ActionButton disabled={isStopping} action={() => stop(runId)}>
              <span aria-hidden>■ </span>
              {isStopping ? 'Stopping…' : 'Stop'}
            </ActionButton>
          )}
          {steerable && !isEmpty && (
            <button
              type="button"
              title="Skip the calls that have not started, and say this first"
              onClick={() => send(steerable)}
            >
              Steer
            </button>
          )}
          <button type="button" className="primary" disabled={isEmpty} onClick={() => send()}>
            {isCommand || completion.isBuiltIn ? 'Run' : runId ? 'Queue' : 'Send'}
          </button>
        </div>
      </div>
    </div>
  );
});
