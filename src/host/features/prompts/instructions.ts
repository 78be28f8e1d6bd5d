// AGENTS.md and its kin, with what they import: the files that are followed without being called for.
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import type Picomatch from 'picomatch';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { FileIssue } from '../../../contract/prompt.ts';
import { exists } from '../../../system/stat.ts';
import { isInside } from '../../../tools/real-path.ts';
import { mayHoldSecrets } from '../../../tools/secrets/secret-files.ts';
import type { Finding } from '../moving-in/finding.ts';
import { openCodeFiles } from '../moving-in/opencode.ts';
import { FileCache, leadsNowhere, readEntries, readPromptText } from './file-cache.ts';
import { admitter, foldersDownTo, otherAgentsOf, type PromptFolders, type Source } from './folders.ts';
import { listOf, parseDocument } from './front-matter.ts';
import { isFile, looksLikeFile, mentionsIn, pathOf, piecesOf } from './markdown.ts';

export interface Instructions {
  path: string;
  text: string;
  /** The files that they are for, where that is not all. */
  scope?: string;
}

/** A file of `.claude/rules` that waits for work on one of its `paths`, which start at `folder`. */
interface Rule extends Instructions {
  source: Source;
  folder: string;
  paths: string[];
}

/** Other people's code, whose instructions are for those who work on that. */
const foreignFolders =
  /(^|\/)(node_modules|bower_components|vendor|third[_-]party|(site|dist)-packages|\.?venv|Pods|\.(git|yarn|tox|cache|terraform|claude\/worktrees))(\/|$)/;

/** Keeps what was read, until it changes. */
export class InstructionFiles {
  readonly folders = new FileCache(readEntries);
  readonly texts = new FileCache((real, stats) => ({ real, text: readPromptText(real, stats).trim() }));
  readonly names = new FileCache((real, stats) =>
    readEntries(real, stats).flatMap(({ name }) => (/^(agents|claude)\./i.test(name) ? name : [])),
  );

  /** The user's, then the repository's from its root down to the Project. */
  standing(where: PromptFolders): Reading {
    const reading = new Reading(this, where);
    reading.addUsers();
    for (const folder of foldersDownTo(where.workDir)) reading.addFolder(folder);
    reading.addOpenCodes();
    return reading;
  }

  /** What work on these real paths adds to the standing ones: those of the folders on the way, and rules. */
  around(paths: string[], where: PromptFolders, standing: Reading): Reading[] {
    const known = foldersDownTo(where.workDir);
    const [root = where.workDir] = known;
    const own = paths.filter(
      (path) => isInside(path, root) && !foreignFolders.test(relative(where.workDir, path)),
    );
    const folders = new Set<string>();
    for (let path of own) for (; !known.includes(path); path = dirname(path)) folders.add(path);
    const readings = [...folders].sort().map((folder) => {
      const reading = new Reading(this, where, standing, `${folder}/`);
      reading.addFolder(folder);
      return reading;
    });
    const rules = [standing, ...readings].flatMap((it) => it.rules);
    for (const rule of rules.filter((it) => paths.some((path) => isFor(it, path)))) {
      const reading = new Reading(this, where, standing, rule.paths.join(', '));
      reading.addText(rule, rule.source);
      readings.push(reading);
    }
    return readings;
  }
}

/** Some instructions, each once, in the order in which the model gets them. A broken file spoils no other. */
export class Reading {
  readonly items: Instructions[] = [];
  readonly issues: FileIssue[] = [];
  readonly findings: Finding[] = [];
  readonly rules: Rule[] = [];
  /** Real paths, and texts. */
  readonly #taken: Set<string>;
  #length = 0;

  constructor(
    private readonly files: InstructionFiles,
    private readonly where: PromptFolders,
    earlier?: Reading,
    private readonly scope?: string,
  ) {
    this.#taken = new Set(earlier ? earlier.#taken : []);
  }

