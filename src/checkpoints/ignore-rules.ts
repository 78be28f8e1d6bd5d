import { readFileSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Git } from './git.ts';
import { childOf, foldersAbove, nameOf, onDisk, rootPath } from './paths.ts';
import { findRepository } from './repository.ts';

/** Rules, and the way from the folder that they stand in to the paths that they are asked about. */
interface Rules {
  matcher: Ignore;
  pathIn(path: string): string;
}

/** What git ignores in a folder. The rules count outside a repository too. */
export class IgnoreRules {
  readonly #rules = new Map<string, Rules[]>();
  /** By repository: the ignored files that it tracks all the same, and their folders. */
  readonly #tracked = new Map<string, Promise<Set<string>>>();

  constructor(
    private readonly workDir: string,
    private readonly git: Git,
  ) {}

  ignores(path: string, isFolder: boolean): boolean {
    // The nearest rule that speaks has the last word.
    for (const folder of foldersAbove(path)) {
      for (const { matcher, pathIn } of this.#rulesOf(folder)) {
        const { ignored, unignored } = matcher.test(pathIn(path) + (isFolder ? '/' : ''));
        if (ignored || unignored) return ignored;
      }
    }
    return isFolder && nameOf(path) === 'node_modules';
  }

  async holdsTrackedFiles(path: string): Promise<boolean> {
    const repository = findRepository(join(this.workDir, dirname(path)), true);
    if (!repository) return false;
    const { gitDir, top } = repository;
    const args = ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard', '--exclude=node_modules'];
    const tracked =
      this.#tracked.get(top) ??
      this.git.run(gitDir, args, { env: { GIT_WORK_TREE: top } }).then(
        (output) =>
          new Set(
            output
              .toString()
              .split('\0')
              .flatMap((file) => [file, ...foldersAbove(file)]),
          ),
        () => new Set<string>(),
      );
    this.#tracked.set(top, tracked);
    return (await tracked).has(relative(top, join(this.workDir, path)));
  }

  /** A commit may have begun to track something. */
  forgetTracked(): void {
    this.#tracked.clear();
  }

  #rulesOf(folder: string): Rules[] {
    let rules = this.#rules.get(folder);
    if (!rules) {
      const pathIn = (path: string): string => (folder === rootPath ? path : path.slice(folder.length + 1));
      const files = ['.gitignore', '.git/info/exclude'].map((name) =>
        onDisk(this.workDir, childOf(folder, name)),
      );
      rules = [
        ...files.flatMap((file) => rulesIn(file, pathIn)),
        ...(folder === rootPath ? this.#outerRules() : []),
      ];
      this.#rules.set(folder, rules);
    }
    return rules;
  }

  /** Those of the repository that the folder lies in, unless they ignore the whole of it. */
  #outerRules(): Rules[] {
    const { top = this.workDir } = findRepository(this.workDir, true) ?? {};
    const rules: Rules[] = [];
    for (let folder = this.workDir; folder !== top; ) {
      folder = dirname(folder);
      const way = relative(folder, this.workDir);
      const files = ['.gitignore', '.git/info/exclude'].map((name) => join(folder, name));
      rules.push(...files.flatMap((file) => rulesIn(file, (path) => `${way}/${path}`)));
    }
    return rules.filter(({ matcher, pathIn }) => !matcher.ignores(pathIn('')));
  }
}

function rulesIn(file: string | Buffer, pathIn: Rules['pathIn']): Rules[] {
  try {
    // Reading a FIFO would never end.
    if (!statSync(file).isFile()) return [];
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true });
    return [{ matcher: matcher.add(new TextDecoder().decode(readFileSync(file))), pathIn }];
  } catch {
    return [];
  }
}
