import { watchFile } from 'node:fs';
import { type Keymap, keymapOf } from '../../contract/keybindings.ts';
import { limits } from '../../contract/limits.ts';
import { readText } from '../../host/config/files.ts';
import { parseConfig } from '../../host/config/parse.ts';
import { type Json, validate } from '../../host/config/validate.ts';
import { profilePaths } from '../../transport/profile.ts';

/** From this machine's config, also with `--ssh`, since the keyboard is here. Its other keys are the Host's to judge. */
export function readKeymap(): Keymap {
  const { configFile } = profilePaths({ profile: 'default' });
  let given = {};
  parseConfig(configFile, readText(configFile).text, (value, blame) => {
    given = validate({ keybindings: (value as Json | null)?.keybindings }, blame).keybindings ?? {};
  });
  return keymapOf(given);
}

export function onConfigEdit(changed: () => void): void {
  const { configFile } = profilePaths({ profile: 'default' });
  watchFile(configFile, { persistent: false, interval: limits.keybindingsPollMs }, changed);
}
