import type { Environment, Secrets } from '../actors/services.ts';
import type { Env } from '../contract/common.ts';
import { type Config, type ExecRules, execRules } from '../contract/config.ts';
import type { Settings, SettingsOverrides } from '../contract/settings.ts';
import { keyVariables, listProviders, type Provider, resolveProvider } from '../providers/catalog.ts';
import type { ProfilePaths } from '../transport/profile.ts';
import { ConfigFile } from './config/config-file.ts';
import { type FoundKey, Keys } from './config/keys.ts';
import type { HostOptions } from './options.ts';

/** A shorter "key" is a placeholder for a local server, and may well be a word in somebody's code. */
const shortestSecret = 12;

export class HostEnvironment implements Environment {
  readonly hostEnv: Env;
  readonly adminRules: ExecRules;
  readonly file: ConfigFile;
  readonly keys: Keys;
  readonly #custom: NonNullable<HostOptions['providers']>;
  #lastGood: Config;

  /** Throws if the config is broken. */
  constructor(
    paths: ProfilePaths,
    options: HostOptions,
    private readonly token: string,
  ) {
    const { env = process.env, config, shell, trustedProjectRoots } = options;
    const overrides = {
      ...config,
      ...(shell && { shell }),
      ...(trustedProjectRoots && { trustedProjectRoots }),
    };
    this.hostEnv = env;
    this.adminRules = execRules.parse(options.execPolicy?.adminRules ?? {});
    this.file = new ConfigFile(paths.configFile, env, overrides);
    this.keys = new Keys(paths.keys, env);
    this.#custom = options.providers ?? {};
    this.#lastGood = this.file.current();
  }

  config(): Config {
    this.#lastGood = this.file.current();
    return this.#lastGood;
  }

  lastGoodConfig(): Config {
    try {
      return this.config();
    } catch {
      return this.#lastGood;
    }
  }

  settingsOf(overrides: SettingsOverrides): Settings {
    const config = this.lastGoodConfig();
    const { effort, planModeEffort, permissionMode, maxIterations, compactionThreshold } = config;
    const provider = overrides.provider ?? config.provider;
    // The config's model is one of the config's provider.
    const model =
      overrides.model ??
      (!config.provider || provider === config.provider ? config.model : undefined) ??
      this.#defaultModel(provider);
    const settings = { effort, permissionMode, maxIterations, compactionThreshold };
    return {
      ...settings,
      ...(provider && { provider }),
      ...(model && { model }),
      ...(planModeEffort && { planModeEffort }),
      ...overrides,
    };
  }

  providers(): Provider[] {
    return listProviders(this.#lastGood, this.#custom);
  }

  provider(name: string): Provider {
    return resolveProvider(name, this.config(), this.#custom);
  }

  findKey(provider: Provider, env: Env | undefined): FoundKey {
    return this.keys.find(provider, env);
  }

  secrets(env: Env | undefined): Secrets {
    const names = keyVariables(this.config(), this.#custom);
    const inVariables = [...names].flatMap((name) => [env?.[name], this.hostEnv[name]]);
    const all = [this.token, ...this.keys.stored(), ...inVariables].map((value) => value?.trim() ?? '');
    return { names, values: [...new Set(all)].filter((value) => value.length >= shortestSecret) };
  }

  #defaultModel(provider: string | undefined): string | undefined {
    try {
      return provider && resolveProvider(provider, this.#lastGood, this.#custom).model;
    } catch {
      // The Run that needs this provider says what is wrong with it.
      return undefined;
    }
  }
}
