// All that is struck from what tools give: the secrets in files, the Host's own keys, and those in variables.
import { resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { userHomes } from './homes.ts';
import { findSecrets, formsOf, formsOfPassword } from './parse.ts';
import { passwordsIn } from './passwords.ts';
import { ProjectSecrets } from './project-secrets.ts';
import { isEnvFile, mayHoldSecrets } from './secret-files.ts';
import { placeholderFor, plainPlaceholder, type Secret, strikeOutput } from './strike.ts';
import { isSecret } from './variables.ts';

export interface SecretSources {
  workDir: string;
  hostEnv: Env;
  /** What the Run's owner declared. */
  env?: Env;
  /** What the Project's settings give its commands. */
  added?: Env;
  /** The providers' keys and the Host's tokens. */
  keys: readonly string[];
}

/** The secrets of one piece of work. Only those of files outlast it. */
export class KnownSecrets {
  readonly #inFiles: ProjectSecrets;
  readonly #others: Secret[];

  constructor(private readonly sources: SecretSources) {
    const { workDir, hostEnv, env = {}, added = {}, keys } = sources;
    this.#inFiles = ProjectSecrets.of(workDir).glance(hostEnv);
    this.#others = [
      ...keys.map((value) => ({ value, placeholder: plainPlaceholder })),
      ...inVariables(env),
      ...inVariables(added),
      ...inVariables(hostEnv),
    ];
  }

  get all(): Secret[] {
    return [...this.#inFiles.all, ...this.#others];
  }

  /** Finds the files that are new, all through the Project. */
  refresh(): this {
    this.#inFiles.look(this.sources.hostEnv);
    return this;
  }

  learn(path: string): void {
    this.#inFiles.learn(path);
  }

  /** Takes in the files that a command names, which may lie where no walk goes. */
  learnFrom(command: string, folder = this.sources.workDir): this {
    const { hostEnv, env = hostEnv } = this.sources;
    const words = new Set(command.split(/[\s"'`;|&<>()=]+/).filter(mayHoldSecrets));
    for (const word of words) {
      const path = word.replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, () => userHomes(env)[0] ?? '');
      this.#inFiles.learn(resolve(folder, path));
    }
    return this;
  }

  strike(text: string): string {
    return strikeOutput(text, [...this.all, ...inDiffs(text)]);
  }
}

function inVariables(env: Env): Secret[] {
  return Object.entries(env).flatMap(([name, given = '']) => {
    const value = given.trim();
    const found = [
      ...(isSecret(name, value) ? formsOf(name, value, [`${name}=`, '']) : []),
      ...passwordsIn(value).flatMap((password) => formsOfPassword(name, password, value)),
    ];
    return found.map(({ value, between }) => ({ value, between, placeholder: placeholderFor(`$${name}`) }));
  });
}

/** A diff of such a file may show values that it held before this Host ever looked. */
function inDiffs(text: string): Secret[] {
  if (!text.includes('\n+++ ')) return [];
  return text.split(/^(?=--- .*\n\+\+\+ )/m).flatMap((part) => {
    const names = /^--- "?([^\t\n"]*).*\n\+\+\+ "?([^\t\n"]*)/.exec(part)?.slice(1) ?? [];
    if (!names.some(mayHoldSecrets)) return [];
    const lines = part.slice(0, limits.secretFileBytes).replace(/^[-+ ]/gm, '');
    const found = findSecrets(lines, names.some(isEnvFile));
    return found.map(({ value, between }) => ({ value, between, placeholder: plainPlaceholder }));
  });
}
