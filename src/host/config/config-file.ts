import type { Stats } from 'node:fs';
import { parse } from 'jsonc-parser';
import type { Env } from '../../contract/common.ts';
import type { Config, ConfigInput } from '../../contract/config.ts';
import { configError, TroupeError } from '../../contract/errors.ts';
import { isSame, isSettled, statOf } from '../../system/stat.ts';
import { TaskQueue } from '../../system/task-queue.ts';
import { readText, writeText } from './files.ts';
import { fromEnvironment, resolveLayers, withProject } from './layers.ts';
import { parseConfig } from './parse.ts';
import type { Layer } from './sources.ts';
import { type Json, validate } from './validate.ts';

/** A Project's config as it was agreed to: what it says, or what is wrong with it. */
interface ProjectConfig {
  path: string;
  value?: unknown;
  fault?: { message: string; details?: TroupeError['details'] };
}

/** `config.json` as it stands now: an edit takes effect with no restart. */
export class ConfigFile {
  private readonly writes = new TaskQueue();
  private loaded?: { stamp: Stamp; text: string; config: Config };

  constructor(
    private readonly path: string,
    private readonly env: Env,
    private readonly overrides: ConfigInput = {},
    private readonly project?: ProjectConfig,
  ) {}

  /** The same, with a trusted Project's own file over it. */
  under(project: ProjectConfig): ConfigFile {
    return new ConfigFile(this.path, this.env, this.overrides, project);
  }

  /** The config in force. While the file is unchanged, this costs one stat and gives the same object. */
  current(): Config {
    const { path, loaded } = this;
    const stamp = stampOf(path);
    if (loaded && isSameStamp(stamp, loaded.stamp)) return loaded.config;
    const { text } = readText(path);
    const config = loaded?.text === text ? loaded.config : this.resolve(text);
    this.loaded = { stamp, text, config };
    return config;
  }

  /** The same, or while the file is broken, what it last said. */
  lastGood(): Config {
    try {
      return this.current();
    } catch (error) {
      if (!this.loaded) throw error;
      return this.loaded.config;
    }
  }

  /** What the file itself says, with no defaults. */
  read(): { path: string; value: Json } {
    return { path: this.path, value: parseConfig(this.path, readText(this.path).text) };
  }

  /** What each source says, the lowest first. */
  layers(): Layer[] {
    const { path, project } = this;
    return [
      { source: 'user', file: path, value: this.read().value },
      ...(project ? [{ source: 'project' as const, file: project.path, value: valueIn(project) }] : []),
      { source: 'environment', value: fromEnvironment(this.env) },
      { source: 'embedder', value: this.overrides },
    ];
  }

  /** Merges a patch into the file. `null` removes a key. `check` may refuse the config that would come of it. */
  patch(patch: Json, check?: (next: Config) => void): Promise<{ path: string; value: Json }> {
    return this.writes.add(async () => {
      const { editConfig } = await import('./edit.ts');
      const { bom, text } = readText(this.path);
      // A broken file is its owner's to mend: writing over it could lose what they meant.
      parseConfig(this.path, text);
      const edited = editConfig(text, patch);
      validate(parse(edited), ({ cause }) => configError(`The config was not changed. ${cause}`));
      const value = parseConfig(this.path, edited);
      check?.(this.resolve(edited));
      await writeText(this.path, bom + edited);
      return { path: this.path, value };
    });
  }

  private resolve(text: string): Config {
    const { path, project } = this;
    const user = parseConfig(path, text);
    const file = project ? withProject(user, valueIn(project), project.path) : user;
    return resolveLayers(file, this.env, this.overrides);
  }
}

function valueIn({ value = {}, fault }: ProjectConfig): Json {
  if (fault) throw new TroupeError('invalid_params', fault.message, { reason: 'config', ...fault.details });
  return value as Json;
}

/** Differs whenever the file does. There is none where only reading the file can tell. */
type Stamp = Stats | 'missing' | undefined;

function isSameStamp(a: Stamp, b: Stamp): boolean {
  return typeof a === 'object' && typeof b === 'object' ? isSame(a, b) : a === 'missing' && b === 'missing';
}

function stampOf(file: string): Stamp {
  try {
    const stats = statOf(file);
    if (!stats) return 'missing';
    return isSettled(stats) ? stats : undefined;
  } catch {
    return undefined;
  }
}
