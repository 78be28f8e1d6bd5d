import { type ReactNode, useState } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import type { Device } from './devices/registry.ts';
import { usePreference } from './preferences.ts';
import { useAttempt } from './problems.tsx';
import { SetUpDialog } from './provider-setup.tsx';

/** This browser's choices, and the way to the Device's providers. A Session's own settings are in its pane. */
export default function SettingsDialog({ device, onClose }: { device: Device; onClose(): void }): ReactNode {
  const { client, name } = device;
  const [isSettingUp, setSettingUp] = useState(false);
  const [theme, setTheme] = usePreference('theme');
  const [notify, setNotify] = usePreference('notify');
  const { attempt, problem } = useAttempt();

  async function allowNotifications(): Promise<void> {
    if ((await globalThis.Notification?.requestPermission()) === 'granted') return setNotify('yes');
    throw new Error(
      "The browser does not allow this page's notifications. Its site settings can change that.",
    );
  }

  if (isSettingUp && client) return <SetUpDialog client={client} start="list" onClose={onClose} />;
  return (
    <Dialog title="Preferences" onClose={onClose}>
      <div className="shell-form">
        <label>
          Theme
          <select value={theme} onChange={(event) => setTheme(event.target.value)}>
            <option value="">System</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </label>
        <label className="shell-check">
          <input
            type="checkbox"
            checked={Boolean(notify)}
            onChange={() => (notify ? setNotify('') : attempt(allowNotifications))}
          />
          Notify me when a turn ends or asks, while I am in another window
        </label>
        {problem}
        {client && (
          <button type="button" onClick={() => setSettingUp(true)}>
            Providers, keys and models of {name}…
          </button>
        )}
      </div>
    </Dialog>
  );
}
