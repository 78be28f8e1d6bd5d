import { type ReactNode, useCallback, useState } from 'react';
import type { Project, Session } from '../../contract/session.ts';
import { visible } from '../session/text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { useRead } from '../ui/use-read.ts';
import { useTitle } from './attention.tsx';
import { useDevice } from './device-context.tsx';
import { DirectoryPicker } from './directory-picker.tsx';
import { readProjects, readSessions, startSessionIn } from './lists.ts';
import { Problem, useAttempt } from './problems.tsx';
import { useRoute } from './route.ts';
import { SessionLink } from './session-link.tsx';
import type { ScreenProps } from './session-screen.tsx';
import { useShortcut } from './shortcuts.tsx';

const [recentCount, placeCount] = [8, 3];

/** The screen with no Session open: where to start one, and which ones want a look. */
export function Home({ menu, banners }: ScreenProps): ReactNode {
  const device = useDevice();
  const { dir } = useRoute();
  const [isPicking, setPicking] = useState(false);
  const { attempt, problem } = useAttempt();
  const { value, error } = useRead(
    useCallback(() => Promise.all([readProjects(device), readSessions(device, {}, recentCount)]), [device]),
  );
  useShortcut('create', () => setPicking(true));
  useTitle(undefined);

  const [projects = [], { sessions = [] } = {}] = value ?? [];
  const projectOf = (session: Session): Project | undefined =>
    projects.find(({ projectId }) => projectId === session.projectId);
  const known = [...sessions.map(projectOf), ...projects].map((project) => project?.workDir);
  const places = [...new Set([dir, ...known])].filter((place) => place !== undefined).slice(0, placeCount);
  const groups = {
    'Waiting for you': device.busy.filter(({ status }) => status === 'waiting'),
    Recent: sessions.filter(({ status }) => status !== 'waiting'),
  };

  return (
    <>
      <header className="shell-bar">{menu}</header>
      {banners}
      <div className="home" hidden={!value && !error}>
        <h1>Start a Session</h1>
        <p className="muted">Choose the directory to work in. The work goes on when you close this page.</p>
        <div className="home-places">
          {places.map((place) => (
            <button
              key={place}
              type="button"
              title={place}
              onClick={() => attempt(() => startSessionIn(device, place))}
            >
              <Icon name="folder" />
              <strong className="shell-clip">{visible(place.split('/').at(-1) || place)}</strong>
              <small className="shell-clip">{visible(place)}</small>
            </button>
          ))}
          <button type="button" onClick={() => setPicking(true)}>
            <Icon name="addFolder" />
            <strong>Choose a directory…</strong>
            <small className="shell-clip">on {device.client.connectionIdentity.deviceDisplayName}</small>
          </button>
        </div>
        {problem}
        <Problem error={error} />
        {Object.entries(groups).map(([heading, members]) => (
          <section key={heading} aria-label={heading} hidden={members.length === 0}>
            <h2>{heading}</h2>
            <ul className="shell-list">
              {members.map((session) => (
                <li key={session.id}>
                  <SessionLink session={session} place={projectOf(session)?.displayName} />
                </li>
              ))}
            </ul>
          </section>
        ))}
      </div>
      {isPicking && <DirectoryPicker onClose={() => setPicking(false)} />}
    </>
  );
}
