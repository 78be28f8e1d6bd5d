import { resolve } from 'node:path';
import type { ContentBlock, ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk';
import { parsePatch } from 'diff';
import { cardLines } from '../../client/undo/wording.ts';
import { filesOfCall } from '../../contract/diffs.ts';
import type { Item } from '../../contract/item.ts';

type Tool = NonNullable<Item['tool']>;

const kinds = new Map<string, ToolKind>([
  ['read', 'read'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['apply_patch', 'edit'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['bash', 'execute'],
  ['job_output', 'read'],
  ['job_input', 'execute'],
  ['job_kill', 'execute'],
  ['web_fetch', 'fetch'],
  ['read_history', 'search'],
  ['mcp_search', 'search'],
  ['web_search', 'fetch'],
  ['todo_write', 'think'],
  ['exit_plan_mode', 'switch_mode'],
]);

export function textBlock(text: string): ContentBlock {
  return { type: 'text', text };
}

export function prose(text: string): ToolCallContent {
  return { type: 'content', content: textBlock(text) };
}

/** Editors draw content as Markdown, so a tool's text goes in a fence that it cannot close. */
export function verbatim(text: string): ToolCallContent {
  return prose(fenced(text));
}

export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

export function toolCallOf({ id, text }: Item, tool: Tool, workDir: string): ToolCall {
  const { path } = (tool.input ?? {}) as { path?: unknown };
  const file = typeof path === 'string' ? resolve(workDir, path) : undefined;
  const kind = kinds.get(tool.name) ?? 'other';
  const status = statusOf(tool);
  const output = text || tool.progress;
  const changed = (tool.files ?? []).map((it) => resolve(workDir, it.path));
  const diffs =
    tool.diff && status === 'completed' ? diffsOfCall(tool.diff, file ?? changed.at(-1), workDir) : undefined;
  const list = cardLines(tool).join('\n');
  return {
    toolCallId: id,
    title:
      tool.name === 'bash' && tool.title
        ? `${tool.check ? 'Check: ' : ''}${tool.title}`
        : `${tool.name} ${tool.title}`.trim(),
    kind,
    status,
    rawInput: tool.input,
    locations: [...new Set([...(file ? [file] : []), ...changed])].map((path) => ({ path })),
    content: [...(diffs ?? (output ? [verbatim(output)] : [])), ...(list ? [verbatim(list)] : [])],
  };
}

/** `file` is the one that the call wrote, if it wrote only one. */
function diffsOfCall(diff: string, file: string | undefined, workDir: string): ToolCallContent[] {
  const files = filesOfCall(diff);
  if (files.length === 0) return file ? diffsOf(file, diff) : [verbatim(diff)];
  return files.flatMap(({ path, label, diff }) => [
    ...(label === path ? [] : [verbatim(label)]),
    ...(diff ? diffsOf(resolve(workDir, path), diff) : []),
  ]);
}

/** The protocol wants the text before and after, which a unified diff has for each hunk. */
export function diffsOf(path: string, diff: string): ToolCallContent[] {
  try {
    const hunks = parsePatch(diff).flatMap((patch) => patch.hunks);
    if (hunks.length === 0) return [verbatim(diff)];
    return hunks.map(({ lines }) => ({
      type: 'diff',
      path,
      oldText: sideOf(lines, '-') || null,
      newText: sideOf(lines, '+'),
    }));
  } catch {
    // A diff that was cut at its bound does not parse, but can still be read.
    return [verbatim(diff)];
  }
}

function sideOf(lines: string[], sign: '+' | '-'): string {
  return lines.map((line) => (line[0] === sign || line[0] === ' ' ? `${line.slice(1)}\n` : '')).join('');
}

function statusOf({ status, isError }: Tool): ToolCall['status'] {
  if (status === 'prepared') return 'pending';
  if (status === 'executing') return 'in_progress';
  return isError || status === 'not_executed' || status === 'unknown' ? 'failed' : 'completed';
}