  addUsers(): void {
    const { homeDir, workDir } = this.where;
    const { claude, codex, openCode } = otherAgentsOf(this.where);
    const [own] = this.#named(homeDir, 'AGENTS.md', 'CLAUDE.md');
    const others = [
      ...this.#named(openCode, 'AGENTS.md'),
      ...this.#named(codex, 'AGENTS.override.md', 'AGENTS.md')
        .filter((path) => this.#hasText(path, 'user'))
        .slice(0, 1),
      ...this.#named(claude, 'CLAUDE.md', 'AGENTS.md'),
    ];
    for (const path of others) {
      if (own) this.#note(path, 'instructions', `${own} takes its place. Import it there to have both.`);
      else this.#addOthers(path, 'user');
    }
    if (claude) this.#addRules(`${claude}/rules`, workDir, 'user');
    if (own) this.#add(own, 'user');
  }

  addFolder(folder: string): void {
    const { workDir, projectDir } = this.where;
    const original = join(projectDir, relative(workDir, folder));
    // A worktree lacks a file that is not committed, so the Project's own stands in.
    const places = [...new Set([folder, original])];
    const named = (name: string, below = ''): string | undefined =>
      places.flatMap((place) => (exists(place + below) ? this.#named(place + below, name) : []))[0];
    // In the user's home folder, `.claude` is the user's own.
    const hasOwn = `${folder}/.claude` !== otherAgentsOf(this.where).claude;
    const [agents, override] = [named('AGENTS.md'), named('AGENTS.override.md')];
    const isOverridden = override !== undefined && this.#hasText(override, 'project');
    const first = this.items.length;
    if (agents && isOverridden) this.#note(agents, 'instructions', 'AGENTS.override.md takes its place.');
    else if (agents) this.#add(agents, 'project');
    const twin = this.items.slice(first).find(({ path }) => path === agents);
    this.#addOthers(named('CLAUDE.md'), 'project', twin);
    if (hasOwn) this.#addOthers(named('CLAUDE.md', '/.claude'), 'project', twin);
    const rules = hasOwn && places.map((place) => `${place}/.claude/rules`).find(exists);
    if (rules) this.#addRules(rules, folder, 'project');
    this.#addOthers(override, 'project');
    this.#addOthers(named('CLAUDE.local.md'), 'project');
  }

  /** The `instructions` of OpenCode's config: paths and globs that start at the Project. */
  addOpenCodes(): void {
    const { workDir, hostEnv = {} } = this.where;
    for (const { path, isUsers, value } of openCodeFiles({ ...this.where, hostEnv })) {
      const source = isUsers ? 'user' : 'project';
      if (value.command) this.#note(path, 'command', 'Save each as a file in a `commands` folder.');
      for (const pattern of [value.instructions ?? []].flat().filter(Boolean).map(String)) {
        const isUrl = /^https?:/i.test(pattern);
        const found = isUrl ? [] : this.#matching(pattern, workDir, source);
        // What lies in the Project is anyone's, whoever names it.
        for (const file of found) this.#add(file, isInside(file, workDir) ? 'project' : source, 1);
        if (isUrl) this.#note(path, 'instructions from a URL', 'Troupe reads only files.');
        else if (found.length === 0) this.#note(path, pattern, 'No file matches it.');
      }
    }
  }

  /** Adds a text, and then what it imports. Of a `twin`'s sections, none is sent again. */
  addText({ path, text }: Instructions, source: Source, hops = 0, twin?: Instructions): void {
    if (this.#taken.has(text)) return;
    this.#taken.add(text);
    const own = twin ? withoutSectionsOf(twin.text, text) : text;
    if (this.#length + own.length > limits.instructionsLength) {
      const message = `With it the instructions pass ${limits.instructionsLength} characters (instructionsLength).`;
      this.issues.push({ path, message });
      return;
    }
    this.#length += own.length;
    if (own) this.items.push({ path, text: own, ...(this.scope && { scope: this.scope }) });
    if (!text.includes('@') || (hops > 0 && !/\.(md|mdx|markdown|txt)$|\/[^./]+$/i.test(path))) return;
    const names = mentionsIn(piecesOf(text));
    for (const name of names.slice(0, limits.importsPerFile)) this.#import(name, path, source, hops + 1);
    if (names.length > limits.importsPerFile) {
      const message = `Only a file's first ${limits.importsPerFile} words with @ are looked up (importsPerFile).`;
      this.issues.push({ path: `${path}: @${names[limits.importsPerFile]}`, message });
    }
  }

  #import(name: string, from: string, source: Source, hops: number): void {
    const { userDir, workDir, projectDir } = this.where;
    // A file that is a link means what lies beside its target, or else beside itself.
    const folders = [dirname(from), dirname(this.files.texts.get(from)?.real ?? from)];
    if (isInside(from, workDir)) folders.push(join(projectDir, relative(workDir, dirname(from))));
    const path = folders.map((folder) => pathOf(name, folder, userDir)).find(isFile);
    if (!path) {
      if (!looksLikeFile(name, dirname(from))) return;
      const message = `${from} imports it, but there is no such file.`;
      this.issues.push({ path: pathOf(name, dirname(from), userDir), message });
    } else if (hops <= limits.importHops) this.#add(path, source, hops);
    else if (!this.#taken.has(path)) {
      this.issues.push({ path, message: `Imports go ${limits.importHops} files deep (importHops).` });
    }
  }

  #addOthers(path: string | undefined, source: Source, twin?: Instructions): void {
    if (path && this.#add(path, source, 0, twin)) this.#note(path, 'instructions');
  }

  /** Gives whether it could be read. */
  #add(path: string, source: Source, hops = 0, twin?: Instructions): boolean {
    const file = this.#attempt(path, () => this.#read(path, source, hops > 0));
    if (!file || this.#taken.has(file.real)) return file !== undefined;
    this.#taken.add(file.real);
    if (hops > 0) this.#note(path, 'imported instructions');
    this.addText({ path, text: file.text }, source, hops, twin);
    return true;
  }

  #addRules(rulesFolder: string, folder: string, source: Source): void {
    for (const path of this.#filesUnder(rulesFolder, limits.ruleFolderDepth, source)) {
      if (!/\.md$/i.test(path)) continue;
      const document = this.#attempt(path, () => parseDocument(this.#read(path, source).text));
      if (!document) continue;
      const { fields, body: text } = document;
      const paths = listOf(fields.get('paths') ?? '');
      if (paths.length > 0 && !paths.includes('**')) this.rules.push({ path, text, source, folder, paths });
      else this.addText({ path, text }, source);
      this.#note(rulesFolder, relative(rulesFolder, path));
      for (const key of fields.keys()) {
        if (!['paths', 'name', 'description'].includes(key))
          this.#note(path, key, 'A rule has only `paths`.');
      }
    }
  }

  #matching(pattern: string, folder: string, source: Source): string[] {
    const { base, glob } = picomatch().scan(pattern);
    const start = pathOf(base === '~' ? '~/' : base, folder, this.where.userDir);
    if (!glob) return [start].filter(isFile);
    const depth = glob.includes('**') ? limits.ruleFolderDepth : glob.split('/').length;
    const matches = picomatch()(glob);
    return this.#filesUnder(start, depth, source).filter((path) => matches(relative(start, path)));
  }

  #filesUnder(top: string, depth: number, source: Source): string[] {
    const admit = admitter(source, this.where);
    let room: number = limits.promptFolderEntries;
    const visit = (folder: string, left: number): string[] =>
      (this.#attempt(folder, () => this.files.folders.get(folder, admit)) ?? []).flatMap((entry) => {
        const path = `${folder}/${entry.name}`;
        if (room-- <= 0) return [];
        if (entry.isFile() || isFile(path) || !exists(path)) return path;
        return left > 1 ? visit(path, left - 1) : [];
      });
    const found = visit(top, depth);
    if (room < 0) {
      const message = `It has over ${limits.promptFolderEntries} entries (promptFolderEntries). The rest are left out.`;
      this.issues.push({ path: top, message });
    }
    return found;
  }

  /** An import may name any file, so it is also kept from those that `read` would ask about or take secrets from. */
  #read(path: string, source: Source, isImport = false): { real: string; text: string } {
    const admit = admitter(source, this.where);
    const file = this.files.texts.get(path, (real) => {
      admit(real);
      if (isImport && (mayHoldSecrets(real) || real.includes('/.git/') || this.where.isGuarded?.(real)))
        throw new Error('It may hold secrets, or a rule keeps it from being read.');
    });
    return file ?? leadsNowhere();
  }

  /** The files of these names in a folder, in any letter case. */
  #named(folder: string | undefined, ...wanted: string[]): string[] {
    const names = (folder && this.#attempt(folder, () => this.files.names.get(folder))) || [];
    return wanted.flatMap((name) => {
      const found = names.find((it) => it.toLowerCase() === name.toLowerCase());
      return found ? `${folder}/${found}` : [];
    });
  }

  #hasText(path: string, source: Source): boolean {
    return !!this.#attempt(path, () => this.#read(path, source).text);
  }

  #attempt<Value>(path: string, read: () => Value): Value | undefined {
    try {
      return read();
    } catch (error) {
      if (!this.issues.some((it) => it.path === path)) this.issues.push({ path, message: messageOf(error) });
      return undefined;
    }
  }

  #note(path: string, subject: string, why?: string): void {
    this.findings.push({ path, subject, why });
  }
}

