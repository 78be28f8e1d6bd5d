import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { Icon, IconButton } from '../ui/icon.tsx';
import { useDevices } from './devices/registry.ts';
import { useOpenSession } from './open-session.ts';
import { usePreference } from './preferences.ts';
import { hrefOf } from './route.ts';
import { keysOf, neighbour, useShortcut } from './shortcuts.tsx';
import { ByDevice, ByProject } from './sidebar-groups.tsx';

/** The drawer gives the focus back to it. */
export const sidebarButtonId = 'sidebar-button';

export type SidebarDialog = 'search' | 'devices' | 'settings' | 'help';

interface SidebarProps {
  isShown: boolean;
  onDialog(dialog: SidebarDialog): void;
  /** Given while it is a drawer over the page. */
  onDismiss?(): void;
}

export function Sidebar({ isShown, onDialog, onDismiss }: SidebarProps): ReactNode {
  const devices = useDevices();
  const [grouping, setGrouping] = usePreference('grouping');
  const Groups = grouping && devices.length > 1 ? ByProject : ByDevice;
  const nav = useRef<HTMLElement>(null);
  const [archived, setArchived] = useState(false);
  const isDrawer = onDismiss !== undefined;
  useEffect(() => {
    if (!isDrawer) return undefined;
    nav.current?.querySelector('a')?.focus();
    return () => document.getElementById(sidebarButtonId)?.focus();
  }, [isDrawer]);

  // It was not laid out while it was hidden.
  useEffect(() => {
    if (isShown) nav.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' });
  }, [isShown]);
  // It turns to the list that has the Session which is opened, but stays put when that is archived.
  const open = useOpenSession();
  const turnToOpen = useEffectEvent(() => open && setArchived(open.archived));
  useEffect(() => void (open?.id && turnToOpen()), [open?.id]);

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
          <kbd className="for-keys">{keysOf('search')}</kbd>
        </button>
        {devices.length > 1 && (
          <div className="sidebar-grouping">
            <button type="button" className="quiet" aria-pressed={!grouping} onClick={() => setGrouping('')}>
              By Device
            </button>
            <button
              type="button"
              className="quiet"
              aria-pressed={Boolean(grouping)}
              onClick={() => setGrouping('project')}
            >
              By Project
            </button>
          </div>
        )}
        <div className="sidebar-devices">
          {archived && <p className="sidebar-empty">Archived Sessions</p>}
          <Groups devices={devices} archived={archived} />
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
          <IconButton icon="devices" label="Devices" onClick={() => onDialog('devices')} />
          <IconButton
            icon="keyboard"
            className="for-keys"
            label="Keyboard shortcuts"
            onClick={() => onDialog('help')}
          />
          <IconButton icon="sliders" label="Preferences" onClick={() => onDialog('settings')} />
        </footer>
      </nav>
      {isDrawer && (
        <button type="button" className="sidebar-scrim" aria-label="Close the sidebar" onClick={onDismiss} />
      )}
    </>
  );
}
