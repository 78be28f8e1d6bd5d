import './shell.css';
import './sidebar.css';
import './dialogs.css';
import './devices/devices.css';
import { useSelector } from '@xstate/react';
import { type ReactNode, useEffect, useLayoutEffect, useState } from 'react';
import { IconButton } from '../ui/icon.tsx';
import { dialogOnDemand, onDemand } from '../ui/on-demand.tsx';
import { Attention } from './attention.tsx';
import { WithDevice } from './device-context.tsx';
import { pendingKey } from './devices/addresses.ts';
import { invitation } from './devices/invitation.ts';
import { type Device, useDevices } from './devices/registry.ts';
import { ClosedDevice, Invited, NothingPaired } from './devices/screens.tsx';
import { DeviceTabs } from './devices/status.tsx';
import { Home } from './home.tsx';
import { InboxMark } from './inbox-mark.tsx';
import { ConnectionBanner, LateFailure, PlainHttpBanner } from './notices.tsx';
import { useIsNarrow, usePreference } from './preferences.ts';
import { Boundary } from './problems.tsx';
import { ProviderBanner } from './provider-setup.tsx';
import { useRoute } from './route.ts';
import { SearchDialog } from './search.tsx';
import { SessionScreen } from './session-screen.tsx';
import { ShortcutsDialog, useShortcut } from './shortcuts.tsx';
import { Sidebar, type SidebarDialog, sidebarButtonId } from './sidebar.tsx';

const DevicesDialog = dialogOnDemand('Devices', () => import('./devices/devices-dialog.tsx'));
const SettingsDialog = dialogOnDemand('Preferences', () => import('./settings.tsx'));
const ProjectScreen = onDemand(
  () => import('../project/project-screen.tsx'),
  (cause, { menu, banners }) => (
    <>
      <header className="shell-bar">{menu}</header>
      {banners}
      {cause}
    </>
  ),
);

export function App(): ReactNode {
  const [theme] = usePreference('theme');
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);

  return (
    <Boundary>
      <Page />
    </Boundary>
  );
}

function Page(): ReactNode {
  const route = useRoute();
  const devices = useDevices();
  const isInvited = useSelector(invitation, (now) => !now.matches('none'));
  const device = devices.find(({ deviceId }) => deviceId === route.device) ?? devices[0];
  if (isInvited) return <Invited />;
  if (!device) return <NothingPaired />;
  // With nothing to list and nothing to forget, a sidebar would only be in the way.
  if (devices.length === 1 && !device.pairing && !device.listing) return <ClosedDevice device={device} />;
  return <Frame device={device} />;
}

/** The sidebar with every Device, beside the screen of the one that the route names. */
function Frame({ device }: { device: Device }): ReactNode {
  const route = useRoute();
  const [dialog, setDialog] = useState<SidebarDialog | undefined>(
    sessionStorage.getItem(pendingKey) ? 'devices' : undefined,
  );
  const { isShown, isDrawer, toggle } = useSidebar();
  const close = (): void => setDialog(undefined);
  useShortcut('search', () => setDialog('search'));
  useShortcut('help', () => setDialog('help'));
  useShortcut('sidebar', toggle);

  const menu = (
    <>
      <IconButton
        id={sidebarButtonId}
        icon="sidebar"
        label="Sidebar"
        aria-expanded={isShown}
        onClick={toggle}
      />
      <InboxMark />
    </>
  );
  const banners = (
    <>
      <ConnectionBanner />
      <PlainHttpBanner />
      <ProviderBanner />
    </>
  );
  const closed = (
    <>
      <header className="shell-bar">
        {menu}
        <DeviceTabs current={device.id} />
      </header>
      <ClosedDevice device={device} />
    </>
  );
  return (
    <div className="shell">
      <Sidebar isShown={isShown} onDialog={setDialog} onDismiss={isDrawer ? toggle : undefined} />
      <main className="shell-main" inert={isDrawer}>
        <LateFailure />
        <WithDevice key={device.id} device={device} fallback={closed}>
          {route.session ? (
            <SessionScreen key={route.session} sessionId={route.session} menu={menu} banners={banners} />
          ) : route.project ? (
            <Boundary key={route.project}>
              <ProjectScreen projectId={route.project} menu={menu} banners={banners} />
            </Boundary>
          ) : (
            <Home menu={menu} banners={banners} />
          )}
        </WithDevice>
      </main>
      <Attention />
      {dialog === 'search' && <SearchDialog onClose={close} />}
      {dialog === 'devices' && <DevicesDialog onClose={close} />}
      {dialog === 'settings' && <SettingsDialog device={device} onClose={close} />}
      {dialog === 'help' && <ShortcutsDialog onClose={close} />}
    </div>
  );
}

/** A column that stays as it was left or, on a narrow screen, a drawer that closes at each move. */
function useSidebar(): { isShown: boolean; isDrawer: boolean; toggle(): void } {
  const isNarrow = useIsNarrow();
  const [hidden, setHidden] = usePreference('sidebarHidden');
  const [isOpen, setOpen] = useState(false);
  useEffect(() => {
    const close = (): void => setOpen(false);
    // A link to where the page already is changes no address.
    const onClick = ({ target }: Event): unknown => (target as Element).closest('a[href^="#"]') && close();
    addEventListener('hashchange', close);
    addEventListener('click', onClick);
    return () => {
      removeEventListener('hashchange', close);
      removeEventListener('click', onClick);
    };
  }, []);
  if (isNarrow) return { isShown: isOpen, isDrawer: isOpen, toggle: () => setOpen(!isOpen) };
  return { isShown: !hidden, isDrawer: false, toggle: () => setHidden(hidden ? '' : 'yes') };
}
