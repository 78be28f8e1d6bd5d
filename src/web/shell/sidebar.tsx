import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react';
import { Icon, IconButton } from '../ui/icon.tsx';
import { useRead } from '../ui/use-read.ts';
import type { Device } from './device.ts';
import { useDevice, useIsConnected, WithDevice } from './device-context.tsx';
import { DirectoryPicker } from './directory-picker.tsx';
import { readProjects } from './lists.ts';
import { Problem } from './problems.tsx';
import { ProjectGroup } from './project-group.tsx';
import { hrefOf } from './route.ts';
import { keysOf, neighbour, useShortcut } from './shortcuts.tsx';

/** The drawer gives the focus back to it. */
export const sidebarButtonId = 'sidebar-button';

export type SidebarDialog = 'search' | 'settings' | 'help';

interface SidebarProps {
  devices: Device[];
  isShown: boolean;
  onDialog(dialog: SidebarDialog): void;
  /** Given while it is a drawer over the page. */
  onDismiss?(): void;
}

export function Sidebar({ devices, isShown, onDialog, onDismiss }: SidebarProps): ReactNode {
  const nav = useRef<HTMLElement>(null);
  const [archived, setArchived] = useState(false);
  const isDrawer = onDismiss !== undefined;
  useEffect(() => {
    if (!isDrawer) return undefined;
    nav.current?.querySelector('a')?.focus();
    return () => document.getElementById(sidebarButtonId)?.focus();
  }, [isDrawer]);

  function step(by: 1 | -1): void {
    const links = [...(nav.current?.querySelectorAll<HTMLElement>('.session-link') ?? [])];
    neighbour(links, links.find((link) => link.ariaCurrent) ?? null, by)?.click();
  }
  useShortcut('previous', () => step(-1));
  useShortcut('next', () => step(1));

  return (
    <>
      <nav
        ref={nav}
        className="sidebar"
        aria-label="Sessions"
        hidden={!isShown}
        onKeyDown={(event) => {
          if (event.key !== 'Escape' || !isDrawer) return;
          event.stopPropagation();
          onDismiss();
        }}
      >
        <a className="sidebar-brand" href={hrefOf({})}>
          <img src="/favicon.svg" alt="" width="22" height="22" />
          Troupe
        </a>
        <button type="button" className="sidebar-search" onClick={() => onDialog('search')}>
          <Icon name="search" />
          Search
          <kbd>{keysOf('search')}</kbd>
        </button>
        <div className="sidebar-devices">
          {devices.map((device) => (
            <WithDevice key={device.id} device={device}>
              <DeviceGroup archived={archived} />
            </WithDevice>
          ))}
        </div>
        <footer className="sidebar-footer">
          <button
            type="button"
            className="quiet"
            aria-pressed={archived}
            onClick={() => setArchived(!archived)}
          >
            <Icon name="archive" />
            Archived
          </button>
          <IconButton icon="keyboard" label="Keyboard shortcuts" onClick={() => onDialog('help')} />
          <IconButton icon="sliders" label="Preferences" onClick={() => onDialog('settings')} />
        </footer>
      </nav>
      {isDrawer && (
        <button type="button" className="sidebar-scrim" aria-label="Close the sidebar" onClick={onDismiss} />
      )}
    </>
  );
}

function DeviceGroup({ archived }: { archived: boolean }): ReactNode {
  const device = useDevice();
  const isConnected = useIsConnected();
  const [isPicking, setPicking] = useState(false);
  const { value: projects, error } = useRead(useCallback(() => readProjects(device), [device]));
  const name = device.client.connectionIdentity.deviceDisplayName;
  return (
    <section className="device" aria-label={name} data-lost={!isConnected}>
      <header className="device-header">
        <span className="device-light" role="img" aria-label={isConnected ? 'Connected' : 'Not connected'} />
        <h2 className="shell-clip">{archived ? `Archived on ${name}` : name}</h2>
        <IconButton icon="addFolder" label="Add a Project" onClick={() => setPicking(true)} />
      </header>
      <Problem error={error} />
      {projects?.length === 0 && <p className="sidebar-empty">No Projects yet</p>}
      {projects?.map((project) => (
        <ProjectGroup key={`${project.projectId} ${archived}`} project={project} archived={archived} />
      ))}
      {isPicking && <DirectoryPicker onClose={() => setPicking(false)} />}
    </section>
  );
}
