import type { ReactNode } from 'react';
import { filesOfDiff } from '../../client/prompts.ts';
import type { Grant } from '../../contract/interaction.ts';
import type { Project } from '../../contract/session.ts';
import { somePaths } from '../../contract/worktree.ts';
import { FileDiffs } from '../session/prompts/file-diffs.tsx';
import { Act, Ask } from './actions.tsx';
import { type Page, usePage, usePageRead, usePolling } from './page.ts';
import { Card, Group, Line } from './parts.tsx';

/** Where a kind's own name would not tell what it allows. */
const tags: Partial<Record<Grant['kind'], string>> = {
  unkept: 'may be lost for good',
  port: 'port of this machine',
  variable: 'secret variable',
  unsandboxed: 'runs outside the sandbox',
};

const readGrants = async ({ client, projectId }: Page) =>
  (await client.permissions.listGrants()).filter((grant) => grant.projectId === projectId);

const readUnagreed = ({ client, projectId }: Page) => client.projects.readUnagreed(projectId);

export function Permissions({ project }: { project: Project }): ReactNode {
  const { client } = usePage();
  const { value: grants, error } = usePageRead(readGrants);
  usePolling();
  return (
    <>
      <Group
        title="Allowed for good"
        about="What you let the agent do in this Project without asking again."
        error={error}
        empty={grants?.length === 0 && 'Nothing is allowed for good.'}
      >
        {grants?.map(({ id, kind, value }) => (
          <Card
            key={id}
            title={kind === 'unkept' && value === '.' ? 'Anything, where there is no checkpoint' : value}
            tags={[tags[kind] ?? kind]}
            actions={<Act label="Revoke" intent={() => client.permissions.revokeGrant(id)} />}
          />
        ))}
      </Group>
      <Trust {...project} />
    </>
  );
}

function Trust({ projectId, displayName, workDir }: Project): ReactNode {
  const { projects } = usePage().client;
  const { value: unagreed, error } = usePageRead(readUnagreed);
  const { paths = [], trusted } = unagreed ?? {};
  const change = unagreed && (
    <>
      {(!trusted || paths.length > 0) && (
        <Ask
          label={trusted ? 'Accept changes' : 'Trust'}
          title={trusted ? 'Accept this Project as it is now?' : 'Trust this Project?'}
          isDangerous
          intent={() => projects.setTrust(projectId, true, { fingerprint: unagreed.fingerprint })}
        >
          <p>
            Its <code>.troupe/config.json</code> then counts over your own, and the programs in its{' '}
            <code>.mcp.json</code> and <code>.troupe/extensions</code> run as you, outside the sandbox. After
            a later change you are shown the difference, and asked again.
          </p>
          {paths.length === 0 && <p className="muted">It has none of these now.</p>}
          <FileDiffs files={filesOfDiff(unagreed.diff)} />
        </Ask>
      )}
      {trusted && <Act label="Stop trusting" intent={() => projects.setTrust(projectId, false)} />}
    </>
  );
  return (
    <Group
      title="Trust"
      about={
        <>
          Whether the Project's own config, MCP servers and extension modules count. Under one of your{' '}
          <code>trustedProjectRoots</code> they do unasked, until you stop trusting it.
        </>
      }
      error={error}
    >
      <Card
        title={displayName}
        state={unagreed && (trusted === undefined ? 'undecided' : trusted ? 'trusted' : 'untrusted')}
        actions={change}
      >
        <Line kind="code" text={workDir} />
        {paths.length > 0 && <Line kind="code" text={`Not agreed to: ${somePaths(paths)}`} />}
      </Card>
    </Group>
  );
}
