import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { Countdown } from '../../contract/countdown.ts';
import { head } from '../../contract/text.ts';
import { notSpawned } from '../../system/not-spawned.ts';

interface Search {
  /** The real folder that it runs in. */
  folder: string;
  /** They must have `--null`. */
  args: string[];
  /** A line of text follows each file's name. */
  hasLines?: boolean;
  env: Env;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Takes each record, and says whether more are wanted. A name is bytes, since it need not be UTF-8. */
  take(name: Buffer, line: string): boolean;
}

export interface SearchEnd {
  how: 'whole' | 'enough' | 'timeout' | 'unreadable';
  /** Unreadable files are not complained of, so a complaint is of the pattern or an option. */
  complaints: string;
  /** It passed over a binary file's matches. */
  metBinary: boolean;
}

const complaintLength = 1000;

/** ripgrep's remark on a binary file has no NUL to end it, so it comes as the start of the next name. */
const binaryRemark =
  /^.*: (?:binary file matches|WARNING: stopped searching binary file after match) \(found "\\0" byte around offset \d+\)\r?\n/s;

/** Runs ripgrep until it ends, has found enough or runs out of time. */
export async function ripgrep(search: Search): Promise<SearchEnd> {
  const { folder, hasLines, env, signal } = search;
  const { rgPath } = await import('@vscode/ripgrep');
  signal?.throwIfAborted();
  const args = [...visibleFiles(folder), ...search.args];
  const child = spawn(rgPath, args, { cwd: folder, env, stdio: ['ignore', 'pipe', 'pipe'] });
  if (!child.pid) await notSpawned(child);

  let [pending, complaints, metBinary] = ['', '', false];
  let cut: SearchEnd['how'] | undefined;
  const stop = (how: SearchEnd['how']): void => {
    cut ??= how;
    child.kill('SIGKILL');
  };
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    complaints = head(complaints + text, complaintLength);
  });
  // In latin1 each character is one byte.
  child.stdout.setEncoding('latin1').on('data', (bytes: string) => {
    pending += bytes;
    while (!cut) {
      const nul = pending.indexOf('\0');
      const end = hasLines ? pending.indexOf('\n', nul) : nul;
      if (nul < 0 || end < 0) return;
      const name = pending.slice(0, nul).replace(binaryRemark, '');
      metBinary ||= name.length < nul;
      const line = Buffer.from(pending.slice(nul + 1, end), 'latin1')
        .toString()
        .replace(/\r$/, '');
      pending = pending.slice(end + 1);
      if (!search.take(Buffer.from(name, 'latin1'), line)) stop('enough');
    }
  });

  const onAbort = (): void => stop('enough');
  const time = new Countdown(search.timeoutMs, () => stop('timeout'));
  signal?.addEventListener('abort', onAbort);
  const code = await new Promise((resolve, reject) => child.on('close', resolve).on('error', reject)).finally(
    () => {
      time.stop();
      signal?.removeEventListener('abort', onAbort);
    },
  );
  signal?.throwIfAborted();
  // 0 and 1 say whether anything matched.
  const how = cut ?? (code === 0 || code === 1 ? 'whole' : 'unreadable');
  return { how, complaints, metBinary: metBinary || binaryRemark.test(pending) };
}

/** Which files a search sees. */
export function visibleFiles(folder: string): string[] {
  const args = ['--no-config', '--no-messages', '--hidden', '--glob=!.git'];
  // Inside a repository this flag would also apply the .gitignore files from above its root.
  if (!inRepository(folder)) args.push('--no-require-git');
  return args;
}

function inRepository(folder: string): boolean {
  return existsSync(join(folder, '.git')) || (folder !== '/' && inRepository(dirname(folder)));
}
