import { memo, type ReactNode, useCallback, useState } from 'react';
import { TroupeError } from '../../client/index.ts';
import { SessionPane } from '../session/session-pane.tsx';
import { visible } from '../session/text/visible.ts';
import { Icon } from '../ui/icon.tsx';
import { onDemand } from '../ui/on-demand.tsx';
import { useRead } from '../ui/use-read.ts';
import { useTitle } from './attention.tsx';
import { useDevice } from './device-context.tsx';
import { readProjects } from './devices/device-machine.ts';
import { useDevices } from './devices/registry.ts';
import { FolderGoneBanner } from './folder-gone.tsx';
import { startSession, titleOf } from './lists.ts';
import { Notice } from './notices.tsx';
import { useShowing } from './open-session.ts';
import { Boundary, useAttempt } from './problems.tsx';
import { go, hrefOf, openSession, useRoute } from './route.ts';
import { DeleteDialog, RenameDialog } from './session-dialogs.tsx';
import { SessionMenu } from './session-menu.tsx';
import { keysOf, useShortcut } from './shortcuts.tsx';
import { DeleteWithWorktreeDialog, MergeDialog } from './worktree-dialogs.tsx';

// The lists change with every step of any Session, which is nothing to these two.
const Pane = memo(SessionPane);
const Inspector = memo(
  onDemand(
    () => import('../inspector/inspector.tsx'),
    (cause) => cause || <p className="shell-notice shell-late muted">Loading the inspector…</p>,
  ),
);

/** What every screen puts in its top bar, and under it. */
export interface ScreenProps {
  menu: ReactNode;
  banners: ReactNode;
}

export function SessionScreen({ sessionId, menu, banners }: ScreenProps & { sessionId: string }): ReactNode {
  const route = useRoute();
  const device = useDevice();
  const { id: deviceId, client } = device;
  const hasCompany = useDevices().length > 1;
  const [dialog, setDialog] = useState<'rename' | 'delete' | 'merge'>();
  const { attempt, problem } = useAttempt();
  const { value, error } = useRead(
    useCallback(async () => {
      const [session, all] = await Promise.all([
        device.client.sessions.read(sessionId),
        readProjects(device),
      ]);
      return { session, project: all.find(({ projectId }) => projectId === session.projectId) };
    }, [device, sessionId]),
  );
  const isGone = error instanceof TroupeError && ['not_found', 'invalid_params'].includes(error.code);
  const { session, project } = (!isGone && value) || {};
  const worktree = session?.worktree;

  const open = useCallback((id: string) => openSession(deviceId, id), [deviceId]);
  const close = (): void => setDialog(undefined);
  const toggleInspector = (): void => go({ ...route, inspector: route.inspector ? undefined : '1' });
  useShortcut('inspector', toggleInspector);
  useShortcut('create', () => session && attempt(() => startSession(device, session.projectId)));
  useShowing(client, sessionId, session);
  useTitle(session && titleOf(session));

  return (
    <>
      <header className="shell-bar">
        {menu}
        {session && (
          <>
            <a
              className="shell-place shell-clip"
              href={hrefOf({ device: deviceId, project: session.projectId })}
              title={project?.workDir}
            >
              {visible(project?.displayName ?? '')}
            </a>
            <h1 className="shell-clip">{titleOf(session)}</h1>
            {hasCompany && <span className="shell-tag shell-clip">{device.name}</span>}
            {worktree && (
              <span className="shell-tag shell-clip" title={worktree.workDir}>
                {visible(worktree.branch)}
              </span>
            )}
            {session.forkedFrom && (
              <a
                className="shell-tag"
                href={hrefOf({ device: deviceId, session: session.forkedFrom.sessionId })}
                title="Open the Session that it was forked from"
              >
                Fork
              </a>
            )}
            {session.archived && <span className="shell-tag">Archived</span>}
            <div className="shell-tools">
              {worktree && (
                <button type="button" className="quiet" aria-label="Merge" onClick={() => setDialog('merge')}>
                  <Icon name="branch" />
                  <span className="shell-wide">Merge</span>
                </button>
              )}
              {!session.agentOf && (
                <SessionMenu
                  actions={[
                    {
                      icon: 'archive',
                      label: session.archived ? 'Unarchive' : 'Archive',
                      act: () =>
                        attempt(() => client.sessions[session.archived ? 'unarchive' : 'archive'](sessionId)),
                    },
                    { icon: 'pencil', label: 'Rename', act: () => setDialog('rename') },
                    { icon: 'trash', label: 'Delete', act: () => setDialog('delete') },
                  ]}
                />
              )}
              <button
                type="button"
                className="quiet"
                aria-label="Inspector"
                aria-pressed={Boolean(route.inspector)}
                title={keysOf('inspector')}
                onClick={toggleInspector}
              >
                <Icon name="chart" />
                <span className="shell-wide">Inspector</span>
              </button>
            </div>
          </>
        )}
      </header>
      {banners}
      {project && <FolderGoneBanner key={project.projectId} project={project} />}
      {problem}
      {isGone ? (
        <Notice title="There is no such Session">
          <p>It was deleted, or the link is from another Host.</p>
          <a href={hrefOf({ device: deviceId })}>Back to the start</a>
        </Notice>
      ) : (
        <div className="shell-panes">
          <div className="shell-pane">
            <Boundary>
              <Pane client={client} sessionId={sessionId} onOpenSession={open} focusItemId={route.item} />
            </Boundary>
          </div>
          {route.inspector && (
            <div className="shell-pane shell-inspector">
              <Boundary>
                <Inspector client={client} sessionId={sessionId} />
              </Boundary>
            </div>
          )}
        </div>
      )}
      {session && dialog === 'rename' && <RenameDialog session={session} onClose={close} />}
      {session && !worktree && dialog === 'delete' && <DeleteDialog session={session} onClose={close} />}
      {worktree && dialog === 'delete' && (
        <DeleteWithWorktreeDialog session={session} branch={worktree.branch} onClose={close} />
      )}
      {worktree && dialog === 'merge' && (
        <MergeDialog session={session} branch={worktree.branch} onClose={close} />
      )}
    </>
  );
}
