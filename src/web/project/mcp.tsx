import { type ReactNode, useCallback } from 'react';
import { join } from 'shlex';
import type { McpServerInfo, McpStatus } from '../../contract/methods/mcp.ts';
import { counted } from '../../contract/text.ts';
import { Fold } from '../session/text/fold.tsx';
import { visible } from '../session/text/visible.ts';
import { Problem } from '../shell/problems.tsx';
import { useRead } from '../ui/use-read.ts';
import { Act, Ask } from './actions.tsx';
import { ChartFold } from './chart-fold.tsx';
import { AddServer } from './mcp-add.tsx';
import { LogIn, LogOut } from './mcp-login.tsx';
import { type Page, usePage, usePageRead, usePolling } from './page.ts';
import { Card, Group, Line } from './parts.tsx';

async function readServers({ client: { mcp }, projectId }: Page): Promise<ServerProps[]> {
  const [all, infos] = await Promise.all([mcp.status({ projectId }), mcp.listServers({ projectId })]);
  return all.map((status) => ({ status, info: infos.find(({ name }) => name === status.name) }));
}

export function Mcp(): ReactNode {
  const { value: servers, error } = usePageRead(readServers);
  usePolling();
  return (
    <Group
      title="MCP servers"
      about={
        <>
          They give the model more tools, and start when needed. Those in the Project's <code>.mcp.json</code>{' '}
          count once it is trusted.
        </>
      }
      actions={<AddServer />}
      error={error}
      empty={servers?.length === 0 && 'No servers.'}
    >
      {servers?.map((server) => (
        <Server key={server.status.name} {...server} />
      ))}
    </Group>
  );
}

interface ServerProps {
  status: McpStatus;
  info?: McpServerInfo;
}

function Server({ status, info }: ServerProps): ReactNode {
  const { client, projectId } = usePage();
  const { name, state, statePath, source, file, error, warnings, toolCount } = status;
  const actions = (
    <>
      {state !== 'disabled' && state !== 'invalid' && (
        <Act
          label={state === 'idle' ? 'Start' : 'Reload'}
          intent={() => client.mcp.reloadServers({ projectId, name })}
        />
      )}
      {status.login && state !== 'disabled' && <LogIn name={name} />}
      {status.login?.keptIn && <LogOut name={name} />}
      {source === 'user' && (
        <Ask
          label="Remove"
          title={`Remove ${visible(name)}?`}
          isDangerous
          intent={() => client.mcp.deleteServer(name)}
        >
          <p>Its entry is deleted from your config, and it ends in every Project.</p>
        </Ask>
      )}
    </>
  );
  return (
    <Card title={name} state={state} tags={[source, info?.type]} actions={actions}>
      <Line kind="fault" text={error} />
      <Line kind="warning" text={warnings.join('\n')} />
      <Line kind="code" text={[info && targetOf(info), file && `from ${file}`].filter(Boolean).join('\n')} />
      {toolCount > 0 && (
        <Fold className="project-fold" summary={counted(toolCount, 'tool')}>
          <Tools key={toolCount} name={name} />
        </Fold>
      )}
      <ChartFold machine="mcpServer" state={state} statePath={statePath} />
    </Card>
  );
}

function targetOf({ type, target, runs }: McpServerInfo): string | undefined {
  return type === 'stdio' ? join([target, runs].flatMap((word) => word ?? [])) : target;
}

/** Not read at each refresh, since asking for them keeps their server running. */
function Tools({ name }: { name: string }): ReactNode {
  const { client, projectId } = usePage();
  const { value: tools, error } = useRead(
    useCallback(() => client.mcp.listTools({ projectId, name }), [client, projectId, name]),
  );
  return (
    <>
      <Problem error={error} />
      <ul className="shell-list project-tools">
        {tools?.map(({ name, toolName, readOnly, description }) => (
          <li key={name}>
            <code title={name}>{visible(toolName)}</code>{' '}
            {readOnly && <span className="shell-tag">read-only</span>}
            <Line text={description} />
          </li>
        ))}
      </ul>
    </>
  );
}
