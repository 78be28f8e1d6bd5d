import { memo, type ReactNode, useState } from 'react';
import type { Effort, PermissionMode, Settings, SettingsPatch } from '../../../contract/index.ts';
import { efforts, permissionModes } from '../../../contract/settings.ts';
import { SetUpDialog } from '../../shell/provider-setup.tsx';
import { usePane } from '../pane.ts';
import { visible } from '../text/visible.ts';

/** Settings belong to the Session, so each control shows what the view says, not what was clicked. */
export const SettingsBar = memo(({ settings }: { settings: Settings }): ReactNode => {
  const { client, sessionId, attempt } = usePane();
  const [isChoosing, setChoosing] = useState(false);
  const update = (patch: SettingsPatch): Promise<void> =>
    attempt(() => client.sessions.updateSettings(sessionId, patch));
  const effortKey =
    settings.permissionMode === 'plan' && settings.planModeEffort ? 'planModeEffort' : 'effort';
  return (
    <>
      <button
        type="button"
        className="quiet clipped"
        title="Model"
        aria-label={`Model: ${settings.model ?? 'none'}`}
        onClick={() => setChoosing(true)}
      >
        {settings.model ?? settings.provider ?? 'Choose a model'}
      </button>
      <select
        aria-label="Effort"
        title="Effort"
        value={settings[effortKey]}
        onChange={({ target }) => update({ [effortKey]: target.value as Effort })}
      >
        {efforts.map((effort) => (
          <option key={effort} value={effort}>
            effort: {effort}
          </option>
        ))}
      </select>
      <select
        aria-label="Permission mode"
        title="Permission mode"
        data-mode={settings.permissionMode}
        value={settings.permissionMode}
        onChange={({ target }) => update({ permissionMode: target.value as PermissionMode })}
      >
        {permissionModes.map((mode) => (
          <option key={mode} value={mode}>
            mode: {mode}
          </option>
        ))}
      </select>
      {settings.until && (
        <button
          type="button"
          className="quiet clipped"
          title="Each turn works until this passes. Click to end that."
          aria-label={`Stop working until ${settings.until} passes`}
          onClick={() => update({ until: null })}
        >
          ✕ until: {visible(settings.until)}
        </button>
      )}
      {isChoosing && (
        <SetUpDialog
          client={client}
          start={{ models: undefined }}
          session={{ sessionId, provider: settings.provider, model: settings.model }}
          onClose={() => setChoosing(false)}
        />
      )}
    </>
  );
});
