import { type ReactNode, useEffect, useRef } from 'react';
import type { ProductClient } from '../../../client/index.ts';
import type { Interaction, InteractionResponse } from '../../../contract/index.ts';
import { tellLate } from '../../shell/notices.tsx';
import { useAttempt } from '../../shell/problems.tsx';
import { useIsMounted } from '../../ui/use-is-mounted.ts';
import { draftOf } from '../editor/draft.ts';
import { visible } from '../text/visible.ts';
import type { Answering } from './answers.tsx';
import { Permission } from './permission.tsx';
import { Questions } from './questions.tsx';
import '../text/text.css';
import './prompts.css';

export interface PromptCardProps {
  client: ProductClient;
  interaction: Interaction;
  /** The Session that it is shown for, whose editor gets typed text that no answer carried. */
  sessionId: string;
  /** In place of the plain name of an agent that asks. */
  agentLink?: ReactNode;
  /** Shows what must outlast the card. By default, a banner does. */
  tell?(text: string): void;
  onAnswer?(): void;
}

/**
 * One prompt, in a pane or outside any. Give it its `requestId` as a key, and all the height that it wants.
 * It never takes the focus and has no shortcut, so no key that was meant for something else can answer it.
 */
export function PromptCard(props: PromptCardProps): ReactNode {
  const { client, interaction, sessionId, agentLink, tell = tellLate, onAnswer } = props;
  const { attempt, isPending, problem } = useAttempt();
  const isShown = useIsMounted();
  const unsent = useRef('');
  const keep = (text: string): void => {
    if (text) draftOf(client.connectionIdentity.deviceId, sessionId).putBack(text, []);
  };
  // It may be answered elsewhere, or expire, in the middle of a sentence.
  useEffect(() => () => keep(unsent.current), []);

  async function send(response: InteractionResponse, isTextSent: boolean): Promise<void> {
    const text = unsent.current;
    // The card may go before the Host's answer comes.
    unsent.current = '';
    onAnswer?.();
    const { accepted } = await client.interactions.respond(interaction.requestId, response).catch((error) => {
      if (isShown()) unsent.current ||= text;
      else keep(text);
      throw error;
    });
    if (!accepted || !isTextSent) keep(text);
    if (!accepted) tell('That was no longer waiting for an answer, so yours did not count.');
    else if (text && !isTextSent)
      tell("That answer takes no text, so what you typed is in the Session's editor.");
  }

  const { agent } = interaction;
  const answering: Answering = {
    asker: agent && agent.sessionId !== sessionId && (
      <p className="hint prompt-asker">Asked by {agentLink ?? visible(agent.actorPath)}</p>
    ),
    isPending,
    problem,
    onType(text) {
      unsent.current = text;
    },
    respond: (response, isTextSent) => attempt(() => send(response, isTextSent)),
  };
  return interaction.kind === 'permission' ? (
    <Permission options={interaction.options} answering={answering} />
  ) : (
    <Questions questions={interaction.options.questions} answering={answering} />
  );
}
