import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { messageOf } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { Project } from '../contract/session.ts';
import { isInside } from '../tools/real-path.ts';
import { readText } from './config/files.ts';
import { parseConfig } from './config/parse.ts';

/** Which Projects' own files count. Anyone can put a `.troupe/config.json` in a repository. */
export class Trust {
  /** Answers given since those Projects' rows were read. */
  readonly #answers = new Map<string, boolean>();

  /** Where the roots are an embedder's, they are final: nobody is asked, and no answer counts. */
  constructor(
    private readonly homeConfigFile: string,
    readonly areRootsFinal: boolean,
  ) {}

  /** The Project's own config, if it has one. In the user's home folder, that file is Troupe's own. */
  configFileOf({ workDir }: Project): string | undefined {
    const path = join(workDir, '.troupe', 'config.json');
    return existsSync(path) && real(path) !== real(this.homeConfigFile) ? path : undefined;
  }

  /** `undefined` where the person has yet to be asked. */
  isTrusted(project: Project, roots: readonly string[]): boolean | undefined {
    const folders = roots
      .map((root) => root.replace(/^~(?=\/|$)/, homedir))
      .filter((root) => isAbsolute(root));
    if (folders.some((root) => isInside(project.workDir, real(root)))) return true;
    return this.areRootsFinal ? false : (this.#answers.get(project.projectId) ?? project.trusted);
  }

  note(project: Project, trusted: boolean): void {
    this.#answers.set(project.projectId, trusted);
  }
}

/** What a person is shown of a config that is not trusted yet. An MCP server's settings may hold keys. */
export function summaryOf(path: string): unknown {
  try {
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > limits.itemLength)
      return { unreadable: 'It is not a small, plain file.' };
    const { mcpServers, ...rest } = parseConfig(path, readText(path).text);
    return mcpServers ? { ...rest, mcpServers: Object.keys(mcpServers) } : rest;
  } catch (error) {
    return { unreadable: messageOf(error) };
  }
}

function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}
