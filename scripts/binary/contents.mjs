// What the single executable unpacks: the built package, with its dependencies as npm has installed them here.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** Packages that only install sqlite3, or only have types. */
const unusedPackage = /^(node-addon-api|node-gyp|prebuild-install|tar|@types\/.*)$/;
/** Each start looks at every file, so those that Node never loads are left out. */
const unusedFiles = [
  /\.([cm]?tsx?|map|mdx?|flow|h|cc)$|(^|\/)\./,
  // The licences go into one file.
  /^node_modules\/.*(\.(s?css|png|jpg|mp3)|\/licen[cs]e)$/i,
  // highlight.js has a stub beside each language, for a way to import it that it has given up.
  /\.js\.js$/,
  /^node_modules\/sqlite3\/(?!lib\/|package\.json$|build\/(Release\/)?node_sqlite3\.node$)/,
];
const licenceFile = /^(licen[cs]e|notice|copying)/i;

const read = (path) => readFileSync(path, 'utf8');
const manifestOf = (folder) => JSON.parse(read(join(folder, 'package.json')));

/** Each file's `path`, `bytes` and `isProgram`, and among them the `notices`. */
export function contents() {
  const packages = [...dependenciesOf('.', new Set())].sort();
  const notices = noticesOf(packages);
  const copied = ['package.json', 'LICENSE', ...['dist', ...packages].flatMap(filesIn)]
    .filter((path) => !unusedFiles.some((it) => it.test(path)))
    .map((path) => ({ path, bytes: readFileSync(path), isProgram: (statSync(path).mode & 0o100) > 0 }));
  const made = Object.entries({ 'start.cjs': "import('./dist/cli.js');\n", 'THIRD-PARTY.txt': notices }).map(
    ([path, text]) => ({ path, bytes: Buffer.from(text), isProgram: false }),
  );
  return { files: [...copied, ...made], notices };
}

function dependenciesOf(folder, found) {
  const {
    dependencies,
    optionalDependencies = {},
    peerDependencies,
    peerDependenciesMeta,
  } = manifestOf(folder);
  const peers = Object.keys(peerDependencies ?? {}).filter((name) => !peerDependenciesMeta?.[name]?.optional);
  for (const name of [...Object.keys({ ...dependencies, ...optionalDependencies }), ...peers]) {
    if (unusedPackage.test(name)) continue;
    const place = locate(name, folder);
    if (!place && !(name in optionalDependencies)) throw new Error(`${name} is not installed. Run: npm ci`);
    if (place && !found.has(place)) dependenciesOf(place, found.add(place));
  }
  return found;
}

/** As Node would, but never above the checkout. */
function locate(name, from) {
  const place = join(from, 'node_modules', name);
  if (existsSync(join(place, 'package.json'))) return place;
  return from === '.' ? undefined : locate(name, dirname(from));
}

function filesIn(folder) {
  return readdirSync(folder)
    .filter((name) => name !== 'node_modules')
    .sort()
    .map((name) => join(folder, name))
    .flatMap((path) => (statSync(path).isDirectory() ? filesIn(path) : path));
}

const preface = `Troupe's single executable holds Node.js and the packages below.

libvips and some of the libraries in it are under the LGPL. They are one shared library, which is unpacked as a file
of its own. Their source is named at https://github.com/lovell/sharp-libvips. To use your own build of them, put it
in node_modules/@img in a clone of Troupe, and run \`npm run build:binary\`.

ripgrep is by Andrew Gallant, under the MIT licence or the Unlicense. SQLite is in the public domain.`;

function noticesOf(packages) {
  return [
    preface,
    `== Troupe ==\n\n${read('LICENSE')}`,
    `== Node.js ${process.versions.node} ==\n\n${nodeLicence()}`,
    ...new Set(packages.map(noticeOf)),
    ...['LGPL-3.0', 'GPL-3.0'].map((name) => `== ${name} ==\n\n${read(`scripts/binary/${name}.txt`)}`),
    read('dist/THIRD-PARTY.txt'),
    read('dist/web/THIRD-PARTY.txt'),
  ].join('\n\n');
}

function noticeOf(folder) {
  const { name, version, license, author, repository } = manifestOf(folder);
  const texts = (pattern) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((it) => it.isFile() && pattern.test(it.name))
      .map((it) => read(join(folder, it.name)));
  const origin = [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(', ');
  const text =
    texts(licenceFile).join('\n\n') ||
    // libvips has its table of licences there, and some small packages their whole licence.
    /^(#+ *)?licen[cs](e|ing)\s*$.*/ims.exec(texts(/^readme/i).join(''))?.[0] ||
    `Copyright its authors (${origin}). The package only names its licence, whose terms are elsewhere in this file.`;
  return `== ${name} ${version} (${license}) ==\n\n${text}`;
}

function nodeLicence() {
  const places = ['.', 'share/doc/node', 'share/doc/nodejs'].map((it) =>
    join(process.execPath, '../..', it, 'LICENSE'),
  );
  const found = places.find(existsSync);
  if (found) return read(found);
  throw new Error(`Node's licence must go with it, and is not at ${places[0]}. Use a Node from nodejs.org.`);
}
