import { memo, type ReactNode } from 'react';
import type { Interaction, InteractionResponse } from '../../../contract/index.ts';
import { AgentLink } from '../agents/agent-bar.tsx';
import { usePane } from '../pane.ts';
import { Permission } from './permission.tsx';
import { Questions } from './questions.tsx';

/**
 * It never takes the focus and has no shortcut, so no key that was meant for the editor can answer it.
 * It comes just before the editor, and Shift+Tab reaches its main button.
 */
export const Prompt = memo(({ interaction }: { interaction: Interaction }): ReactNode => {
  const { client, sessionId, tell, focusEditor } = usePane();
  async function respond(response: InteractionResponse): Promise<void> {
    focusEditor();
    const { accepted } = await client.interactions.respond(interaction.requestId, response);
    if (!accepted) tell('That was no longer waiting for an answer, so yours did not count.');
  }
  const { agent } = interaction;
  const asker = agent && agent.sessionId !== sessionId && (
    <p className="hint prompt-asker">
      Asked by <AgentLink actorPath={agent.actorPath} />
    </p>
  );
  return interaction.kind === 'permission' ? (
    <Permission options={interaction.options} asker={asker} respond={respond} />
  ) : (
    <Questions questions={interaction.options.questions} asker={asker} respond={respond} />
  );
});
