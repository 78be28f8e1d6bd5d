import { statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { ClientTasks } from '../../../actors/client-tasks.ts';
import { withoutPauses } from '../../../actors/clock.ts';
import type { Hook, Secrets } from '../../../actors/services.ts';
import { TroupeError } from '../../../contract/errors.ts';
import { type HookName, hookNames, type Hooks as OwnHooks } from '../../../contract/hooks.ts';
import { limits } from '../../../contract/limits.ts';
import type { Result } from '../../../contract/methods/table.ts';
import type { Project } from '../../../contract/session.ts';
import { oneLine, redact } from '../../../contract/text.ts';
import { unlessAborted } from '../../../contract/waits.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { explained } from '../../../system/own-fault.ts';
import { forgetStats, mayExist } from '../../../system/stat.ts';
import { shellEnvironment } from '../../../tools/environment.ts';
import type { HostCore } from '../../core.ts';
import type { HostOptions } from '../../options.ts';
import type { Feature } from '../feature.ts';
import { type Modules, modulesPart, realOf } from '../trust/parts.ts';
import { modulesIn } from './find.ts';
import type { ExtensionModule, InTime, ModuleExports } from './module.ts';

interface ListedModule extends ModuleExports {
  path: string;
  scope: 'user' | 'project';
  /** Absent where it was not even tried. */
  module?: ExtensionModule;
}

export interface ModuleCommand {
  name: string;
  description: string;
  /** Its module's file. */
  path: string;
  scope: ListedModule['scope'];
  run(args: string, caller: { sessionId: string; owner: string }): Promise<string>;
}

/** A module that may be loaded. `stamp` changes when it must be loaded anew. */
interface Source {
  stamp: string;
  locate(): string;
}

const nothing: ModuleExports = { hooks: [], commands: [] };

const fromCopy =
  'Its folder has changed, and the version that was agreed to does not load from its copy. Undo the change, or agree to it. Run `troupe trust` for that.';

function failed(path: string, scope: ListedModule['scope'], error: unknown): ListedModule {
  return { ...nothing, path, scope, error: explained(error) };
}

/** The embedder's hooks, and the extension modules of the user and of trusted Projects. */
export class Hooks implements Feature {
  readonly #own: OwnHooks;
  readonly #modules = new Map<string, { stamp: string; module: Promise<ExtensionModule> }>();
  readonly #closing = new AbortController();
  readonly #calls = new Set<AbortController>();

  constructor(
    private readonly host: HostCore,
    private readonly clientTasks: ClientTasks,
    { hooks = {} }: HostOptions,
  ) {
    this.#own = hooks;
  }

  /** A guard under a misspelt name would silently guard nothing. */
  async start(): Promise<void> {
    const wrong = Object.keys(this.#own).find((name) => !hookNames.some((known) => known === name));
    if (wrong === undefined) return;
    throw new TroupeError(
      'invalid_params',
      `Unknown hook "${wrong}". The hooks are ${hookNames.join(', ')}.`,
    );
  }

  async of(project: Project, name: HookName): Promise<{ hooks: Hook[]; broken: string[] }> {
    const own = this.#own[name];
    const hooks: Hook[] = own
      ? [{ source: 'the app', call: (event) => this.#inTime(() => own(structuredClone(event) as never)) }]
      : [];
    const broken: string[] = [];
    for (const { path, module, error, hooks: names } of await this.#find(project)) {
      if (error) {
        broken.push(
          `The extension ${path} can't be loaded, so no tool runs until the user mends or removes it: ${error}`,
        );
      }
      if (!module || !names.includes(name)) continue;
      hooks.push({ source: path, call: (event, owner) => module.call({ hook: name, event }, owner) });
    }
    return { hooks, broken };
  }

  /** Of two with one name, the Project's wins. */
  async commands(project: Project): Promise<ModuleCommand[]> {
    const all = (await this.#find(project)).flatMap(({ path, scope, module, commands }) =>
      commands.map(({ name, description }): ModuleCommand => {
        const run: ModuleCommand['run'] = async (args, { sessionId, owner }) => {
          const context = { workDir: project.workDir, sessionId };
          const failed = (cause: string): never => {
            throw new TroupeError(
              'invalid_params',
              this.#shown(`The command /${name} of ${path} failed: ${cause}`),
            );
          };
          const text = await module
            ?.call({ command: name, args, context }, owner)
            .catch((it) => failed(explained(it)));
          return typeof text === 'string' && text.trim()
            ? text
            : failed('It must return the text of a prompt.');
        };
        return { name, description, path, scope, run };
      }),
    );
    return [...new Map(all.map((command) => [command.name, command])).values()];
  }

  async list(project: Project | undefined): Promise<Result<'hooks.list'>> {
    return (await this.#find(project)).map(({ module, error, commands, ...found }) => ({
      ...found,
      commands: commands.map(({ name }) => name),
      state: error ? 'failed' : module ? 'loaded' : 'untrusted',
      error: error && this.#shown(error),
      lastFault: error ? undefined : module?.lastFault && this.#shown(module.lastFault),
      output: module?.output ? redact(module.output, this.#secrets.values) : undefined,
    }));
  }

  async reload(): Promise<void> {
    const loaded = [...this.#modules.values()];
    this.#modules.clear();
    for (const { module } of loaded) (await module).unload();
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error('The Host is stopping.'));
    for (const call of this.#calls) call.abort(this.#closing.signal.reason);
    await this.reload();
  }

  /** Looks at the folders each time, so that an edit or a change of trust counts from the next event. */
  async #find(project: Project | undefined): Promise<ListedModule[]> {
    const { homeDir } = this.host.paths;
    const folder = join(homeDir, 'extensions');
    let user: Promise<ListedModule[]> | ListedModule[];
    try {
      user = this.#loadAll(modulesIn(folder), 'user', homeDir, (path) => {
        const { ino, size, mtimeMs } = statSync(path);
        return { stamp: [ino, size, mtimeMs].join(), locate: () => path };
      });
    } catch (error) {
      user = [failed(folder, 'user', error)];
    }
    const own = project && this.#findInProject(project);
    return own ? (await Promise.all([user, own])).flat() : user;
  }

  /** Those that were agreed to, whatever is on disk: a guard that was edited or removed goes on guarding. */
  async #findInProject(project: Project): Promise<ListedModule[]> {
    const { trust } = this.host.environment;
    const folder = `${projectDirOf(project)}/${modulesPart}`;
    const part = trust.inForce(project, modulesPart);
    if (part?.fault) return [failed(folder, 'project', part.fault.message)];
    const agreed = (part?.value as Modules | undefined)?.modules.map((name) => `${folder}/${name}`) ?? [];
    const waiting = this.#modulesOnDisk(folder).filter((path) => !agreed.includes(path));
    const idle = waiting.map((path): ListedModule => ({ ...nothing, path, scope: 'project' }));
    if (!part || agreed.length === 0) return idle;
    const from = trust.folderOf(project, part);
    const loaded = await this.#loadAll(agreed, 'project', projectDirOf(project), (path) => ({
      stamp: `${part.digest} ${from}`,
      locate() {
        forgetStats();
        return join(trust.folderOf(project, part), relative(folder, path));
      },
    }));
    const explained = (it: ListedModule): ListedModule =>
      it.error && from !== folder && (part.value as Modules).needsPlace
        ? { ...it, error: `${fromCopy} ${it.error}` }
        : it;
    return [...loaded.map(explained), ...idle];
  }

  /** In the user's home folder, the Project's are the user's own. */
  #modulesOnDisk(folder: string): string[] {
    try {
      const isOwn =
        mayExist(folder) && realOf(folder) !== realOf(join(this.host.paths.homeDir, 'extensions'));
      return isOwn ? modulesIn(folder) : [];
    } catch {
      // None of them would be loaded.
      return [];
    }
  }

  /** One that failed is loaded again, since the cause may have lain outside its file. */
  #loadAll(
    paths: string[],
    scope: ListedModule['scope'],
    workDir: string,
    sourceOf: (path: string) => Source,
  ): Promise<ListedModule[]> {
    const load = async (path: string, index: number): Promise<ListedModule> => {
      if (index >= limits.modulesPerFolder) {
        throw new Error(
          `A folder may hold ${limits.modulesPerFolder} modules (modulesPerFolder). Join some.`,
        );
      }
      const module = await this.#load(path, workDir, sourceOf(path));
      module.retry();
      return { ...(await module.offer), path, scope, module };
    };
    return Promise.all(paths.map((path, at) => load(path, at).catch((it) => failed(path, scope, it))));
  }

  #load(path: string, workDir: string, { stamp, locate }: Source): Promise<ExtensionModule> {
    const known = this.#modules.get(path);
    if (known?.stamp === stamp) return known.module;
    void known?.module.then((old) => old.unload());
    const { processes, environment, clock, log } = this.host.services;
    const env = shellEnvironment(undefined, environment.hostEnv, this.#secrets);
    const onThrow = (err: unknown): void => log.error({ err, path }, "A module's process failed");
    const supervisor = { clock, onThrow, note() {} };
    const { clientTasks } = this;
    const setting = { processes, clientTasks, supervisor, env, workDir, closing: this.#closing.signal };
    const module = import('./module.ts').then(
      ({ ExtensionModule }) => new ExtensionModule(locate, setting, this.#inTime),
    );
    this.#modules.set(path, { stamp, module });
    return module;
  }

  readonly #inTime: InTime = async (work) => {
    this.#closing.signal.throwIfAborted();
    const call = new AbortController();
    const { hookMs } = this.host.environment.lastGoodConfig().timeouts;
    const late = (): void =>
      call.abort(new Error(`It gave no answer in ${hookMs / 1000} s (timeouts.hookMs).`));
    const clock = withoutPauses(this.host.services.clock);
    const timer = hookMs ? clock.setTimeout(late, hookMs) : undefined;
    this.#calls.add(call);
    try {
      return await unlessAborted(work(call.signal), call.signal);
    } finally {
      if (hookMs) clock.clearTimeout(timer);
      this.#calls.delete(call);
    }
  };

  get #secrets(): Secrets {
    return this.host.environment.secrets(undefined);
  }

  #shown(message: string): string {
    return oneLine(redact(message, this.#secrets.values), limits.moduleReportLength);
  }
}
