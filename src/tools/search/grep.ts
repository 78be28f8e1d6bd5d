import { basename, dirname } from 'node:path';
import { z } from 'zod';
import { limits } from '../../contract/limits.ts';
import { fileNames, folderNames, limitNames, onlyIf } from '../aliases.ts';
import { argumentText, defineTool } from '../define.ts';
import { judgedTarget, requireRegular, statIfPresent, targetOf } from '../files/target.ts';
import { missing } from '../near-paths.ts';
import { ProjectSecrets } from '../secrets/project-secrets.ts';
import { mayHoldSecrets } from '../secrets/secret-files.ts';
import type { Aliases } from '../tool.ts';
import { type Found, type FoundFile, find } from './find.ts';
import { extensionFlags } from './path-filter.ts';

const lineCount = z.int().min(0).optional();

const input = z.object({
  pattern: argumentText.describe('A regular expression, unless literal is set.'),
  path: z.string().optional().describe('The file or folder to search. Default: the project folder.'),
  glob: z
    .string()
    .optional()
    .describe('Only these files, such as "*.py" or "src/**/*.ts" (from path); "!*.md" leaves out.'),
  type: argumentText.optional().describe('As rg --type.'),
  ignoreCase: z.boolean().optional(),
  literal: z.boolean().optional(),
  multiline: z.boolean().optional(),
  context: lineCount.describe('Lines around each match.'),
  before: lineCount,
  after: lineCount,
  output: z.enum(['lines', 'files', 'count']).optional(),
  limit: z.int().min(0).optional(),
});

const outputs: Record<string, string> = { content: 'lines', files_with_matches: 'files' };

const aliases: Aliases = {
  names: ['grep_search', 'search_file_content', 'rg', 'ripgrep'],
  params: {
    pattern: ['regex', 'query'],
    path: [...folderNames, ...fileNames],
    glob: ['include', 'include_pattern'],
    ignoreCase: ['-i', 'case_insensitive'],
    literal: ['-F', 'fixed_strings'],
    context: ['-C', 'context_lines'],
    before: ['-B', 'before_context'],
    after: ['-A', 'after_context'],
    output: ['output_mode', 'mode'],
    limit: [...limitNames, 'total_max_matches'],
  },
  convert: {
    output: (mode) => (Object.hasOwn(outputs, String(mode)) ? { output: outputs[String(mode)] } : undefined),
    case_sensitive: (value) => (typeof value === 'boolean' ? { ignoreCase: !value } : undefined),
    ...Object.fromEntries(['-l', 'files_only', 'names_only'].map((name) => [name, filesOnly])),
    '-n': onlyIf(true),
    offset: onlyIf(0),
  },
  unused: ['-n'],
};

function filesOnly(value: unknown): Record<string, unknown> | undefined {
  return value === true ? { output: 'files' } : value === false ? {} : undefined;
}

const formats = {
  lines: [
    '--line-number',
    '--no-heading',
    '--no-context-separator',
    `--max-columns=${limits.grepLineBytes}`,
    '--max-columns-preview',
  ],
  files: ['--files-with-matches'],
  count: ['--count'],
};

export const grep = defineTool({
  name: 'grep',
  description:
    'Search inside files with ripgrep, and get the matching lines as path:line:text. It includes dotfiles, and skips .git, binary files, symbolic links and what .gitignore lists. To search something ignored, give it as path.',
  input,
  aliases,
  parallel: true,
  intent: async ({ path }, place) => ({ kind: 'read', path: await targetOf(path || '.', place) }),
  async run(given, context) {
    const { path, glob, output = 'lines', limit } = given;
    const target = await judgedTarget(path || '.', context);
    const stats = await statIfPresent(target);
    if (!stats) throw await missing(target, context);
    if (!stats.isDirectory()) requireRegular(target, stats);
    const [folder, subject] = stats.isDirectory()
      ? [target, '.']
      : [dirname(target), `./${basename(target)}`];

    const { before = given.context ?? 0, after = given.context ?? 0 } = given;
    const around = output === 'lines' ? { before, after } : { before: 0, after: 0 };
    const args = [
      ...formats[output],
      ...[
        '--with-filename',
        '--color=never',
        `--before-context=${around.before}`,
        `--after-context=${around.after}`,
      ],
      ...matching(given),
      ...['--', subject],
    ];
    const secrets = ProjectSecrets.of(context.workDir);
    const word = (file: FoundFile, line: string): Omit<Found, 'file'> =>
      output === 'lines' ? lineOf(file, line, secrets) : { text: line ? `${file.name}:${line}` : file.name };
    const hasLines = output !== 'files';
    const nothing = 'No matches. Ignored and binary files were not searched.';
    // For other agents, a limit of 0 is none.
    const finding = {
      target,
      folder,
      args,
      hasLines,
      glob,
      limit: limit || undefined,
      around,
      word,
      nothing,
    };
    const text = await find(finding, context);
    const isContextUnused = output !== 'lines' && before + after > 0;
    return {
      text: isContextUnused ? `${text}\n[Lines around a match come only with output "lines".]` : text,
    };
  },
});

function matching({ pattern, glob, type, ignoreCase, literal, multiline }: z.infer<typeof input>): string[] {
  const flags = [
    ignoreCase && '--ignore-case',
    literal && '--fixed-strings',
    multiline && ['--multiline', '--multiline-dotall'],
    // ripgrep would search the files of either type.
    type ? `--type=${type}` : extensionFlags(glob ?? ''),
  ];
  return [...flags.flatMap((flag) => flag || []), '--crlf', '--engine=auto', `--regexp=${pattern}`];
}

/** ripgrep gives `12:text` for a match, and `12-text` for a line near one. */
function lineOf(file: FoundFile, line: string, secrets: ProjectSecrets): Omit<Found, 'file'> {
  const [start = '', number, mark] = /^(\d+)([:-])/.exec(line) ?? [];
  secrets.learn(file.path);
  // Its secrets can't be learned, so they would not be struck out.
  const isWithheld = !file.isUtf8 && mayHoldSecrets(file.path);
  const shown = isWithheld ? `${start}[not shown, since it may hold secrets]` : line;
  return { text: `${file.name}${mark ?? ':'}${shown}`, number: Number(number), isContext: mark === '-' };
}
