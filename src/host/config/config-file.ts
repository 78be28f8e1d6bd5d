import { isDeepStrictEqual } from 'node:util';
import { parse } from 'jsonc-parser';
import PQueue from 'p-queue';
import type { Env } from '../../contract/common.ts';
import type { Config, ConfigInput } from '../../contract/config.ts';
import { configError } from '../../contract/errors.ts';
import { isSettled, statOf } from '../../system/stat.ts';
import { readText, writeText } from './files.ts';
import { fromEnvironment, resolveLayers, withProject } from './layers.ts';
import { parseConfig } from './parse.ts';
import type { Layer } from './sources.ts';
import { type Json, validate } from './validate.ts';

/** `config.json` as it stands now: an edit takes effect with no restart. */
export class ConfigFile {
  private readonly writes = new PQueue({ concurrency: 1 });
  private loaded?: { stamp: string | undefined; texts: string[]; config: Config };

  constructor(
    private readonly path: string,
    private readonly env: Env,
    private readonly overrides: ConfigInput = {},
    private readonly projectFile?: string,
  ) {}

  /** The same, with a trusted Project's own file over it. */
  under(projectFile: string): ConfigFile {
    return new ConfigFile(this.path, this.env, this.overrides, projectFile);
  }

  /** The config in force. While the file is unchanged, this costs one stat and gives the same object. */
  current(): Config {
    const { path, projectFile, loaded } = this;
    const files = projectFile ? [path, projectFile] : [path];
    const stamps = files.map(stampOf);
    const stamp = stamps.includes(undefined) ? undefined : stamps.join();
    if (stamp && loaded?.stamp === stamp) return loaded.config;
    const texts = files.map((file) => readText(file).text);
    const config = loaded && isDeepStrictEqual(loaded.texts, texts) ? loaded.config : this.resolve(texts);
    this.loaded = { stamp, texts, config };
    return config;
  }

  /** What the file itself says, with no defaults. */
  read(): { path: string; value: Json } {
    return { path: this.path, value: parseConfig(this.path, readText(this.path).text) };
  }

  /** What each source says, the lowest first. */
  layers(): Layer[] {
    const { path, projectFile } = this;
    const inFile = (source: Layer['source'], file: string): Layer => ({
      source,
      file,
      value: parseConfig(file, readText(file).text),
    });
    return [
      inFile('user', path),
      ...(projectFile ? [inFile('project', projectFile)] : []),
      { source: 'environment', value: fromEnvironment(this.env) },
      { source: 'embedder', value: this.overrides },
    ];
  }

  /** Merges a patch into the file. `null` removes a key. */
  patch(patch: Json): Promise<{ path: string; value: Json }> {
    return this.writes.add(async () => {
      const { editConfig } = await import('./edit.ts');
      const { bom, text } = readText(this.path);
      // A broken file is its owner's to mend: writing over it could lose what they meant.
      parseConfig(this.path, text);
      const edited = editConfig(text, patch);
      validate(parse(edited), ({ cause }) => configError(`The config was not changed. ${cause}`));
      const value = parseConfig(this.path, edited);
      await writeText(this.path, bom + edited);
      return { path: this.path, value };
    });
  }

  private resolve([own = '', project = '']: string[]): Config {
    const { path, projectFile } = this;
    const user = parseConfig(path, own);
    const file = projectFile ? withProject(user, parseConfig(projectFile, project), projectFile) : user;
    return resolveLayers(file, this.env, this.overrides);
  }
}

/** Differs whenever the file does. There is none where only reading the file can tell. */
function stampOf(file: string): string | undefined {
  try {
    const stats = statOf(file);
    if (!stats) return 'missing';
    return isSettled(stats) ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : undefined;
  } catch {
    return undefined;
  }
}
