import { spawnSync } from 'node:child_process';
import { beforeEach } from 'vitest';

/** A program's path. Servers lie in sbin, which a plain user's PATH lacks. */
export function locate(program: string) {
  const script = 'PATH=$PATH:/usr/sbin; command -v "$0"';
  return spawnSync('/bin/sh', ['-c', script, program], { encoding: 'utf8' }).stdout.trim() || undefined;
}

/**
 * Call it in a `describe`, or at the top of a file, whose tests need a program on PATH.
 * Without it they are skipped with the reason, or fail where CI is set.
 */
export function needs(program: string, install = program) {
  const isPresent = locate(program) !== undefined;
  beforeEach(({ skip }) => {
    if (isPresent) return;
    const reason = `${program} is not on PATH: install ${install}`;
    if (process.env.CI) throw new Error(reason);
    skip(reason);
  });
}
