import { type ReactNode, useCallback, useState } from 'react';
import type { Project } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon, IconButton } from '../ui/icon.tsx';
import { useRead } from '../ui/use-read.ts';
import { useDevice } from './device-context.tsx';
import { readSessions, startSession } from './lists.ts';
import { usePreference } from './preferences.ts';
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
  const [count, setCount] = useState(firstCount);
  const { attempt, problem } = useAttempt();
  const { value, error } = useRead(
    useCallback(
      () => readSessions(device, { projectId, archived }, count),
      [device, projectId, archived, count],
    ),
  );
  if (!value) return <Problem error={error} />;
  // One that has waited for long must not sink out of sight.
  const sunk = device.busy.filter(
    (session) =>
      value.hasMore &&
      session.projectId === projectId &&
      session.archived === archived &&
      !value.sessions.some(({ id }) => id === session.id),
  );
  return (
    <>
      <ul className="shell-list">
        {[...value.sessions, ...sunk].map((session) => (
          <li key={session.id}>
            <SessionLink session={session} />
          </li>
        ))}
      </ul>
      {value.hasMore && (
        <button type="button" className="quiet project-more" onClick={() => setCount(count + moreCount)}>
          Show older
        </button>
      )}
      {value.sessions.length === 0 && (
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
