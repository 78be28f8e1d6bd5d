import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { Environment, Secrets, TrustQuestion } from '../actors/services.ts';
import type { Env } from '../contract/common.ts';
import { type Config, type ExecRules, execRules } from '../contract/config.ts';
import type { Project } from '../contract/session.ts';
import type { Settings, SettingsOverrides } from '../contract/settings.ts';
import { projectDirOf, type SessionProject } from '../contract/worktree.ts';
import { keyVariables, listProviders, type Provider, resolveProvider } from '../providers/catalog.ts';
import { headerSecrets } from '../providers/headers.ts';
import { type ModelInFile, modelInFile } from '../providers/model-in-file.ts';
import { type Choice, splitModel } from '../providers/model-name.ts';
import type { ToolRules } from '../tools/policy/tool-rules.ts';
import { alsoIn } from '../tools/secrets/deny-read.ts';
import type { ProfilePaths } from '../transport/profile.ts';
import { ConfigFile } from './config/config-file.ts';
import { type FoundKey, Keys } from './config/keys.ts';
import { noSettings, ProjectSettings, type SettingsInForce } from './features/moving-in/settings.ts';
import { projectSettings } from './features/moving-in/settings-file.ts';
import { configPart, type Part, realOf } from './features/trust/parts.ts';
import { Trust } from './features/trust/trust.ts';
import type { HostOptions, InternalOptions } from './options.ts';

/** A shorter "key" is a placeholder for a local server, and may well be a word in somebody's code. */
const shortestSecret = 12;

const relayVariables = ['TROUPE_RELAY_TOKEN', 'TROUPE_NATS_URL'];

/** The variables that a config names for keys, and the secrets that are written in it. */
interface ConfigSecrets {
  names: ReadonlySet<string>;
  inHeaders: string[];
}

/** What a Host's environment shares with those of its Projects. */
interface Sources {
  options: InternalOptions;
  tokens: Set<string>;
  file: ConfigFile;
  keys: Keys;
  trust: Trust;
  /** By the Project's folder. */
  settingsOf(projectDir: string): ProjectSettings;
  startedWith: Config;
  /** Each step asks several times. */
  configSecrets: WeakMap<Config, ConfigSecrets>;
}

export class HostEnvironment implements Environment {
  readonly hostEnv: Env;
  readonly adminRules: ExecRules;
  readonly file: ConfigFile;
  readonly keys: Keys;
  readonly trust: Trust;
  readonly #custom: NonNullable<HostOptions['providers']>;
  #withDenied: { from: [Config, string[]]; config: Config } | undefined;
  #withProject: { part: Part; file: ConfigFile } | undefined;

  private constructor(
    private readonly sources: Sources,
    private lastGood: Config,
    private readonly project?: SessionProject,
  ) {
    const { options } = sources;
    this.hostEnv = options.env ?? process.env;
    this.adminRules = execRules.parse(options.execPolicy?.adminRules ?? {});
    this.file = sources.file;
    this.keys = sources.keys;
    this.trust = sources.trust;
    this.#custom = options.providers ?? {};
  }

  /** Throws if the config is broken. */
  static load(paths: ProfilePaths, options: InternalOptions, tokens: string[]): HostEnvironment {
    const { env = process.env, config, shell, trustedProjectRoots } = options;
    const file = new ConfigFile(paths.configFile, env, {
      ...config,
      ...(shell && { shell }),
      ...(trustedProjectRoots && { trustedProjectRoots }),
    });
    const startedWith = file.current();
    const roots = (): string[] => file.lastGood().trustedProjectRoots;
    const trust = new Trust({
      paths,
      userDir: env.HOME,
      roots,
      areRootsFinal: trustedProjectRoots !== undefined,
    });
    const settings = new Map<string, ProjectSettings>();
    const settingsOf = (projectDir: string): ProjectSettings => {
      const found =
        settings.get(projectDir) ??
        new ProjectSettings({ projectDir, homeDir: realOf(paths.homeDir), hostEnv: env });
      settings.set(projectDir, found);
      return found;
    };
    return new HostEnvironment(
      {
        options,
        tokens: new Set(tokens),
        file,
        keys: new Keys(paths.keys, env, options.keychain),
        trust,
        settingsOf,
        startedWith,
        configSecrets: new WeakMap(),
      },
      startedWith,
    );
  }

