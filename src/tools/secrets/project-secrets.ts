import { readFileSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { holdsHome } from './homes.ts';
import { entriesOf, generated, Listings, recent, stampOf } from './listings.ts';
import { type Finding, findSecrets } from './parse.ts';
import { homeFiles, isEnvExample, isEnvFile, mayHoldSecrets } from './secret-files.ts';
import { placeholderFor, type Secret, textOf } from './strike.ts';

const projects = new Map<string, ProjectSecrets>();

/**
 * The secrets in the files of a Project and of its user. One that was seen is remembered, since it is still a
 * secret in a diff, or once its file has been renamed.
 */
export class ProjectSecrets {
  readonly #secrets = new Map<string, Secret>();
  readonly #placeholders = new Map<string, string>();
  readonly #stamps = new Map<string, string | undefined>();
  readonly #listings = new Listings(limits.envFolders, (folder, entries) => ({
    folders: entries.flatMap((it) =>
      it.isDirectory() && !generated.test(it.name) ? join(folder, it.name) : [],
    ),
    files: entries.flatMap((it) =>
      !it.isDirectory() && mayHoldSecrets(it.name) ? join(folder, it.name) : [],
    ),
  }));
  #walkedAt: number | undefined;

  private constructor(private readonly workDir: string) {}

  static of(workDir: string): ProjectSecrets {
    return recent(projects, workDir, limits.projectsWithSecrets, () => new ProjectSecrets(workDir));
  }

  get all(): Secret[] {
    return [...this.#secrets.values()];
  }

  /** Looks for new files in the Project's top folder alone, once it has been walked. */
  glance(hostEnv: Env): this {
    if (this.#walkedAt === undefined) return this.look(hostEnv);
    for (const file of new Set([...this.#listings.of(this.workDir).files, ...this.#stamps.keys()]))
      this.#read(file);
    return this;
  }

  look(hostEnv: Env): this {
    const isDue = performance.now() - (this.#walkedAt ?? -Infinity) >= limits.slowWalkMs;
    if (isDue) this.#walkedAt = performance.now();
    const room = isDue ? limits.envFolders : limits.quickWalkFolders;
    const files = new Set(this.#stamps.keys());
    // A walk of a home folder would find other Projects' files, and on macOS ask for leave to.
    const depth = holdsHome({ workDir: this.workDir, hostEnv }) ? 0 : limits.envDepth;
    const listings = this.#listings.below(this.workDir, depth, room, (it) => it.folders);
    for (const file of listings.flatMap((it) => it.files)) files.add(file);
    for (const file of new Set([...files, ...filesAbove(this.workDir), ...homeFiles(hostEnv)]))
      this.#read(file);
    return this;
  }

  /** Takes in a file that a tool has come upon, wherever it lies, if its name says that it may hold secrets. */
  learn(path: string): this {
    if (mayHoldSecrets(path)) this.#read(path);
    return this;
  }

  #read(file: string): void {
    const stats = statNow(file);
    if (!stats?.isFile()) return void this.#stamps.delete(file);
    const stamp = stampOf(stats);
    if (stamp && this.#stamps.get(file) === stamp) return;
    this.#stamps.set(file, stamp);
    const found = findSecrets(textIn(file, stats), isEnvFile(file));
    const shared = found.length > 0 ? valuesInExamples(dirname(file)) : new Set();
    for (const finding of found) if (!shared.has(finding.value)) this.#remember(finding);
  }

  #remember({ name, ...found }: Finding): void {
    const key = textOf({ ...found, placeholder: '' });
    recent(this.#secrets, key, limits.secretsPerProject, () => ({
      ...found,
      placeholder: this.#placeholderFor(name, found.value),
      isFromFile: true,
    }));
  }

  /** Two values of one name are told apart by a number. */
  #placeholderFor(name: string, value: string): string {
    for (let count = 1; ; count++) {
      const placeholder = placeholderFor(count === 1 ? name : `${name}#${count}`);
      if (recent(this.#placeholders, placeholder, limits.secretsPerProject * 2, () => value) === value)
        return placeholder;
    }
  }
}

function textIn(file: string, stats: Stats | undefined = statNow(file)): string {
  if (!stats?.isFile() || stats.size > limits.secretFileBytes) return '';
  try {
    return new TextDecoder().decode(readFileSync(file));
  } catch {
    // Then no tool can show it either.
    return '';
  }
}

function valuesInExamples(folder: string): Set<string> {
  const examples = entriesOf(folder).filter((it) => it.isFile() && isEnvExample(it.name));
  const found = examples.flatMap(({ name }) => findSecrets(textIn(join(folder, name)), true));
  // A real key in an example is a slip, which must not unhide it.
  return new Set(found.map(({ value }) => value).filter((value) => !/\d\D+\d\D+\d/.test(value)));
}

/** Its repository's config, and the files at the root of a repository that the Project is a part of. */
function filesAbove(workDir: string): string[] {
  for (let folder = workDir; folder !== dirname(folder); folder = dirname(folder)) {
    const git = join(folder, '.git');
    const stats = statNow(git);
    if (!stats) continue;
    const linked = /^gitdir: (.*?)(\/worktrees\/[^/]+)?$/m.exec(textIn(git, stats))?.[1];
    const atRoot = folder === workDir ? [] : ['.env', '.env.local', '.envrc', '.npmrc', '.yarnrc.yml'];
    return [resolve(folder, linked ?? git, 'config'), ...atRoot.map((name) => join(folder, name))];
  }
  return [];
}
