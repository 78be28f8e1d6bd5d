import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Env } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import type { Result } from '../contract/methods/table.ts';
import { probeSandbox } from '../tools/sandbox/probe.ts';
import type { HostCore } from './core.ts';

type Finding = Result<'host.diagnose'>[number];
/** What is well, or a warning. A throw is an error. */
type Check = () => Promise<string | { warning: string }>;

/** Tries each thing that a Run needs, but for the provider itself, which could cost money. */
export function diagnose(
  { services, environment, features, paths }: HostCore,
  clientEnv: Env | undefined,
): Promise<Finding[]> {
  const run = async (program: string, ...args: string[]): Promise<string> => {
    const env = { PATH: clientEnv?.PATH ?? environment.hostEnv.PATH };
    return (await promisify(execFile)(program, args, { env, timeout: 5000 })).stdout.split('\n')[0] ?? '';
  };
  const checks: Record<string, Check> = {
    async config() {
      const errors = (await features.mcp.everywhere(clientEnv)).flatMap(({ status: { name, error } }) =>
        error ? [`The MCP server "${name}" is not available. ${error}`] : [],
      );
      return errors.length > 0 ? { warning: errors.join(' ') } : paths.configFile;
    },
    async provider() {
      const { provider: name, model } = environment.settingsOf({});
      if (!name)
        throw new Error('None is chosen. Run `troupe auth login`, or set "provider" in config.json.');
      const provider = environment.provider(name);
      if (!model) throw new Error(`No model is chosen for "${name}". Set "model" in config.json.`);
      const { source } = environment.findKey(provider, clientEnv);
      const keys = {
        not_needed: 'no key needed',
        client_env: `key from ${provider.apiKeyEnv}`,
        login: 'key from `troupe auth login`',
        host_env: `key from the Host's ${provider.apiKeyEnv}`,
      };
      if (source !== 'missing') return `${name}, model ${model}, ${keys[source]}`;
      throw new Error(
        `There is no key for "${name}". Set ${provider.apiKeyEnv}, or run \`troupe auth login ${name}\`.`,
      );
    },
    async store() {
      const reader = await services.store.read.slow();
      const [row] = await reader.select<{ quick_check: string }>('PRAGMA quick_check(1)');
      if (row?.quick_check === 'ok') return paths.database;
      throw new Error(
        `${paths.database} is damaged (${row?.quick_check}). Restore it from a backup, or move it away.`,
      );
    },
    async shell() {
      const { shell } = environment.lastGoodConfig();
      await run(shell, '-c', 'exit 0');
      return shell;
    },
    search: async () => run((await import('@vscode/ripgrep')).rgPath, '--version'),
    async sandbox() {
      const { sandbox } = environment.lastGoodConfig();
      if (sandbox === 'off') return { warning: 'It is switched off, so commands ask.' };
      const probe = await probeSandbox(environment.hostEnv);
      if ('backend' in probe) return probe.backend;
      if (sandbox === 'required') throw new Error(probe.reason);
      return { warning: `${probe.reason} Until then, commands ask.` };
    },
  };
  return Promise.all(Object.entries(checks).map(([name, check]) => findingOf(name, check)));
}

async function findingOf(name: string, check: Check): Promise<Finding> {
  try {
    const found = await check();
    return typeof found === 'string'
      ? { name, state: 'ok', detail: found }
      : { name, state: 'warning', detail: found.warning };
  } catch (error) {
    return { name, state: 'error', detail: messageOf(error) };
  }
}
