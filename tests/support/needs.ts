import { spawnSync } from 'node:child_process';
import { beforeEach } from 'vitest';

/**
 * Call it in a `describe`, or at the top of a file, whose tests need a program on PATH.
 * Without it they are skipped with the reason, or fail where CI is set.
 */
export function needs(program: string, install = program) {
  const isPresent = spawnSync('/bin/sh', ['-c', 'command -v "$0"', program]).status === 0;
  beforeEach(({ skip }) => {
    if (isPresent) return;
    const reason = `${program} is not on PATH: install ${install}`;
    if (process.env.CI) throw new Error(reason);
    skip(reason);
  });
}
