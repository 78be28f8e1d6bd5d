import { type ReactNode, useCallback, useState } from 'react';
import type { Project, Session } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { onDemand } from '../ui/on-demand.tsx';
import { useRead } from '../ui/use-read.ts';
import { useTitle } from './attention.tsx';
import { useDevice } from './device-context.tsx';
import { useDevices } from './devices/registry.ts';
import { DeviceTabs } from './devices/status.tsx';
import { DirectoryPicker } from './directory-picker.tsx';
import { useInboxCounts } from './inbox-mark.tsx';
import { readSessions, startSessionIn } from './lists.ts';
import { Boundary, Problem, useAttempt } from './problems.tsx';
import { useRoute } from './route.ts';
import { SessionLink } from './session-link.tsx';
import type { ScreenProps } from './session-screen.tsx';
import { useShortcut } from './shortcuts.tsx';

const Inbox = onDemand(() => import('./inbox.tsx'));

const [recentCount, placeCount] = [8, 3];

/** The screen with no Session open: where to start one, and which ones want a look. */
export function Home({ menu, banners }: ScreenProps): ReactNode {
  const device = useDevice();
  const devices = useDevices();
  const { dir } = useRoute();
  const [isPicking, setPicking] = useState(false);
  const [inWorktree, setInWorktree] = useState(false);
  const { attempt, problem } = useAttempt();
  const { value, error } = useRead(useCallback(() => readSessions(device, {}, recentCount), [device]));
  useShortcut('create', () => setPicking(true));
  useTitle(undefined);

  const { projects } = device;
  const sessions = value?.sessions ?? [];
  const known = [...sessions.map((session) => projectOf(session, projects)), ...projects].map(
    (project) => project?.workDir,
  );
  const places = [...new Set([dir, ...known])].filter((place) => place !== undefined).slice(0, placeCount);
  const { waiting, unseen, working } = useInboxCounts();
  const hasInbox = waiting + unseen + working > 0 || devices.some(({ isConnected }) => !isConnected);
  const recent = sessions.filter(({ id, status }) => status === 'idle' && !device.unseenIds?.includes(id));

  return (
    <>
      <header className="shell-bar">
        {menu}
        <DeviceTabs current={device.id} />
      </header>
      {banners}
      <div className="home" hidden={!value && !error}>
        <Boundary>{hasInbox && <Inbox />}</Boundary>
        <h1>Start a Session</h1>
        <p className="muted">Choose the directory to work in. The work goes on when you close this page.</p>
        <div className="home-places">
          {places.map((place) => (
            <button
              key={place}
              type="button"
              title={place}
              onClick={() => attempt(() => startSessionIn(device, place, inWorktree))}
            >
              <Icon name="folder" />
              <strong className="shell-clip">{visible(place.split('/').at(-1) || place)}</strong>
              <small className="shell-clip">{visible(place)}</small>
            </button>
          ))}
          <button type="button" onClick={() => setPicking(true)}>
            <Icon name="addFolder" />
            <strong>Choose a directory…</strong>
            <small className="shell-clip">on {device.name}</small>
          </button>
        </div>
        <label className="home-worktree">
          <input
            type="checkbox"
            checked={inWorktree}
            onChange={({ target }) => setInWorktree(target.checked)}
          />
          Work in a git worktree of its own, and merge later
        </label>
        {problem}
        <Problem error={error} />
        <section aria-label="Recent" hidden={recent.length === 0}>
          <h2>Recent</h2>
          <ul className="shell-list">
            {recent.map((session) => (
              <li key={session.id}>
                <SessionLink
                  session={session}
                  among={recent}
                  place={projectOf(session, projects)?.displayName}
                />
              </li>
            ))}
          </ul>
        </section>
      </div>
      {isPicking && <DirectoryPicker inWorktree={inWorktree} onClose={() => setPicking(false)} />}
    </>
  );
}

function projectOf(session: Session, projects: Project[]): Project | undefined {
  return projects.find(({ projectId }) => projectId === session.projectId);
}
