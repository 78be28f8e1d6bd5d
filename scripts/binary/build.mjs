// `npm run build:binary`: makes build/troupe, one executable for this platform, from the Node that runs this.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { fail, root, setUp } from '../set-up.mjs';
import { contents } from './contents.mjs';

const fuse = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';
const output = 'build/troupe';

process.chdir(root);
const node = readFileSync(process.execPath);
const isShared = Object.entries(process.config.variables).some(
  ([name, value]) => name.startsWith('node_shared') && String(value) === 'true',
);
if (isShared || !node.includes(`${fuse}:0`)) {
  fail(
    `${process.execPath} needs libraries of its own, as the Node of Debian, Homebrew or conda does, so no single executable can be made from it. Run this with a Node from nodejs.org, such as nvm installs.`,
  );
}
setUp();

mkdirSync('build', { recursive: true });
const scratch = mkdtempSync('build/.making-');
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const at = (name) => join(scratch, name);
try {
  console.error('Making the executable.');
  const { files, notices } = contents();
  pack(files);
  await makeBlob();
  makeExecutable();
  writeFileSync('build/THIRD-PARTY.txt', notices);
  // By a rename, since the last one may be running.
  renameSync(at('troupe'), output);
  console.log(`${output}: ${Math.round(statSync(output).size / 1e6)} MB, with Node ${process.versions.node}`);
} catch (error) {
  fail(`The executable was not made: ${error.message}`);
}

/** Writes the two assets that `src/binary/unpack.ts` reads. */
function pack(files) {
  const all = Buffer.concat(files.map(({ bytes }) => bytes));
  const listed = files.map(({ path, bytes, isProgram }) => [path, bytes.length, isProgram]);
  const hash = createHash('sha256').update(node).update(all).update(JSON.stringify(listed)).digest('hex');
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  writeFileSync(at('index'), JSON.stringify({ name: `${version}-${hash.slice(0, 16)}`, files: listed }));
  // A higher quality takes minutes, to save a few parts in a hundred of the executable.
  const params = { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(at('files'), brotliCompressSync(all, { params }));
}

async function makeBlob() {
  // Only now, since `setUp` may have had to install it.
  const { build } = await import('tsup');
  await build({
    config: false,
    entry: ['src/binary/main.ts'],
    outDir: scratch,
    format: 'cjs',
    target: 'node20',
    removeNodeProtocol: false,
    silent: true,
  });
  const config = {
    main: 'main.cjs',
    output: 'blob',
    disableExperimentalSEAWarning: true,
    assets: { index: 'index', files: 'files' },
  };
  writeFileSync(at('sea.json'), JSON.stringify(config));
  run(process.execPath, '--experimental-sea-config', 'sea.json');
}

function makeExecutable() {
  const codesign = (...args) => process.platform === 'darwin' && run('codesign', ...args, 'troupe');
  writeFileSync(at('troupe'), node, { mode: 0o755 });
  codesign('--remove-signature');
  const flags = ['--sentinel-fuse', fuse, '--macho-segment-name', 'NODE_SEA'];
  run(
    process.execPath,
    join(root, 'node_modules/.bin/postject'),
    'troupe',
    'NODE_SEA_BLOB',
    'blob',
    ...flags,
  );
  codesign('--sign', '-');
}

/** Its output shows only if it fails, since postject warns of much that is harmless. */
function run(command, ...args) {
  const { status, error, stdout, stderr } = spawnSync(command, args, { cwd: scratch, encoding: 'utf8' });
  if (status !== 0) throw error ?? new Error(`${command} ${args.join(' ')} failed.\n${stdout}${stderr}`);
}
