import { execFileSync, spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';

export const patiently = <Result>(check: () => Result) =>
  vi.waitFor(check, { timeout: 20_000, interval: 40 });

let servers = 0;

/** The built `troupe` in a tmux server of its own. When it ends, the pane says with what code and in what state. */
export function openTerminal(
  built,
  cli,
  args: string[] = [],
  { columns = 100, rows = 30, env = {}, before = ':', first = /─\n›|\[ended/ } = {},
) {
  const options = {
    env: { ...cli.env, LANG: 'C.UTF-8', TMUX_TMPDIR: cli.root, ...env },
    encoding: 'utf8',
  } as const;
  const server = ['-u', '-f', '/dev/null', '-L', `troupe-${++servers}`];
  const tmux = (...command: string[]) => execFileSync('tmux', [...server, ...command], options);
  const script = `${before}; before=$(stty -g); "$@"; code=$?; [ "$before" = "$(stty -g)" ] && echo "[ended $code, restored]"; cat`;
  const size = ['-x', String(columns), '-y', String(rows)];
  tmux(
    'new-session',
    '-d',
    '-c',
    cli.workDir,
    ...size,
    'sh',
    '-c',
    script,
    'sh',
    process.execPath,
    built.cli,
    ...args,
  );
  const close = () => void spawnSync('tmux', [...server, 'kill-server'], options);
  onTestFinished(close);

  const terminal = {
    tmux,
    close,
    screen: () => tmux('capture-pane', '-p'),
    /** The screen and its scrollback. */
    all: () => tmux('capture-pane', '-p', '-S', '-'),
    flag: (name: string) => tmux('display-message', '-p', `#{${name}}`).trim(),
    press: (...keys: string[]) => void tmux('send-keys', ...keys),
    type: (text: string) => void tmux('send-keys', '-l', '--', text),
    send: (text: string) => terminal.type(`${text}\r`),
    paste(text: string) {
      writeFileSync(join(cli.root, 'paste'), text);
      tmux('load-buffer', join(cli.root, 'paste'), ';', 'paste-buffer', '-p', '-r');
    },
    shows: (text: string | RegExp) => patiently(() => expect(terminal.screen()).toMatch(text)),
    /** Answers a prompt with its choice of that number. */
    async answer(choice: number) {
      await terminal.shows('Enter answers');
      terminal.press(...Array(choice).fill('Down'), 'Enter');
    },
  };
  return terminal.shows(first).then(() => terminal);
}
