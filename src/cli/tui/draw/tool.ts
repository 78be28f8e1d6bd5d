import { z } from 'zod';
import { filesOnCard } from '../../../client/undo/wording.ts';
import { filesOfCall } from '../../../contract/diffs.ts';
import type { Item } from '../../../contract/item.ts';
import { limits } from '../../../contract/limits.ts';
import { counted, head, tail } from '../../../contract/text.ts';
import { paintFile } from '../../changes.ts';
import { hint } from '../../hosting/hint.ts';
import { paintDiff, safeLine } from '../../output.ts';
import { keyFor } from '../keymap.ts';
import { breakLines, clip, colors, fold, hang, plain, wrap } from './text.ts';

type Tool = NonNullable<Item['tool']>;
type ToolItem = Item & { tool: Tool };

const { bold, cyan, dim, green, magenta, red, yellow } = colors;
/** Their results are for the model, and a count tells a person enough. */
const lookups = ['read', 'glob', 'grep', 'web_fetch', 'web_search'];
const todoInput = z.object({ todos: z.array(z.object({ content: z.string(), status: z.string() })) });

export function toolLines(item: ToolItem, width: number, unfolded: boolean): string[] {
  const { tool } = item;
  const [mark, verdict] = standing(tool);
  const name = `${mark} ${bold(safeLine(tool.check ? 'check' : tool.name))}${verdict && ` ${verdict}`} `;
  const title = name + (tool.outside ? dim('(its own report) ') : '') + safeLine(tool.title);
  return [
    ...(unfolded ? wrap(title, width) : [clip(title, width)]),
    ...hang(dim('  │ '), detail(item, width - 4, unfolded), dim('  │ ')),
    ...changedFiles(tool, width, unfolded),
  ];
}

/** The files of a call whose card was drawn before they were known. */
export function lateFileLines({ tool }: Item, width: number, unfolded: boolean): string[] {
  const files = tool ? changedFiles(tool, width, unfolded) : [];
  if (!tool || files.length === 0) return [];
  return ['', clip(dim(`  Changed by ${safeLine(`${tool.name} ${tool.title}`)}:`), width), ...files];
}

function changedFiles(tool: Tool, width: number, unfolded: boolean): string[] {
  const { files, rest } = filesOnCard(tool, unfolded ? undefined : limits.listedFiles);
  const lines = [...files.map((file) => paintFile(file, colors)), ...(rest ? [dim(`${rest} (/diff)`)] : [])];
  return lines.map((line) => clip(`    ${line}`, width));
}

/** The list that a finished `todo_write` set. */
export function todosOf({ tool }: Item): z.infer<typeof todoInput>['todos'] | undefined {
  if (tool?.name !== 'todo_write' || tool.status !== 'completed' || tool.isError) return undefined;
  return todoInput.safeParse(tool.input).data?.todos;
}

export function diffLines(diff: string, width: number): string[] {
  return paintDiff(plain(diff), colors).flatMap((line) => breakLines(line, width));
}

/** One file's diff, less the names that its title already gives. */
export function hunksOf(diff: string): string {
  return diff.slice(Math.max(0, diff.search(/^@@ /m)));
}

function standing({ status, isError, check }: Tool): [mark: string, verdict: string] {
  if (status === 'prepared') return [dim('○'), ''];
  if (status === 'executing') return [cyan('◐'), ''];
  if (status === 'not_executed') return [yellow('⊘'), yellow('(not run)')];
  if (status === 'unknown') return [magenta('?'), magenta('(outcome unknown)')];
  return isError ? [red('✗'), red('(failed)')] : [green('●'), check ? green('(passed)') : ''];
}

function detail(item: ToolItem, width: number, unfolded: boolean): string[] {
  const { tool, text, totalLength } = item;
  const output = (part: string): string[] => wrap(plain(part.trimEnd()), width).map((line) => dim(line));
  if (tool.status === 'executing')
    return tool.progress ? output(tail(tool.progress, width * 8)).slice(-6) : [];

  const todos = todosOf(item);
  if (todos) {
    const boxes: Record<string, string> = { completed: green('☑'), in_progress: cyan('▸') };
    return todos.flatMap(({ content, status }) =>
      hang(`${boxes[status] ?? '☐'} `, wrap(safeLine(content), width - 2)),
    );
  }
  const cut = [dim(`… \`${hint('sessions export')}\` has the rest`)].map((line) => clip(line, width));
  if (tool.diff) {
    const named = filesOfCall(tool.diff).flatMap(({ label, diff }) => [
      ...wrap(bold(safeLine(label)), width),
      ...(diff ? diffLines(diff, width) : []),
    ]);
    const lines = named.length > 0 ? named : diffLines(hunksOf(tool.diff), width);
    return unfolded
      ? [...lines, ...(tool.diff.length >= limits.itemDetailLength - 1 ? cut : [])]
      : fold(lines, 24);
  }
  if (!text.trim()) return [];
  if (unfolded) return [...output(text), ...(text.length < totalLength ? cut : [])];
  if (lookups.includes(tool.name) && !tool.isError && text.trim().includes('\n')) {
    return [
      dim(counted(text.trimEnd().split('\n').length, 'line') + (text.length < totalLength ? ' or more' : '')),
    ];
  }
  if (tool.name !== 'bash')
    return fold(
      wrap(plain(head(text, 2000).trimEnd()), width).map((line) => dim(line)),
      6,
    );

  // A command's verdict is at its end.
  const lines = output(text.replace(/\n\[Exit code 0\.\]$/, ''));
  if (text.length < totalLength) return [...lines.slice(0, 8), ...cut];
  return lines.length <= 12
    ? lines
    : [dim(`… ${lines.length - 10} earlier lines (${keyFor('unfold')})`), ...lines.slice(-10)];
}
