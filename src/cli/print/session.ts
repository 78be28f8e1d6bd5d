import type { ProductClient } from '../../client/node.ts';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { relocateCommand } from '../../contract/moved.ts';
import type { Session } from '../../contract/session.ts';
import { checkCommand, type SettingsOverrides, settingsOverrides } from '../../contract/settings.ts';
import { type CommonOptions, registerHere } from '../connect.ts';
import { usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { findProvider } from '../providers.ts';
import { keyboard } from '../terminal.ts';

const sources = {
  provider: ['--provider', 'TROUPE_PROVIDER'],
  model: ['--model', 'TROUPE_MODEL'],
  effort: ['--effort', 'TROUPE_EFFORT'],
  permissionMode: ['--permission-mode', 'TROUPE_PERMISSION_MODE'],
} as const;
type Setting = keyof typeof sources;

export interface SessionOptions extends CommonOptions, Partial<Record<Setting, string>> {
  continue?: boolean;
  session?: string;
  worktree?: boolean;
  wait?: boolean;
  maxCost?: string;
  until?: string;
}

/** What the flags, or else the variables, ask of the Session. This machine's variables say nothing of another's Host. */
export function settingsFrom(flags: SessionOptions, env: Env): SettingsOverrides {
  const variable = (key: Setting): string | undefined =>
    (flags.ssh === undefined && env[sources[key][1]]?.trim()) || undefined;
  // A model belongs to the provider it was named for.
  const replacesProvider = flags.provider && variable('provider') && flags.provider !== variable('provider');
  const given = (Object.keys(sources) as Setting[])
    .map((key) => [key, flags[key] ?? (key === 'model' && replacesProvider ? undefined : variable(key))])
    .filter(([, value]) => value !== undefined);
  const { data, error } = settingsOverrides.safeParse(Object.fromEntries(given));
  if (data) return { ...data, ...budgetFrom(flags) };
  const key = error.issues[0]?.path[0] as Setting;
  throw usageError(`${sources[key][flags[key] === undefined ? 1 : 0]}: ${error.issues[0]?.message}`);
}

export function untilFrom({ until }: SessionOptions): string | undefined {
  const { data, error } = checkCommand.optional().safeParse(until);
  if (error) throw usageError(`--until: ${error.issues[0]?.message}`);
  return data;
}

function budgetFrom({ maxCost }: SessionOptions): SettingsOverrides {
  if (maxCost === undefined) return {};
  const { data } = settingsOverrides.safeParse({ maxCostUsd: Number(maxCost) });
  if (data) return data;
  throw usageError('--max-cost: Give a number of dollars above 0, such as 2.50.');
}

/** The id of the Session to work in, which by then has these settings and a provider. */
export async function openSession(
  client: ProductClient,
  options: SessionOptions,
  settings: SettingsOverrides,
  title?: string,
): Promise<string> {
  if (options.session === undefined && !options.continue) {
    const [{ projectId }] = await Promise.all([
      registerHere(client, options),
      requireProvider(client, settings, options),
    ]);
    return (await client.sessions.create({ projectId, settings, title, worktree: options.worktree })).id;
  }

  const sessionId = options.session ?? (await latestHere(client, options)).id;
  const old = await client.sessions.getSettings(sessionId);
  await requireProvider(client, { ...old, ...settings }, options);
  if (Object.keys(settings).length > 0) {
    const replacesProvider = settings.provider && settings.provider !== old.provider;
    await client.sessions.updateSettings(sessionId, {
      ...(replacesProvider && { model: null }),
      ...settings,
    });
  }
  return sessionId;
}

async function latestHere(client: ProductClient, options: CommonOptions): Promise<Session> {
  const { sessions } = await client.sessions.list({
    projectId: (await registerHere(client, options)).projectId,
    limit: 1,
  });
  if (sessions[0]) return sessions[0];
  const gone = (await client.projects.list()).filter(({ isGone }) => isGone);
  const command =
    gone[0] && !gone[1] ? relocateCommand(gone[0].workDir) : '`troupe projects relocate OLD-FOLDER`';
  const moved = gone[0] ? ` If it was moved here, ${command} brings its Sessions along.` : '';
  throw new TroupeError(
    'not_found',
    `This directory has no Session to continue. Leave out --continue to start one.${moved}`,
  );
}

/** Checked before anything is stored, so that a typing slip leaves no failed Session behind. */
async function requireProvider(
  client: ProductClient,
  settings: SettingsOverrides,
  options: CommonOptions,
): Promise<void> {
  const known = await client.catalog.providers();
  if (settings.provider) return void findProvider(known, settings.provider);
  if (known.some(({ name, chosen }) => chosen || settings.model?.startsWith(`${name}/`))) return;
  const { path, value } = await client.config.read();
  if (typeof value.provider === 'string') return void findProvider(known, value.provider);
  if (keyboard()) return (await import('./first-run.ts')).chooseProvider(client, known, settings.model);
  const variable = options.ssh === undefined ? ' set TROUPE_PROVIDER,' : '';
  throw usageError(
    `No provider is chosen. Pass --provider,${variable} or put "provider" in ${path}. \`${hint('auth list')}\` shows them all.`,
  );
}
