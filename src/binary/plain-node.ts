import { execFileSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import type { NodeSource } from './unpack.ts';

const isMac = process.platform === 'darwin';
/** On Linux it is what runs, even once another file has taken its path. */
const self = isMac ? process.execPath : '/proc/self/exe';

/** Node runs the script inside it only if this is followed by a 1. Joined here, so that the executable has it once. */
const fuse = ['NODE_SEA_FUSE', 'fce680ab2cc467b6e072b8b5df1996b2'].join('_');

/** A copy of this executable with its fuse put back, which is Node as it was: it takes `-e`, flags and scripts. */
export const plainNode: NodeSource = {
  // Signing changes the size.
  hasSize: (size) => (isMac ? size > 0 : size === statSync(self).size),
  writeTo(path) {
    const bytes = readFileSync(self);
    const at = bytes.indexOf(`${fuse}:1`);
    if (at < 0) throw new Error('this executable is damaged. Build or copy it again.');
    bytes.write(`${fuse}:0`, at);
    writeFileSync(path, bytes, { flag: 'wx', mode: 0o700 });
    if (isMac) execFileSync('/usr/bin/codesign', ['--force', '--sign', '-', path], { stdio: 'pipe' });
  },
};
