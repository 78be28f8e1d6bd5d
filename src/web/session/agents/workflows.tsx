import { type ReactNode, useCallback, useState } from 'react';
import type { Result } from '../../../contract/index.ts';
import { useRead } from '../../ui/use-read.ts';
import { usePane } from '../pane.ts';
import type { PanelProps } from '../panels/props.ts';
import { visible } from '../text/visible.ts';
import { RequestForm } from './request-form.tsx';
import { useAgents } from './use-agents.ts';
import { WorkflowCard } from './workflow-card.tsx';
import './agents.css';
import { Unread } from '../../ui/fault.tsx';

type File = Result<'catalog.workflows'>['workflows'][number];

export default function Workflows({ projectId, rootId, subject }: PanelProps): ReactNode {
  const { client } = usePane();
  const started = (useAgents(client, rootId) ?? []).filter(({ workflow }) => workflow).reverse();
  const [refreshes, setRefreshes] = useState(0);
  const [starting, setStarting] = useState<File>();
  const { value, error } = useRead(
    useCallback(() => client.catalog.workflows({ projectId }), [client, projectId, refreshes]),
  );
  return (
    <div className="workflows">
      {started.map((agent, index) => (
        <WorkflowCard key={agent.actorPath} agent={agent} isNewest={index === 0} subject={subject} />
      ))}
      <div className="panel-line">
        <h3>In this Project</h3>
        <button type="button" className="quiet" onClick={() => setRefreshes(refreshes + 1)}>
          Refresh
        </button>
      </div>
      {error && <Unread error={error} />}
      <ul aria-label="Workflow files">
        {value?.workflows.map((file) => (
          <li key={file.path}>
            <div>
              <b>{visible(file.name)}</b> {visible(file.description ?? '')}
              <p className="hint">Steps: {file.stepIds.join(', ')}</p>
            </div>
            <button type="button" onClick={() => setStarting(file)}>
              Start…
            </button>
          </li>
        ))}
        {value?.issues.map(({ path, message }) => (
          <li key={path}>
            <div>
              <b title={path}>{visible(path.split('/').at(-1) ?? '')}</b> is left out.
              <p className="verbatim work-fault">{visible(message)}</p>
            </div>
          </li>
        ))}
      </ul>
      {value && value.workflows.length + value.issues.length === 0 && (
        <p className="hint">
          A workflow is a list of steps, each done by an agent. Save one as{' '}
          <code>.troupe/workflows/NAME.yaml</code>.
        </p>
      )}
      {starting && <StartForm file={starting} rootId={rootId} onClose={() => setStarting(undefined)} />}
    </div>
  );
}

/** No arg can have this name. */
const freeText = '(text)';

function StartForm({ file, rootId, onClose }: { file: File; rootId: string; onClose(): void }): ReactNode {
  const { client } = usePane();
  function request({ [freeText]: text = '', ...named }: Record<string, string>, requestId: string) {
    const given = Object.entries(named).filter(([, value]) => value !== '');
    const args =
      file.args.length > 0
        ? { ...(file.takesText && { arguments: text }), ...Object.fromEntries(given) }
        : text;
    return client.workflows.start({ sessionId: rootId, requestId, name: file.name, args });
  }
  return (
    <RequestForm title={`Start ${visible(file.name)}`} verb="Start" request={request} onClose={onClose}>
      {file.description && <p>{visible(file.description)}</p>}
      {file.args.map(({ name, default: fallback }) => (
        <label key={name} className="field">
          {name}
          <input name={name} required={fallback === undefined} placeholder={fallback} />
        </label>
      ))}
      {(file.takesText || file.args.length === 0) && (
        <label className="field">
          Arguments (optional)
          <textarea name={freeText} rows={3} />
        </label>
      )}
    </RequestForm>
  );
}
