import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { access, constants } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Env } from '../contract/common.ts';
import { limits } from '../contract/limits.ts';
import type { Result } from '../contract/methods/table.ts';
import type { FileIssue } from '../contract/prompt.ts';
import type { Launch } from '../contract/provider.ts';
import type { Project } from '../contract/session.ts';
import { byteSize, head } from '../contract/text.ts';
import { noKey } from '../providers/catalog.ts';
import type { Login } from '../providers/models.ts';
import { readOnlyFault, tryWriting } from '../system/disk.ts';
import { explained, isReplaced, replaced } from '../system/own-fault.ts';
import { statOf } from '../system/stat.ts';
import { killAfter } from '../tools/processes/kill-after.ts';
import { probeSandbox } from '../tools/sandbox/probe.ts';
import { readDiskUse } from './disk/use.ts';
import { listWorkflows } from './features/workflows/list.ts';
import type { HostParts } from './host-parts.ts';

type Finding = Result<'host.diagnose'>[number];
/** What is well, or a warning. A throw is an error. */
type Check = () => Promise<string | { warning: string }>;

/** One in the root folder has only the user's own files. */
const noProject: Project = { projectId: 'none', displayName: '/', workDir: '/', createdAt: 0, updatedAt: 0 };

/** Tries each thing that a Run needs, but for the provider itself, which could cost money. */
export async function diagnose(
  host: HostParts,
  clientEnv: Env | undefined,
  project: Project | undefined,
): Promise<Finding[]> {
  const { services, environment, features, paths } = host;
  const run = async (program: string, ...args: string[]): Promise<string> => {
    const env = { PATH: clientEnv?.PATH ?? environment.hostEnv.PATH };
    const running = promisify(execFile)(program, args, { env });
    killAfter(5000, running.child);
    return (await running).stdout.split('\n')[0] ?? '';
  };
  /** It is looked for as a turn would, and not started. */
  const locate = ({ command, env }: Launch): Promise<string> => {
    const PATH = env?.PATH ?? clientEnv?.PATH ?? environment.hostEnv.PATH;
    return requireProgram(command, PATH, project?.workDir ?? '/');
  };
  const unwritable = readOnlyFault(paths.database) ?? tryWriting(paths.profileDir);
  const checks: Record<string, Check> = {
    async config() {
      (project ? environment.of(project) : environment).config();
      return paths.configFile;
    },
    async provider() {
      const { provider: name, model } = environment.settingsOf({});
      if (!name)
        throw new Error('None is chosen. Run `troupe` to be asked, or `troupe config set provider NAME`.');
      const provider = environment.provider(name);
      if (provider.launch) return `${name}, an outside agent at ${await locate(provider.launch)}`;
      const { key, source, keptIn } = await environment.findKey(provider, clientEnv);
      if (source === 'missing') throw noKey(provider);
      const login = (): Login => ({ apiKey: key, environments: [clientEnv ?? {}, environment.hostEnv] });
      if (!model) await provider.server?.inquire('', login);
      const { models = [], failure } = (!model && provider.server?.offered) || {};
      if (!model && models.length !== 1) {
        throw new Error(
          `No model is chosen for "${name}". ${failure?.message ?? 'Set "model" in config.json.'}`,
        );
      }
      const keys = {
        not_needed: 'no key needed',
        client_env: `key from ${provider.apiKeyEnv}`,
        login: `key from \`troupe auth login\`, in ${keptIn === 'file' ? paths.keys : 'the keychain'}`,
        host_env: `key from the Host's ${provider.apiKeyEnv}`,
      };
      const isCloudLogin = !key && source !== 'not_needed';
      return `${name}, model ${model ?? models[0]}, ${isCloudLogin ? "the cloud's own login" : keys[source]}`;
    },
    async extensions() {
      const servers = await (project
        ? features.mcp.servers({ project }, clientEnv)
        : features.mcp.everywhere(clientEnv));
      const agents = features.registrations.all.filter(({ enabled }) => enabled);
      const faults = await Promise.all([
        brokenFiles(host, project),
        servers.flatMap(({ status: { name, error } }) =>
          error ? `The MCP server "${name}" is not available. ${error}` : [],
        ),
        ...agents.map((it) =>
          locate(it).then(
            () => [],
            (error) => `The outside agent "${it.registrationId}": ${explained(error)}`,
          ),
        ),
      ]);
      const warning = head(faults.flat().join('\n'), limits.itemLength);
      return warning ? { warning } : 'No file or entry is broken. `troupe mcp list` tries the servers.';
    },
    async store() {
      const reader = await services.store.read.slow();
      const [row] = await reader.select<{ quick_check: string }>('PRAGMA quick_check(1)');
      if (row?.quick_check !== 'ok')
        throw new Error(
          `${paths.database} is damaged (${row?.quick_check}). Restore it from a backup, or move it away.`,
        );
      if (unwritable) throw new Error(`It is sound and can be read, but can't grow. ${unwritable.message}`);
      return paths.database;
    },
    async disk() {
      const { parts, freeBytes } = await readDiskUse(host);
      const sizes = parts.map(
        ({ name, bytes }) => `${name} ${bytes === undefined ? 'not measured' : byteSize(bytes)}`,
      );
      const use = `${byteSize(freeBytes)} free; ${sizes.join(', ')}. \`troupe sessions prune\` has more.`;
      if (unwritable?.reason === 'disk_full') throw new Error(`It is full: ${use}`);
      return freeBytes < limits.tightDiskBytes && !unwritable
        ? { warning: `It is nearly full: ${use}` }
        : use;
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
  if (isReplaced()) checks.build = () => Promise.reject(new Error(replaced.message));
  if (existsSync(host.paths.pairings)) checks.relay = () => checkRelay(host);
  const found = await Promise.all(Object.entries(checks).map(([name, check]) => findingOf(name, check)));
  const { inForce, notInForce } = await features.movingIn.report(project ?? noProject);
  const more: Finding[] = [
    { name: 'in force', state: 'ok', detail: inForce.join('\n') },
    { name: 'not in force', state: 'warning', detail: notInForce.join('\n') },
  ];
  return [...found, ...more.filter(({ detail }) => detail)];
}

/** What a Run would leave out, or be held up by. */
async function brokenFiles({ features }: HostParts, project: Project | undefined): Promise<string[]> {
  const { prompts, hooks, memory } = features;
  const place = project ?? noProject;
  const listings = [
    prompts.instructions(place),
    prompts.listSkills(place),
    await prompts.listCommands(place),
    await listWorkflows(place.workDir),
  ];
  const leftOut = [
    ...listings.flatMap(({ issues }): FileIssue[] => issues),
    ...memory
      .notebook(place.projectId)
      .all()
      .map(({ path, problem }) => ({ path, message: problem })),
  ].flatMap(({ path, message }) => (message ? `${path} is left out. ${message}` : []));
  const modules = (await hooks.list(project)).flatMap(({ path, error }) =>
    error ? `${path} can't be loaded, so no tool runs until it is mended or removed. ${error}` : [],
  );
  return [...leftOut, ...modules];
}

async function requireProgram(command: string, PATH = '', workDir: string): Promise<string> {
  for (const folder of command.includes('/') ? [''] : PATH.split(delimiter)) {
    const path = resolve(workDir, folder, command);
    if (
      await access(path, constants.X_OK).then(
        () => statOf(path)?.isFile(),
        () => false,
      )
    )
      return path;
  }
  throw new Error(
    `\`${command}\` was not found, or is not executable. Install it, or give its path as the command.`,
  );
}

async function checkRelay(host: HostParts): ReturnType<Check> {
  const devices = await host.devices();
  await devices.dialled();
  const { relay } = devices.list();
  if (relay?.error) return { warning: `Paired clients can't reach this Host. ${relay.error}` };
  return relay?.state === 'linked' ? relay.url : 'Nobody is paired or invited, so none is dialled.';
}

async function findingOf(name: string, check: Check): Promise<Finding> {
  try {
    const found = await check();
    return typeof found === 'string'
      ? { name, state: 'ok', detail: found }
      : { name, state: 'warning', detail: found.warning };
  } catch (error) {
    return { name, state: 'error', detail: explained(error) };
  }
}
