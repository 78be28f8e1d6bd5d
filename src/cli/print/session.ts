import type { ProductClient } from '../../client/node.ts';
import type { Env } from '../../contract/common.ts';
import { TroupeError } from '../../contract/errors.ts';
import { plainIssue } from '../../contract/invalid.ts';
import { relocateCommand } from '../../contract/moved.ts';
import type { Session } from '../../contract/session.ts';
import { checkCommand, type SettingsOverrides, settingsOverrides } from '../../contract/settings.ts';
import { readVariable, type SessionKey, sessionKeys, variableOf } from '../../contract/variables.ts';
import { type CommonOptions, registerHere } from '../connect.ts';
import { usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { findProvider } from '../providers.ts';
import { wholeId } from '../session-id.ts';
import { keyboard } from '../terminal.ts';
import { requireHostVariables } from '../variables.ts';

/** The settings that have a flag: its name, and the option that holds its text. */
const flagged = {
  provider: ['--provider', 'provider'],
  model: ['--model', 'model'],
  effort: ['--effort', 'effort'],
  permissionMode: ['--permission-mode', 'permissionMode'],
  maxIterations: ['--max-turns', 'maxTurns'],
  maxCostUsd: ['--max-cost', 'maxCost'],
} as const;
type Flagged = keyof typeof flagged;

const advice: Partial<Record<SessionKey, string>> = {
  maxIterations: 'Give a whole number above 0, such as 20.',
  maxCostUsd: 'Give a number of dollars above 0, such as 2.50.',
};

export interface SessionOptions extends CommonOptions, Partial<Record<(typeof flagged)[Flagged][1], string>> {
  continue?: boolean;
  session?: string;
  worktree?: boolean;
  wait?: boolean;
  until?: string;
}

/** What the flags, or else the variables, ask of the Session. This machine's variables say nothing of another's Host. */
export function settingsFrom(flags: SessionOptions, env: Env): SettingsOverrides {
  const given = new Map<SessionKey, { value: unknown; source: string }>();
  for (const key of flags.ssh === undefined ? sessionKeys : []) {
    const value = readVariable(key, env);
    if (value !== undefined) given.set(key, { value, source: variableOf(key) });
  }
  // A model belongs to the provider it was named for.
  if (flags.provider && (given.get('provider')?.value ?? flags.provider) !== flags.provider)
    given.delete('model');
  for (const key of Object.keys(flagged) as Flagged[]) {
    const [source, option] = flagged[key];
    const text = flags[option];
    if (text !== undefined) given.set(key, { value: key in advice ? Number(text) : text, source });
  }
  const values = [...given].map(([key, { value }]) => [key, value]);
  const { data, error } = settingsOverrides.safeParse(Object.fromEntries(values), { error: plainIssue });
  if (data) return data;
  const key = error.issues[0]?.path[0] as SessionKey;
  throw usageError(`${given.get(key)?.source}: ${advice[key] ?? error.issues[0]?.message}`);
}

export function untilFrom({ until }: SessionOptions): string | undefined {
  const { data, error } = checkCommand.optional().safeParse(until, { error: plainIssue });
  if (error) throw usageError(`--until: ${error.issues[0]?.message}`);
  return data;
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
    await requireHostVariables(client, options, async () => projectId);
    return (await client.sessions.create({ projectId, settings, title, worktree: options.worktree })).id;
  }

  const sessionId =
    options.session === undefined
      ? (await latestHere(client, options)).id
      : await wholeId(client, options.session);
  await requireHostVariables(client, options, async () => (await client.sessions.read(sessionId)).projectId);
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
