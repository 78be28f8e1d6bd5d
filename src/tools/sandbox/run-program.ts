import { execFile } from 'node:child_process';
import { killAfter } from '../processes/kill-after.ts';
import { bubblewrap } from './bubblewrap.ts';
import { type Area, accessAt, type Layout } from './layout.ts';
import type { Backend } from './probe.ts';
import { seatbelt } from './seatbelt.ts';

/**
 * Commands can leave links wherever they write, so the Host's own work there is done by a program in their sandbox.
 * It is run from its source text, can name nothing outside it, and has `input` as JSON on its stdin.
 * Gives why it failed, if it did.
 */
export function runProgram(
  program: () => void,
  input: unknown,
  { backend, layout, timeout }: { backend: Backend; layout: Layout; timeout: number },
): Promise<string | undefined> {
  const [file = '', ...options] = backend.argv;
  const node: Area = { path: process.execPath, access: 'read' };
  const isShown = accessAt(node.path, layout.areas) === 'write';
  const withNode = isShown ? layout : { ...layout, areas: [...layout.areas, node] };
  const wrapped =
    backend.backend === 'bubblewrap'
      ? ['--die-with-parent', ...bubblewrap(withNode, {}, false).argv]
      : seatbelt(withNode, {}, 'none').argv;
  return new Promise((resolve) => {
    const child = execFile(
      file,
      [...options, ...wrapped, '--', process.execPath, '-e', `(${program})()`],
      { cwd: '/', env: {} },
      (error, _, stderr) => resolve(error ? stderr.trim() || 'it did not finish' : undefined),
    );
    killAfter(timeout, child, 'SIGKILL')
      .stdin?.on('error', () => {})
      .end(JSON.stringify(input));
  });
}
