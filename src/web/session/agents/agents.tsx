import { type ReactNode, useCallback, useState } from 'react';
import { depthOf, taskName as validName } from '../../../contract/agent.ts';
import type { Agent } from '../../../contract/index.ts';
import { oneLine } from '../../../contract/text.ts';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
import { usePane } from '../pane.ts';
import type { PanelProps } from '../panels/props.ts';
import { visible } from '../text/visible.ts';
import { FollowUp } from './follow-up.tsx';
import { RequestForm } from './request-form.tsx';
import { State } from './state.tsx';
import { stateOf, useAgents } from './use-agents.ts';
import './agents.css';

export default function Agents({ rootId, projectId }: PanelProps): ReactNode {
  const agents = useAgents(usePane().client, rootId);
  const [isSpawning, setSpawning] = useState(false);
  return (
    <>
      <p className="panel-line">
        Each works in a context of its own.
        <button type="button" onClick={() => setSpawning(true)}>
          New agent
        </button>
      </p>
      {agents?.length === 0 && <p className="hint">None yet. The model can start them too.</p>}
      <ul className="agent-tree" aria-label="Agent tree">
        {agents?.map((agent) => (
          <AgentRow key={agent.actorPath} agent={agent} rootId={rootId} />
        ))}
      </ul>
      {isSpawning && <SpawnForm rootId={rootId} projectId={projectId} onClose={() => setSpawning(false)} />}
    </>
  );
}

function AgentRow({ agent, rootId }: { agent: Agent; rootId: string }): ReactNode {
  const { client, sessionId, openSession } = usePane();
  const { actorPath, registrationId, workflow, turn } = agent;
  const [isFollowing, setFollowing] = useState(false);
  return (
    <li aria-label={actorPath} style={{ marginLeft: (depthOf(actorPath) - 1) * 18 }}>
      <button
        type="button"
        className="agent-name clipped"
        title={`Open ${actorPath}`}
        aria-current={agent.sessionId === sessionId}
        onClick={() => openSession(agent.sessionId)}
      >
        {actorPath.split('/').at(-1)}
      </button>
      {workflow && <span className="tag">workflow</span>}
      {agent.agent && <span className="tag">{[agent.agent, agent.model].filter(Boolean).join(' · ')}</span>}
      {registrationId && <span className="tag">outside: {registrationId}</span>}
      <State state={stateOf(agent)} />
      <span className="work-actions">
        {turn?.phase === 'running' && (
          <ActionButton className="quiet" action={() => client.agents.interrupt(rootId, actorPath)}>
            Interrupt
          </ActionButton>
        )}
        {!workflow && (
          <button type="button" className="quiet" onClick={() => setFollowing(true)}>
            Follow up
          </button>
        )}
      </span>
      {agent.notice && <p className="hint">{visible(agent.notice)}</p>}
      {agent.turn?.misfit && <p className="verbatim work-fault">{visible(agent.turn.misfit)}</p>}
      {!workflow && (
        <FollowUp agent={agent} rootId={rootId} isOpen={isFollowing} onClose={() => setFollowing(false)} />
      )}
    </li>
  );
}

function SpawnForm({
  rootId,
  projectId,
  onClose,
}: {
  rootId: string;
  projectId: string;
  onClose(): void;
}): ReactNode {
  const { client } = usePane();
  const { value = [] } = useRead(useCallback(() => client.registrations.list(), [client]));
  const registrations = value.filter(({ enabled }) => enabled);
  const named = useRead(useCallback(() => client.catalog.agents({ projectId }), [client, projectId])).value;
  // A named agent's value starts with "@", as no registration's id does.
  const [chosen, choose] = useState('');
  function spawn({ name = '', objective = '', by = '' }: Record<string, string>, requestId: string) {
    const { data, error } = validName.safeParse(name.trim().replace(/\s+/g, '-'));
    if (error) throw new Error(error.issues[0]?.message.replace('taskName', 'name'));
    return client.agents.spawn(rootId, {
      requestId,
      taskName: data,
      objective,
      ...(by.startsWith('@') ? { agent: by.slice(1) } : { registrationId: by || undefined }),
    });
  }
  return (
    <RequestForm title="New agent" verb="Start" request={spawn} onClose={onClose}>
      <label className="field">
        Name
        <input name="name" required spellCheck={false} placeholder="audit" />
      </label>
      <label className="field">
        Objective
        <textarea name="objective" required rows={4} />
      </label>
      <label className="field">
        Done by
        <select name="by" onChange={({ target }) => choose(target.value)}>
          <option value="">This Session's model</option>
          {named?.agents.map(({ name, description }) => (
            <option key={name} value={`@${name}`}>
              {`${name}: ${visible(oneLine(description, 80))}`}
            </option>
          ))}
          {registrations.map(({ registrationId: id, description }) => (
            <option key={id} value={id}>
              {description ? `${id}: ${visible(description)}` : id}
            </option>
          ))}
        </select>
      </label>
      <p className="hint">
        It sees nothing of this conversation.
        {/^[^@]/.test(chosen) && ' An outside agent runs outside the sandbox, with your rights.'}
      </p>
    </RequestForm>
  );
}
