import { type ReactNode, useEffect, useState, useSyncExternalStore } from 'react';
import type { Agent } from '../../../contract/index.ts';
import { oneLine } from '../../../contract/text.ts';
import { draftOf } from '../editor/draft.ts';
import { settleEarlier } from '../editor/sending.ts';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';
import { RequestForm } from './request-form.tsx';

interface Props {
  agent: Agent;
  rootId: string;
  isOpen: boolean;
  onClose(): void;
}

/** Its text is the draft of the agent's own editor, to which a follow-up returns if the turn ends without it. */
export function FollowUp({ agent, rootId, isOpen, onClose }: Props): ReactNode {
  const { client, tell } = usePane();
  const { sessionId, actorPath, taskName } = agent;
  const [draft] = useState(() => draftOf(client.connectionIdentity.deviceId, sessionId));
  const { text, sent } = useSyncExternalStore(draft.subscribe, draft.getSnapshot);

  useEffect(() => {
    settleEarlier({ client, sessionId, draft }).catch(() =>
      tell(`${taskName} did not get your follow-up. It is kept in Agents, under Follow up.`),
    );
  }, [client, sessionId, draft, sent, taskName, tell]);

  async function request({ objective = '' }: Record<string, string>, requestId: string): Promise<void> {
    const { runId } = await client.agents.followup(rootId, { requestId, actorPath, objective });
    const now = draft.getSnapshot();
    const message = { inputId: requestId, text: objective, imageIds: [], steers: runId };
    // An earlier one may have come back meanwhile.
    draft.change({ text: now.text.replace(objective, '').trim(), sent: [...now.sent, message] });
  }

  const line = (tag: string, words: string): ReactNode => (
    <>
      <span className="tag">{tag}</span> {visible(oneLine(words, 200))}
    </>
  );
  return (
    <>
      {sent.map((message) => (
        <p key={message.inputId} className="hint">
          {line('Steering', message.text)}
        </p>
      ))}
      {text && !isOpen && <p className="hint">{line('Not sent', text)}</p>}
      {isOpen && (
        <RequestForm title={`Follow up on ${taskName}`} verb="Send" request={request} onClose={onClose}>
          <label className="field">
            Objective
            <textarea
              name="objective"
              required
              rows={4}
              value={text}
              onChange={({ target }) => draft.change({ text: target.value })}
            />
          </label>
          <p className="hint">It starts another turn, or steers the one that is running.</p>
        </RequestForm>
      )}
    </>
  );
}
