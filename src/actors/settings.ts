import { TroupeError } from '../contract/errors.ts';
import type { Settings, SettingsOverrides, SettingsPatch } from '../contract/settings.ts';
import type { AgentRow, SessionRow } from '../store/rows.ts';
import type { Feed } from './feed.ts';
import type { Journal } from './journal.ts';
import type { Services } from './services.ts';

/** A Session's overrides, and the effective values that follow from them and the config. */
export class SessionSettings {
  #published: Settings;

  constructor(
    private readonly journal: Journal,
    private readonly feed: Feed,
    private readonly services: Services,
    /** An agent has no overrides but its Session's, and what the definitions in its `lineage` say. */
    private readonly source: SessionRow,
    private readonly lineage: () => AgentRow[],
  ) {
    this.#published = feed.view.settings;
  }

  /** The config may have changed since the last look, and then every client hears of it. */
  current(): Settings {
    const settings = settingsUnder(
      this.lineage(),
      this.services.environment.settingsOf(this.source.settings),
    );
    if (!isSameSettings(settings, this.#published)) {
      this.#published = settings;
      this.feed.record({ type: 'settings_changed', settings });
    }
    return settings;
  }

  /** Not among the settings, which any client may change. */
  get shell(): string {
    return this.source.shell ?? this.services.environment.config().shell;
  }

  update(patch: SettingsPatch): { revision: number; value: SettingsOverrides } {
    const { row } = this.journal;
    if (row !== this.source) {
      throw new TroupeError('invalid_params', "An agent follows its Session's settings. Change them there.");
    }
    const { permissionMode } = row.settings;
    if (patch.permissionMode !== 'plan' && patch.permissionMode !== undefined) row.modeBeforePlan = undefined;
    if (patch.permissionMode === 'plan' && permissionMode !== 'plan') row.modeBeforePlan = permissionMode;
    const given = Object.entries(patch).filter(([, value]) => value !== undefined);
    const merged = Object.entries({ ...row.settings, ...Object.fromEntries(given) });
    row.settings = Object.fromEntries(merged.filter(([, value]) => value !== null));
    row.settingsRevision++;
    this.journal.stage();
    this.current();
    return { revision: row.settingsRevision, value: row.settings };
  }

  leavePlanMode(): void {
    if (this.current().permissionMode !== 'plan') return;
    const isConfigured = this.services.environment.settingsOf({}).permissionMode === 'plan';
    this.update({
      permissionMode: this.journal.row.modeBeforePlan ?? (isConfigured ? 'accept-edits' : null),
    });
  }
}

/** A step asks a dozen times, and each setting is a plain value. */
function isSameSettings(a: Settings, b: Settings): boolean {
  const names = Object.keys(a) as (keyof Settings)[];
  return names.length === Object.keys(b).length && names.every((name) => name in b && a[name] === b[name]);
}

/** `lineage` is the outermost first. A named agent's file chooses a model and an effort, and may only narrow the rest. */
export function settingsUnder(lineage: AgentRow[], ofSession: Settings): Settings {
  const settings = { ...ofSession };
  for (const { definition, route } of lineage) {
    const { effort, maxIterations, onlyReads } = definition ?? {};
    // A model's name means nothing to the provider that the Session has gone over to since.
    if (route && route.under === ofSession.provider) Object.assign(settings, route.choice);
    if (effort) Object.assign(settings, { effort }, settings.planModeEffort && { planModeEffort: effort });
    if (maxIterations) settings.maxIterations = Math.min(settings.maxIterations, maxIterations);
    if (onlyReads) settings.permissionMode = 'plan';
  }
  return settings;
}
