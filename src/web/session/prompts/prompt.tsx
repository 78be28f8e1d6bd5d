import { memo, type ReactNode } from 'react';
import type { Interaction } from '../../../contract/index.ts';
import { AgentLink } from '../agents/agent-bar.tsx';
import { usePane } from '../pane.ts';
import { PromptCard } from './prompt-card.tsx';

/** A prompt in a Session's pane. It comes just before the editor, and Shift+Tab reaches its main button. */
export const Prompt = memo(({ interaction }: { interaction: Interaction }): ReactNode => {
  const { client, sessionId, tell, focusEditor } = usePane();
  return (
    <PromptCard
      client={client}
      interaction={interaction}
      sessionId={sessionId}
      agentLink={interaction.agent && <AgentLink actorPath={interaction.agent.actorPath} />}
      tell={tell}
      onAnswer={focusEditor}
    />
  );
});
