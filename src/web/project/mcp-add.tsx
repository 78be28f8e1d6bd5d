import { type ReactNode, useState } from 'react';
import { checkServerName } from '../../client/typed-names.ts';
import { Ask } from './actions.tsx';
import { Field, launchOf, pairsOf } from './field.tsx';
import { usePage } from './page.ts';

export function AddServer(): ReactNode {
  const { client, projectId } = usePage();
  const { mcp } = client;
  const [type, setType] = useState('stdio');

  async function add(field: (name: string) => string): Promise<void> {
    const name = field('name');
    checkServerName(name);
    const entry =
      type === 'stdio'
        ? { ...launchOf(field('command')), env: pairsOf(field('env'), '=') }
        : { type, url: field('url'), headers: pairsOf(field('headers'), ':') };
    if ('url' in entry && !entry.url) throw new Error('Give an address.');
    // The page is never shown an entry's secrets, so it could not put them back.
    if ((await mcp.listServers()).some((server) => server.name === name))
      throw new Error(`Your config already has a server "${name}". Remove it, or choose another name.`);
    const here = (await mcp.listServers({ projectId })).find((server) => server.name === name);
    if (here?.source === 'project')
      throw new Error(
        `This Project has its own "${name}", in ${here.file}, which would count instead. Choose another name.`,
      );
    await mcp.upsertServer(name, entry);
  }

  const secrets = (
    <>
      One on each line. They are written to <code>config.json</code>, so give a secret as{' '}
      <code>$&#123;NAME&#125;</code>, a variable of the Host.
    </>
  );
  return (
    <Ask label="Add a server" title="Add an MCP server, for all your Projects" verb="Add" intent={add}>
      <Field label="Name" name="name" required />
      <label>
        Kind
        <select value={type} onChange={(event) => setType(event.target.value)}>
          <option value="stdio">A program (stdio)</option>
          <option value="http">An address (streamable HTTP)</option>
          <option value="sse">An address (SSE)</option>
        </select>
      </label>
      {type === 'stdio' ? (
        <>
          <Field
            key="command"
            label="Command"
            name="command"
            required
            hint="With its arguments, quoted as in a shell. It runs as you, outside the sandbox."
          />
          <Field key="env" label="Variables" name="env" rows={2} placeholder="NAME=value" hint={secrets} />
        </>
      ) : (
        <>
          <Field key="url" label="Address" name="url" required placeholder="https://" />
          <Field
            key="headers"
            label="Headers"
            name="headers"
            rows={2}
            placeholder="Name: value"
            hint={secrets}
          />
        </>
      )}
    </Ask>
  );
}
