import { type ReactNode, useCallback, useEffect, useState } from 'react';
import type { Project } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon, IconButton } from '../ui/icon.tsx';
import { useRead } from '../ui/use-read.ts';
import { useDevice } from './device-context.tsx';
import { readSessions, startSession } from './lists.ts';
import { useOpenSession } from './open-session.ts';
import { setPreference, usePreference } from './preferences.ts';
import { Problem, useAttempt } from './problems.tsx';
import { hrefOf, useRoute } from './route.ts';
import { SessionLink, StatusMark } from './session-link.tsx';

const [firstCount, moreCount] = [8, 25];

interface ProjectProps {
  project: Project;
  archived: boolean;
}

/** Under a heading that names the Project already, it `isNamedByDevice`. */
export function ProjectGroup({
  project,
  archived,
  isNamedByDevice,
}: ProjectProps & { isNamedByDevice?: boolean }): ReactNode {
  const { projectId, displayName, workDir } = project;
  const device = useDevice();
  const route = useRoute();
  const [folded, setFolded] = usePreference(`folded.${projectId}`);
  const { attempt, problem } = useAttempt();
  const open = useOpenSession();
  const openId = open?.projectId === projectId && open.id;
  useEffect(() => {
    if (openId) setPreference(`folded.${projectId}`, '');
  }, [openId, projectId]);
  const busy = device.busy.filter((session) => session.projectId === projectId);
  const foremost = busy.find(({ status }) => status === 'waiting') ?? busy[0];
  const fullName = isNamedByDevice ? `${displayName} on ${device.name}` : displayName;
  return (
    <section className="project" aria-label={fullName}>
      <header className="project-header">
        <button
          type="button"
          className="quiet project-name"
          title={workDir}
          aria-expanded={!folded}
          onClick={() => setFolded(folded ? '' : 'yes')}
        >
          <Icon name="chevron" />
          <span className="shell-clip">{isNamedByDevice ? `on ${device.name}` : visible(displayName)}</span>
          {folded && foremost && <StatusMark {...foremost} />}
        </button>
        <a
          className="icon-button project-link"
          href={hrefOf({ device: device.id, project: projectId })}
          aria-label={`Project page of ${fullName}`}
          aria-current={!route.session && route.project === projectId ? 'page' : undefined}
          title="Skills, MCP, memory, lessons and config"
        >
          <Icon name="blocks" />
        </a>
        <IconButton
          icon="branch"
          label={`New worktree Session in ${fullName}`}
          onClick={() => attempt(() => startSession(device, projectId, true))}
        />
        <IconButton
          icon="plus"
          label={`New Session in ${fullName}`}
          onClick={() => attempt(() => startSession(device, projectId))}
        />
      </header>
      {problem}
      {!folded && <SessionList project={project} archived={archived} />}
    </section>
  );
}

function SessionList({ project: { projectId }, archived }: ProjectProps): ReactNode {
  const device = useDevice();
  const open = useOpenSession();
  const [count, setCount] = useState(firstCount);
  const { attempt, problem } = useAttempt();
  const { value, error } = useRead(
    useCallback(
      () => readSessions(device, { projectId, archived }, count),
      [device, projectId, archived, count],
    ),
  );
  if (!value) return <Problem error={error} />;
  // One that has waited for long must not sink out of sight, and neither must the one that is open.
  const busy = device.busy.filter((session) => value.hasMore && session.archived === archived);
  const all = [
    ...value.sessions,
    ...busy,
    ...(open && !open.agentOf && open.archived === archived ? [open] : []),
  ];
  const sessions = all.filter(
    (it, at) => it.projectId === projectId && all.findIndex(({ id }) => id === it.id) === at,
  );
  return (
    <>
      <ul className="shell-list">
        {sessions.map((session) => (
          <li key={session.id}>
            <SessionLink session={session} among={sessions} />
          </li>
        ))}
      </ul>
      {value.hasMore && (
        <button type="button" className="quiet project-more" onClick={() => setCount(count + moreCount)}>
          Show older
        </button>
      )}
      {sessions.length === 0 && (
        <p className="sidebar-empty">
          {archived ? 'None archived' : 'No Sessions'}
          {!archived && (
            <button
              type="button"
              className="quiet"
              title="Takes the Project off this list. Its files stay."
              onClick={() => attempt(() => device.client.projects.remove(projectId))}
            >
              Forget Project
            </button>
          )}
        </p>
      )}
      {problem}
      <Problem error={error} />
    </>
  );
}
