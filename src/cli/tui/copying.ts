import { spawn } from 'node:child_process';
import { limits } from '../../contract/limits.ts';

/** `copied` only where the system's own clipboard took it. A terminal never says whether it did. */
export async function copyText(text: string): Promise<'copied' | 'offered'> {
  const { env } = process;
  for (const argv of clipboardPrograms(env)) if (await takes(argv, text)) return 'copied';
  // By default tmux ignores a program's OSC 52, but passes on its own buffer.
  if (!(env.TMUX && (await takes(['tmux', 'load-buffer', '-w', '-'], text))))
    process.stdout.write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);
  return 'offered';
}

/** Over SSH, this machine's clipboard is not the person's. */
function clipboardPrograms(env: NodeJS.ProcessEnv): string[][] {
  if (env.SSH_CONNECTION || env.SSH_TTY) return [];
  return [
    // pbcopy reads its input in the locale's encoding.
    ...(process.platform === 'darwin' ? [['env', 'LC_ALL=en_US.UTF-8', 'pbcopy']] : []),
    ...(env.WAYLAND_DISPLAY ? [['wl-copy']] : []),
    ...(env.DISPLAY
      ? [
          ['xclip', '-selection', 'clipboard'],
          ['xsel', '--clipboard', '--input'],
        ]
      : []),
  ];
}

function takes([program = '', ...args]: string[], text: string): Promise<boolean> {
  return new Promise((resolve) => {
    // Its output is not read, since some leave a process behind that holds the clipboard.
    const child = spawn(program, args, { stdio: ['pipe', 'ignore', 'ignore'], timeout: limits.copyMs });
    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0));
    child.stdin.on('error', () => {}).end(text);
  });
}
