// How other agents spell what several of our tools take. A name needs no entry for its case or its underscores.
import { join } from 'shlex';
import type { Converter } from './tool.ts';

export const fileNames = ['file_path', 'absolute_path', 'target_file', 'file', 'filename'];
export const folderNames = ['dir_path', 'directory', 'dir', 'cwd'];
export const limitNames = ['head_limit', 'max_results'];
export const backgroundNames = ['run_in_background', 'is_background'];
export const jobNames = ['bash_id', 'shell_id', 'task_id', 'session_id', 'id'];

/**
 * A `timeout` is in milliseconds for Claude Code and OpenCode, and in seconds for pi. Nobody means 120 ms or 2,000
 * seconds, but a number such as 500 could be either, and is left to be refused.
 */
export function timeoutAs(param: string): Converter {
  return (value) => {
    if (typeof value !== 'number' || value <= 0) return undefined;
    if (value <= 120) return { [param]: Math.ceil(value * 1000) };
    return value > 3600 || value % 1000 === 0 ? { [param]: value } : undefined;
  };
}

/** For a param whose value asks for what the tool does anyway. */
export function onlyIf(usual: unknown): Converter {
  return (value) => (value === usual ? {} : undefined);
}

/** Codex gives a command as a program and its arguments, most often `["bash", "-lc", line]`. */
export const commandFromWords: Converter = (words) => {
  if (!Array.isArray(words) || !words.every((word) => typeof word === 'string')) return undefined;
  const isLine = words.length === 3 && /^(\/usr)?(\/bin\/)?bash -l?c$/.test(`${words[0]} ${words[1]}`);
  return { command: isLine ? words[2] : join(words) };
};

/** The last line to read, where `read` takes a count. */
export const limitFromEndLine: Converter = (end, { start_line, startLine, offset }) => {
  const limit = Number(end) - (Number(start_line ?? startLine ?? offset ?? 1) || 1) + 1;
  return typeof end === 'number' && limit > 0 ? { limit } : undefined;
};
