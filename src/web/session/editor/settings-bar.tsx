import { memo, type ReactNode, useCallback, useState } from 'react';
import type { Effort, PermissionMode, Settings, SettingsPatch } from '../../../contract/index.ts';
import { efforts, permissionModes } from '../../../contract/settings.ts';
import { Dialog } from '../../ui/dialog.tsx';
import { useRead } from '../../ui/use-read.ts';
import { ActionButton } from '../action-button.tsx';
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
      {isChoosing && <ModelDialog settings={settings} update={update} onClose={() => setChoosing(false)} />}
    </>
  );
});

interface DialogProps {
  settings: Settings;
  update(patch: SettingsPatch): Promise<void>;
  onClose(): void;
}

function ModelDialog({ settings, update, onClose }: DialogProps): ReactNode {
  const { client } = usePane();
  const { value: providers = [], error } = useRead(useCallback(() => client.catalog.providers(), [client]));
  const [provider, setProvider] = useState(settings.provider ?? '');
  const [model, setModel] = useState(settings.model ?? '');
  function save(patch: SettingsPatch): Promise<void> {
    onClose();
    return update(patch);
  }
  function choose(name: string): void {
    setProvider(name);
    // One provider's model means nothing to another.
    setModel(providers.find((known) => known.name === name)?.model ?? '');
  }
  return (
    <Dialog title="This Session's model" onClose={onClose}>
      <form
        className="session-form"
        onSubmit={(event) => {
          event.preventDefault();
          void save({ provider, model: model.trim() });
        }}
      >
        <label className="field">
          Provider
          <select required value={provider} onChange={({ target }) => choose(target.value)}>
            <option value="" hidden />
            {providers.map(({ name, keySource }) => (
              <option key={name} value={name}>
                {keySource === 'missing' ? `${name} (no key)` : name}
              </option>
            ))}
          </select>
        </label>
        <label className="field">
          Model
          <input
            required
            spellCheck={false}
            value={model}
            onChange={({ target }) => setModel(target.value)}
          />
        </label>
        <p className="hint">
          {error?.message ?? 'A change counts from the next model request, also during a turn.'}
        </p>
        <div className="dialog-actions">
          <ActionButton action={() => save({ provider: null, model: null })}>Use the default</ActionButton>
          <button type="submit" className="primary">
            Save
          </button>
        </div>
      </form>
    </Dialog>
  );
}
