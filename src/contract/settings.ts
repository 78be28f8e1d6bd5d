import { z } from 'zod';
import { id } from './common.ts';
import { limits } from './limits.ts';

export const efforts = ['auto', 'off', 'minimal', 'low', 'medium', 'high', 'max'] as const;
export type Effort = (typeof efforts)[number];

export const permissionModes = ['plan', 'ask', 'accept-edits', 'auto', 'full-access'] as const;
export type PermissionMode = (typeof permissionModes)[number];

/** A shell command whose exit code says whether the work is done. A blank one would always pass. */
export const checkCommand = z
  .string()
  .regex(/\S/, 'Give a command, such as "npm test"')
  .max(limits.checkLength);

const fields = {
  provider: id,
  model: id,
  effort: z.enum(efforts),
  /** The effort while `permissionMode` is `plan`. */
  planModeEffort: z.enum(efforts),
  permissionMode: z.enum(permissionModes),
  /** Model requests in one Run, retries aside. */
  maxIterations: z.number().int().min(1),
  /** What one Run and its agents may spend, in dollars. */
  maxCostUsd: z.number().positive(),
  /** The share of the model's window past which the context is compacted. */
  compactionThreshold: z.number().min(0.1).max(1),
  /** A check for each of the Session's Runs. */
  until: checkCommand,
};

/** What a Session overrides. */
export const settingsOverrides = z.strictObject(fields).partial();
export type SettingsOverrides = z.infer<typeof settingsOverrides>;

/** An absent key stays, and `null` clears. */
export const settingsPatch = z.strictObject({
  provider: fields.provider.nullish(),
  model: fields.model.nullish(),
  effort: fields.effort.nullish(),
  planModeEffort: fields.planModeEffort.nullish(),
  permissionMode: fields.permissionMode.nullish(),
  maxIterations: fields.maxIterations.nullish(),
  maxCostUsd: fields.maxCostUsd.nullish(),
  compactionThreshold: fields.compactionThreshold.nullish(),
  until: fields.until.nullish(),
});
export type SettingsPatch = z.infer<typeof settingsPatch>;

/** What is in force: the overrides over the config. */
export const settings = z
  .object(fields)
  .partial({ provider: true, model: true, planModeEffort: true, maxCostUsd: true, until: true });
export type Settings = z.infer<typeof settings>;