  /** Not in a library's Host, whose Inputs may be anybody's text. */
  get expandsCommands(): boolean {
    return !this.sources.options.only;
  }

  /** A library's Host loads no file of a Project's or of the user's. */
  get readsOwnFiles(): boolean {
    return !this.sources.options.only;
  }

  of(project: Project): HostEnvironment {
    return new HostEnvironment(this.sources, this.#lastGoodOwn(), project);
  }

  config(): Config {
    return this.#alsoDenying(this.#own());
  }

  /** Troupe's own, which is all that most of a turn needs. */
  #own(): Config {
    this.lastGood = this.fileInForce().current();
    return this.lastGood;
  }

  #lastGoodOwn(): Config {
    try {
      return this.#own();
    } catch {
      return this.lastGood;
    }
  }

  #alsoDenying(own: Config): Config {
    const { denyRead } = this.claudeSettings();
    const origin = this.project?.worktree?.projectDir;
    const addsSome = denyRead.length > 0 || (origin !== undefined && own.denyRead.length > 0);
    if (addsSome && (this.#withDenied?.from[0] !== own || this.#withDenied.from[1] !== denyRead)) {
      // The config's come last, so that no exception among the others lifts one of them.
      const all = [...denyRead, ...own.denyRead];
      this.#withDenied = {
        from: [own, denyRead],
        config: { ...own, denyRead: origin ? alsoIn(origin, all) : all },
      };
    }
    return (addsSome && this.#withDenied?.config) || own;
  }

  /** None in a library's Host, which loads no file of a Project's or of the user's. */
  claudeSettings(): SettingsInForce {
    const { project, trust, sources } = this;
    if (!project || sources.options.only) return noSettings;
    const agreed = trust.isTrusted(project)
      ? projectSettings.map((part) => trust.inForce(project, part)?.value)
      : [];
    return sources.settingsOf(projectDirOf(project)).inForce(agreed);
  }

  toolRules(): ToolRules {
    return this.claudeSettings().rules;
  }

  variables(): Env {
    return this.claudeSettings().env;
  }

  /** The user's file, under the Project's own as that was agreed to. */
  fileInForce(): ConfigFile {
    const { project, trust, file } = this;
    const part = project && trust.inForce(project, configPart);
    if (!project || !part) return file;
    if (this.#withProject?.part !== part) {
      this.#withProject = {
        part,
        file: file.under({ ...part, path: `${projectDirOf(project)}/${configPart}` }),
      };
    }
    return this.#withProject.file;
  }

  /** The keys that have changed, and that the Host reads only as it starts. */
  restartNeeded(): string[] {
    return this.file.current().listen === this.sources.startedWith.listen ? [] : ['listen'];
  }

  trustQuestion(project: Project): TrustQuestion | undefined {
    return this.trust.question(project, () => this.knownSecrets());
  }

  answerTrust(project: Project, questionId: string | undefined, isYes: boolean): boolean {
    return this.trust.answer(project, questionId, isYes);
  }

  isTrusted(project: Project): boolean {
    return this.trust.isTrusted(project) === true;
  }

  /** A command in a worktree can't write to the Project's own folder: it is the merge that is watched. */
  async watchCommand({ workDir, worktree }: SessionProject): Promise<() => Promise<void>> {
    const home = this.hostEnv.HOME ?? homedir();
    const writable = this.lastGoodConfig().sandboxWritable.map((it) =>
      realOf(
        resolve(
          workDir,
          it.replace(/^~(?=\/|$)/, () => home),
        ),
      ),
    );
    const end = this.trust.watch(worktree ? writable : [workDir, ...writable]);
    const endSettings = worktree ? undefined : this.sources.settingsOf(workDir).watch();
    return async () => {
      end();
      endSettings?.();
    };
  }

  /** The Host's own, which a Project's broken config can't keep from being hidden. */
  knownSecrets(): readonly string[] {
    return new HostEnvironment(this.sources, this.lastGood).secrets(undefined).values;
  }

  lastGoodConfig(): Config {
    return this.#alsoDenying(this.#lastGoodOwn());
  }

  settingsOf(overrides: SettingsOverrides): Settings {
    const config = this.#lastGoodOwn();
    const { effort, planModeEffort, permissionMode, maxIterations, maxCostUsd, compactionThreshold } = config;
    const usual = this.split(config);
    const provider = overrides.provider ?? usual.provider;
    // The config's model is one of the config's provider.
    const model =
      overrides.model ??
      (!usual.provider || provider === usual.provider ? usual.model : undefined) ??
      this.#defaultModel(provider);
    return {
      effort,
      permissionMode,
      maxIterations,
      compactionThreshold,
      ...(provider && { provider }),
      ...(model && { model }),
      ...(planModeEffort && { planModeEffort }),
      ...(maxCostUsd && { maxCostUsd }),
      ...overrides,
    };
  }

  /** Reads a model that is written as `provider/model`. `below` is the provider in force where the choice has none. */
  split(choice: Choice, below?: string): Choice {
    return splitModel(choice, below, this.lastGood, this.#custom);
  }

  fallbacks(): { provider: string; model?: string }[] {
    const { fallbackProviders, providers } = this.#own();
    return fallbackProviders.map((it) => {
      const isName = typeof it === 'string' && Object.hasOwn(providers, it);
      const { provider, model } = this.split(
        typeof it !== 'string' ? it : isName ? { provider: it } : { model: it },
      );
      return provider ? { provider, model } : { provider: String(it) };
    });
  }

  providers(config = this.lastGood): Provider[] {
    return listProviders(config, this.#custom);
  }

  provider(name: string, config = this.#own()): Provider {
    return resolveProvider(name, config, this.#custom);
  }

  modelInFile(name: string, settings: Settings, from: { isTrusted: boolean; env?: Env }): ModelInFile {
    const { isTrusted, env } = from;
    const named = (wanted?: string): Provider | undefined =>
      this.providers().find((it) => it.name === wanted);
    const isSetUp = (wanted: string): boolean => {
      const it = named(wanted);
      if (!it || it.launch || !(it.server || Object.hasOwn(this.#custom, wanted))) return false;
      if (!it.apiKeyEnv)
        return [this.lastGood.providers, this.#custom].some((all) => Object.hasOwn(all, wanted));
      return this.keys.find(it, env).source !== 'missing';
    };
    const provider = named(settings.provider);
    // With no provider, the Run says so.
    return provider ? modelInFile(name, { provider, model: settings.model, isSetUp, isTrusted }) : {};
  }

  findKey(provider: Provider, env: Env | undefined): Promise<FoundKey> {
    return this.keys.fetch(provider, env);
  }

  /** From now on it is one of the `secrets`. */
  hide(secret: string): void {
    this.sources.tokens.add(secret);
  }

  secrets(env: Env | undefined): Secrets {
    const { names, inHeaders } = this.#secretsIn(this.#own());
    const inVariables: (string | undefined)[] = [];
    for (const name of names) inVariables.push(env?.[name], this.hostEnv[name]);
    const all = [
      ...this.sources.tokens,
      ...this.keys.stored(),
      ...inVariables.filter((it) => it !== undefined),
      ...inHeaders,
    ].map((value) => value.trim());
    return { names, values: [...new Set(all)].filter((value) => value.length >= shortestSecret) };
  }

  #secretsIn(config: Config): ConfigSecrets {
    const known = this.sources.configSecrets.get(config);
    if (known) return known;
    const names = new Set([...keyVariables(config, this.#custom), ...relayVariables]);
    const { service, apiKeyEnv } = config.webSearch;
    if (service === 'brave') names.add(apiKeyEnv);
    const found = { names, inHeaders: Object.values(config.providers).flatMap((it) => headerSecrets(it)) };
    this.sources.configSecrets.set(config, found);
    return found;
  }

  #defaultModel(provider: string | undefined): string | undefined {
    try {
      return provider && resolveProvider(provider, this.lastGood, this.#custom).model;
    } catch {
      // The Run that needs this provider says what is wrong with it.
      return undefined;
    }
  }
}
