import type { ReactNode } from 'react';
import { rootPath } from '../../../contract/agent.ts';
import type { Session } from '../../../contract/index.ts';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';

/** Says whose transcript this is, and leads back. */
export function AgentBar({ sessionId, actorPath }: NonNullable<Session['agentOf']>): ReactNode {
  const { openSession } = usePane();
  return (
    <nav className="agent-bar" aria-label="Agent">
      <button type="button" className="quiet" onClick={() => openSession(sessionId)}>
        <span aria-hidden>← </span>Back to the Session
      </button>
      <span className="clipped">
        Agent <code>{actorPath}</code>
      </span>
    </nav>
  );
}

/** In place of a workflow's transcript, which is empty. */
export function WorkflowAbsence({ actorPath }: { actorPath?: string }): ReactNode {
  const { openPanel } = usePane();
  return (
    <div className="transcript-frame welcome">
      <p>A workflow has no conversation. Each of its steps has one.</p>
      <button type="button" onClick={() => openPanel('Workflows', actorPath)}>
        Show its steps
      </button>
    </div>
  );
}

/** An agent's path, which opens its transcript. */
export function AgentLink({ actorPath }: { actorPath: string }): ReactNode {
  const { client, branch, openSession, attempt } = usePane();
  async function open(): Promise<void> {
    const session = branch.getSnapshot().view?.session as Session;
    const rootId = session.agentOf?.sessionId ?? session.id;
    const { agents } = await client.agents.tree(rootId);
    const agent = agents.find((it) => it.actorPath === actorPath);
    if (!agent && actorPath !== rootPath) throw new Error(`This Session has no agent ${actorPath}.`);
    openSession(agent?.sessionId ?? rootId);
  }
  return (
    <button type="button" className="link" title="Open its transcript" onClick={() => attempt(open)}>
      {visible(actorPath)}
    </button>
  );
}
