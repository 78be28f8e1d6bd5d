import type { Env } from '../../contract/common.ts';
import type { Config } from '../../contract/config.ts';
import type { PermissionMode } from '../../contract/settings.ts';
import { secretVariables } from '../secrets/variables.ts';
import { lastProbe } from './probe.ts';

/** Whether commands run in a sandbox under these settings. */
export async function isSandboxed(config: Config, mode: PermissionMode, hostEnv: Env): Promise<boolean> {
  return mode !== 'full-access' && config.sandbox !== 'off' && !('reason' in (await lastProbe(hostEnv)));
}

/** The system prompt's section on the sandbox. It leaves out grants, so that an answer does not break the provider's cache. */
export async function describeSandbox(
  config: Config,
  mode: PermissionMode,
  { env, hostEnv, unattended }: { env(): Env; hostEnv: Env; unattended?: boolean },
): Promise<string | undefined> {
  if (!(await isSandboxed(config, mode, hostEnv))) return undefined;
  const withheld = withheldFrom(env(), config.sandboxEnv, !config.sandboxNetwork);
  const { unsandboxed } = config.execPolicy;
  const atNewHost = unattended
    ? "refuses any host, or port of the user's own, that they have not allowed before."
    : "asks the user about each new host while the command waits, so just run it. A port of the user's own on localhost asks likewise.";
  const reach =
    mode === 'plan'
      ? ['It writes only to $TMPDIR, and has no network.']
      : [
          `It writes only to ${['the project', '$TMPDIR', ...config.sandboxWritable].join(', ')} and the caches of package managers. Git works, but its hooks and the config that runs programs can't be changed.`,
          config.sandboxNetwork
            ? "It has this machine's network."
            : `HTTP and HTTPS go through a proxy, which ${atNewHost} Node's fetch needs NODE_USE_ENV_PROXY=1. SSH does not work.`,
          "Your commands and file tools share a $TMPDIR that is not the user's. Your commands share localhost, and the user gets a link to each background job's port.",
        ];
  const lines = [
    ...reach,
    "It can't read stores of credentials, such as ~/.ssh, or reach sockets such as Docker's.",
    config.denyRead.length > 0 &&
      `The user keeps what these .gitignore patterns match from every tool: ${config.denyRead.join(', ')}`,
    withheld.length > 0 &&
      `These variables are left out, unless a call names them in secrets: ${withheld.sort().join(', ')}.`,
    mode !== 'plan' &&
      (!unattended || unsandboxed.length > 0) &&
      `For what it blocks, set unsandboxed, which asks the user${unsandboxed.length > 0 ? `, except for: ${unsandboxed.join(', ')}` : ''}.`,
  ];
  return ['# Sandbox\nCommands run in a sandbox.', ...lines.filter(Boolean)].join('\n- ');
}

/** The secret variables that a sandboxed command goes without. Behind our proxy it misses none that name the user's. */
export function withheldFrom(env: Env, passed: readonly string[], isProxied: boolean): string[] {
  const isReplaced = (name: string): boolean => isProxied && /^(https?|all)_proxy$/i.test(name);
  return secretVariables(env).filter((name) => !passed.includes(name) && !isReplaced(name));
}
