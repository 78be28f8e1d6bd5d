// A busy Host outlasts an upgrade, and one of 0.1 skips the params that it does not know, where later ones refuse them.
import { TroupeError } from '../contract/errors.ts';
import type { MethodName } from '../contract/methods/table.ts';

const settings = ['until', 'maxCostUsd'];

/** Those without which it would do other work than was asked for, such as end well with its check never run. */
const skipped: Partial<Record<MethodName, string[]>> = {
  'sessions.create': ['worktree', ...settings],
  'sessions.updateSettings': settings,
  'sessions.updateSettingsVersioned': settings,
  'sessions.rewindSession': ['choose'],
  'sessions.selectBranch': ['restoreFiles', 'choose'],
  'inputs.submit': ['until', 'allow', 'addDirs', 'outputSchema'],
  'agents.spawn': ['agent'],
};

/** Why that call must not go to a Host of that version, if it must not. */
export function skippedBy(
  version: string | undefined,
  method: MethodName,
  params: unknown,
): TroupeError | undefined {
  if (!version?.startsWith('0.1.')) return undefined;
  const top = params as { settings?: object; patch?: object };
  const given: Record<string, unknown> = { ...top, ...top.settings, ...top.patch };
  const isSet = (value: unknown): unknown => (Array.isArray(value) ? value.length : value);
  const names = skipped[method]?.filter((name) => isSet(given[name])) ?? [];
  if (names.length === 0) return undefined;
  const message = `Nothing was sent, since a Host of Troupe ${version} would ignore ${names.join(' and ')}. Upgrade it.`;
  return new TroupeError('capability_missing', message, { version });
}
