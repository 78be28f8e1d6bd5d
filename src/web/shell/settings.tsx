import type { ReactNode } from 'react';
import { Dialog } from '../ui/dialog.tsx';
import { usePreference } from './preferences.ts';
import { useAttempt } from './problems.tsx';

/** This browser's choices. A Session's own settings are in its pane. */
export function SettingsDialog({ onClose }: { onClose(): void }): ReactNode {
  const [theme, setTheme] = usePreference('theme');
  const [notify, setNotify] = usePreference('notify');
  const { attempt, problem } = useAttempt();

  async function allowNotifications(): Promise<void> {
    if ((await globalThis.Notification?.requestPermission()) === 'granted') return setNotify('yes');
    throw new Error(
      "The browser does not allow this page's notifications. Its site settings can change that.",
    );
  }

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
      </div>
    </Dialog>
  );
}
