// The script inside the single executable. Addons, ripgrep and child processes need real files, so it unpacks
// the package and a plain Node into Troupe's home, which no sandboxed command can see, and runs `troupe` from there.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { getAsset, getRawAsset } from 'node:sea';
import { troupeHome } from '../system/home.ts';
import { clearUnused } from './clear-unused.ts';
import { plainNode } from './plain-node.ts';
import { nodeIn, unpack, whyNotUnpacked } from './unpack.ts';

function prepare(): string {
  const root = join(troupeHome(), 'unpacked');
  try {
    const index = JSON.parse(getAsset('index', 'utf8'));
    return unpack(root, { index, packed: () => getRawAsset('files') as ArrayBuffer, node: plainNode });
  } catch (error) {
    console.error(`Troupe can't unpack itself into ${root}: ${whyNotUnpacked(error)}`);
    return process.exit(1);
  }
}

const folder = prepare();
clearUnused(folder);
// The daemon and every other child start from this, so they keep their build when the executable is replaced.
process.execPath = nodeIn(folder);
// This script may not import a file itself.
createRequire(join(folder, 'package.json'))('./start.cjs');