export function quoted(files: Instructions[]): string {
  const tag = ({ path, scope }: Instructions): string =>
    `<file path=${JSON.stringify(path)}${scope ? ` for=${JSON.stringify(scope)}` : ''}>`;
  return files.map((file) => `${tag(file)}\n${file.text}\n</file>`).join('\n\n');
}

/** A CLAUDE.md is often a copy of the AGENTS.md beside it, with a few changes. */
function withoutSectionsOf(earlier: string, text: string): string {
  const known = new Set(sectionsOf(earlier).map((section) => section.trim()));
  const isRepeat = (section: string): boolean => known.has(section.trim()) && !/^#.*\s*$/.test(section);
  return sectionsOf(text)
    .filter((section) => !isRepeat(section))
    .join('')
    .trim();
}

function sectionsOf(text: string): string[] {
  const marked = piecesOf(text).map((it) =>
    it.kind === 'prose' ? it.text.replace(/^(?=#+ )/gm, '\0') : it.text,
  );
  return marked.join('').split('\0');
}

/** As in .gitignore, a pattern with no slash holds at any depth, and one for a folder holds for all in it. */
function isFor({ folder, paths }: Rule, path: string): boolean {
  const matches = (given: string): boolean => {
    const pattern = given.replace(/^!?(\.?\/)?|\/$/g, '');
    const glob = (/\/./.test(given) ? pattern : `**/${pattern}`).replace(/[()]/g, '\\$&');
    return picomatch().isMatch(relative(folder, path), [glob, `${glob}/**`], { dot: true });
  };
  return isInside(path, folder) && paths.findLast(matches)?.startsWith('!') === false;
}

/** Not `await import`: a survey of files is made in one tick. */
function picomatch(): typeof Picomatch {
  return createRequire(import.meta.url)('picomatch');
}
