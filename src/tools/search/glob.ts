import { z } from 'zod';
import { folderNames, limitNames, onlyIf } from '../aliases.ts';
import { argumentText, defineTool } from '../define.ts';
import { judgedTarget, statIfPresent, targetOf } from '../files/target.ts';
import { missing } from '../near-paths.ts';
import { type FoundFile, find } from './find.ts';
import { extensionFlags } from './path-filter.ts';

const input = z.object({
  pattern: argumentText.describe('Such as "*.test.ts" (at any depth) or "src/**/*.{js,jsx}" (from path).'),
  path: z.string().optional().describe('The folder to look in. Default: the project folder.'),
  limit: z.int().min(0).optional(),
});

export const glob = defineTool({
  name: 'glob',
  description:
    'Find files by name, and get their paths. It includes dotfiles, and skips .git, symbolic links and what .gitignore lists. To look inside an ignored folder, give it as path.',
  input,
  aliases: {
    names: ['find', 'find_files'],
    params: {
      pattern: ['glob', 'glob_pattern'],
      path: [...folderNames, 'target_directory'],
      limit: limitNames,
    },
    convert: { case_sensitive: onlyIf(true), respect_git_ignore: onlyIf(true) },
  },
  parallel: true,
  intent: async (given, place) => ({ kind: 'read', path: await targetOf(rooted(given).path, place) }),
  async run(given, context) {
    const { path, pattern } = rooted(given);
    const folder = await judgedTarget(path, context);
    const stats = await statIfPresent(folder);
    if (!stats) throw await missing(folder, context, 'folder');
    if (!stats.isDirectory()) throw new Error(`${folder} is not a folder. Give a folder as path.`);
    const args = ['--files', ...extensionFlags(pattern)];
    const word = ({ name }: FoundFile): { text: string } => ({ text: name });
    const nothing = 'No files match. Ignored files were not looked at.';
    const limit = given.limit || undefined;
    return {
      text: await find({ target: folder, folder, args, glob: pattern, limit, word, nothing }, context),
    };
  },
});

/** A pattern that begins outside `path` gives its leading folders to `path`, where the gate sees them. */
function rooted({ pattern, path }: z.infer<typeof input>): { pattern: string; path: string } {
  const base = path || '.';
  const folders = /^(?:~|\.\.)?\/(?:[^*?[{]*\/)?/.exec(pattern)?.[0];
  if (!folders) return { pattern, path: base };
  return {
    pattern: `./${pattern.slice(folders.length)}`,
    path: folders.startsWith('..') ? `${base}/${folders}` : folders,
  };
}
