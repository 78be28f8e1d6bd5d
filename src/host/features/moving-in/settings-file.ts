// One of Claude Code's settings files: what of it holds at once, and what needs trust.

import { z } from 'zod';
import { valueAt } from '../../../contract/config.ts';
import { plainIssue } from '../../../contract/invalid.ts';
import { parseConfig } from '../../config/parse.ts';

export const sharedSettings = '.claude/settings.json';
export const localSettings = '.claude/settings.local.json';
/** By their paths in the Project. The later one has the last word. */
export const projectSettings = [sharedSettings, localSettings] as const;

const strings = z.array(z.string()).optional();

const settings = z.looseObject({
  permissions: z
    .looseObject({ deny: strings, ask: strings, allow: strings, additionalDirectories: strings })
    .optional(),
  env: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  hooks: z.record(z.string(), z.unknown()).optional(),
  disableAllHooks: z.boolean().optional(),
});
export type ClaudeSettings = z.infer<typeof settings>;

const knownKeys = [...Object.keys(settings.shape), ...Object.keys(settings.shape.permissions.unwrap().shape)];

/** Throws with the line and column of a fault. */
export function parseSettings(path: string, text: string): ClaudeSettings {
  return parseConfig(path, text, (value, fault) => {
    const issue = settings.safeParse(value, { error: plainIssue }).error?.issues[0];
    if (issue) {
      const cause = [z.core.toDotPath(issue.path), issue.message].filter(Boolean).join(': ');
      throw fault({ path: issue.path as string[], inKey: false, cause });
    }
    // Passed over as a key that we don't know, `Deny` would switch its rules off.
    for (const above of [[], ['permissions']]) {
      for (const key of Object.keys(Object(valueAt(value, above)))) {
        const meant = knownKeys.find((it) => it !== key && it.toLowerCase() === key.toLowerCase());
        if (meant) throw fault({ path: [...above, key], inKey: true, cause: `Write "${key}" as "${meant}"` });
      }
    }
  });
}

/** What can loosen or run something, if the file has any of that. */
export function needingTrust({
  permissions,
  env,
  hooks,
  disableAllHooks,
}: ClaudeSettings): ClaudeSettings | undefined {
  const kept = (fields: object): object | undefined => {
    const entries = Object.entries(fields).filter(
      ([, it]) => it === true || Object.keys(it || {}).length > 0,
    );
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const { allow, additionalDirectories } = permissions ?? {};
  const variables = Object.entries(env ?? {}).filter(([name]) => !isClaudesOwn(name));
  return kept({
    permissions: kept({ allow, additionalDirectories }),
    env: Object.fromEntries(variables),
    hooks,
    disableAllHooks,
  }) as ClaudeSettings | undefined;
}

/** Such a variable sets up Claude Code itself, and may hold its key. */
export function isClaudesOwn(variable: string): boolean {
  return /^(ANTHROPIC_|CLAUDE_|OTEL_|BASH_(DEFAULT|MAX)_|MAX_(THINKING|MCP)_|MCP_(TOOL_)?TIMEOUT|API_TIMEOUT_MS$|DISABLE_(AUTO|TELEMETRY|ERROR_|COST_|PROMPT_|BUG_|NON_))/.test(
    variable,
  );
}
