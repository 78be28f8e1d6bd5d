import type { Dirent } from 'node:fs';
import { messageOf } from '../../../contract/errors.ts';
import { limits } from '../../../contract/limits.ts';
import type { FileIssue } from '../../../contract/prompt.ts';
import { oneLine } from '../../../contract/text.ts';
import { byName, FileCache, leadsNowhere, readEntries } from './file-cache.ts';
import { admitter, type PromptFolders, promptFoldersOf, type Source } from './folders.ts';
import { type PromptFile, readPromptFile } from './prompt-file.ts';

/** A skill or a command. */
export interface Prompt {
  name: string;
  description: string;
  path: string;
  source: Source;
  /** The folder of skills or commands that it was found in. */
  foundIn: string;
  /** It is the user's own, or its Project's folder is trusted. */
  isTrusted: boolean;
  file: PromptFile;
}

export interface PromptFiles<Item> {
  items: Item[];
  /** `name` is what the file would have been called by. */
  issues: (FileIssue & { name?: string })[];
}

/** How skills, or commands, lie in their folder. */
interface Layout {
  /** Tried first in each entry, which saves a stat. */
  usualFile?: string;
  /** The prompt file that an entry is, or holds. With none, a folder is looked through. */
  fileOf(path: string, entry: Dirent, admit: (real: string) => void): string | undefined;
  /** `names` lead from that folder to the entry. */
  nameOf(names: string[], file?: PromptFile): string;
  /** Throws for a file that lacks what it needs. */
  describe(file: PromptFile): string;
}

/** The skills and commands, as they are on disk now. A broken one spoils no other. */
export class Library {
  readonly #folders = new FileCache(readEntries);
  readonly #files = new FileCache(readPromptFile);

  /** The Project's own skills and commands, those that another of their name hides included. */
  ofProject(where: PromptFolders): Prompt[] {
    return [...this.skills(where, true).items, ...this.commands(where, true).items];
  }

  skills(where: PromptFolders, isProjects = false): PromptFiles<Prompt> {
    return this.#collect('skills', where, isProjects, {
      usualFile: 'SKILL.md',
      fileOf: (path, entry, admit) => {
        if (entry.isFile()) return undefined;
        const found = this.#folders.get(path, admit)?.find(({ name }) => /^skill\.md$/i.test(name));
        return found && `${path}/${found.name}`;
      },
      nameOf: (names, file) => file?.name ?? slashWord(names.at(-1) ?? ''),
      describe: ({ description, body }) =>
        description || firstParagraph(body) || fail('It has no text. Write its instructions in it.'),
    });
  }

  commands(where: PromptFolders, isProjects = false): PromptFiles<Prompt> {
    return this.#collect('commands', where, isProjects, {
      fileOf: (path, entry) => (!entry.isDirectory() && /\.md$/i.test(entry.name) ? path : undefined),
      nameOf: (names) => slashWord(names.join(':').replace(/\.md$/i, '')),
      describe: ({ description, body }) =>
        body
          ? description || oneLine(body.replace(/^#+|\n.*/gs, ''), 120)
          : fail('It has no text. Write its prompt in it.'),
    });
  }

  #collect(
    kind: 'skills' | 'commands',
    where: PromptFolders,
    isProjects: boolean,
    layout: Layout,
  ): PromptFiles<Prompt> {
    const prompts = new Map<string, Prompt>();
    const issues: PromptFiles<Prompt>['issues'] = [];
    for (const { folder, source } of promptFoldersOf(kind, where)) {
      if (isProjects && source !== 'project') continue;
      const admit = admitter(source, where);
      const isTrusted = source !== 'project' || where.isTrusted;
      let room: number = limits.promptFolderEntries;

      const visit = (at: string, names: string[], entry?: Dirent): void => {
        let path: string | undefined;
        try {
          path = entry && layout.usualFile && `${at}/${layout.usualFile}`;
          let file = path ? this.#files.get(path, admit) : undefined;
          if (!file) path = entry && layout.fileOf(at, entry, admit);
          if (path) {
            file ??= this.#files.get(path, admit) ?? leadsNowhere();
            const [name, description] = [layout.nameOf(names, file), layout.describe(file)];
            const key = isProjects ? path : name.toLowerCase();
            if (!prompts.has(key))
              prompts.set(key, { name, description, path, source, foundIn: folder, isTrusted, file });
          } else if (!entry?.isFile() && names.length < limits.promptFolderDepth) {
            for (const child of this.#folders.get(at, admit) ?? (entry ? leadsNowhere() : [])) {
              if (room-- > 0) visit(`${at}/${child.name}`, [...names, child.name], child);
            }
          }
        } catch (error) {
          issues.push({ path: path ?? at, name: layout.nameOf(names), message: messageOf(error) });
        }
      };
      visit(folder, []);
      if (room < 0) {
        const message = `It has over ${limits.promptFolderEntries} entries (promptFolderEntries). The rest are left out.`;
        issues.push({ path: folder, message });
      }
    }
    return { items: [...prompts.values()].sort(byName), issues };
  }
}

/** A title says less than the words under it, so it stands only where there are none. */
function firstParagraph(body: string): string {
  const [paragraph = ''] = (body.replace(/^#+ .*/gm, '').trim() || body.replace(/^#+/, '')).split(
    /\n\s*\n/,
    1,
  );
  return oneLine(paragraph, limits.skillDescriptionLength);
}

function slashWord(name: string): string {
  return name.replace(/[\s"<>]+/g, '-');
}

function fail(message: string): never {
  throw new Error(message);
}
