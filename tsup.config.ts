import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { defineConfig, type Options } from 'tsup';
import manifest from './package.json' with { type: 'json' };

export const library = {
  client: 'src/client/node.ts',
  'client.browser': 'src/client/index.ts',
  contract: 'src/contract/index.ts',
  machines: 'src/machines/index.ts',
  host: 'src/host/index.ts',
  llm: 'src/llm/index.ts',
  coding: 'src/coding/index.ts',
  agent: 'src/agent/index.ts',
  testing: 'src/testing/index.ts',
  'testing-paths': 'src/testing/paths/index.ts',
};

/**
 * The libraries on the way from a cold start to the first reply. Node finds and reads their hundreds of
 * files slowly, so the two programs carry them inside. The library does not: it shares its users' copies.
 * A devDependency is always carried. NATS is one, since its packages ask for a newer Node than they need.
 */
const carried =
  /^(@ai-sdk\/(anthropic|google|openai|provider|provider-utils)(\/|$)|(commander|eventsource-parser|isomorphic-ws|jsonc-parser|p-queue|pino|undici|ws|xstate|zod)(\/|$))/;

/** `z` holds all of zod's translations, a third of its code, which each start would parse and nothing uses. */
const onlyEnglish: NonNullable<Options['esbuildPlugins']>[number] = {
  name: 'only-english',
  setup: (build) =>
    build.onLoad({ filter: /\/zod\/v4\/locales\/index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    })),
};

const common: Options = {
  format: 'esm',
  target: 'node20',
  removeNodeProtocol: false,
  define: { TROUPE_VERSION: JSON.stringify(manifest.version), TROUPE_BUILT_AT: String(Date.now()) },
};

/** Has one compiler write all declarations. From the sources, tsup would start one for each entry, and run out of memory. */
function declarations(): Options['dts'] {
  const folder = '.declarations';
  rmSync(folder, { recursive: true, force: true });
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const flags = ['--noEmit', 'false', '--declaration', '--emitDeclarationOnly', '--rootDir', '.'];
  execFileSync('node_modules/.bin/tsc', [...flags, '--outDir', folder], { stdio: ['ignore', 2, 2] });
  const entries = Object.entries(library).map(([name, path]) => [
    name,
    `${folder}/${path.replace(/ts$/, 'd.ts')}`,
  ]);
  return { entry: Object.fromEntries(entries) };
}

export default defineConfig(({ outDir = 'dist', dts }) => {
  // The two builds run at once, so neither may clean. `web` is Vite's.
  for (const name of existsSync(outDir) ? readdirSync(outDir) : []) {
    if (name !== 'web') rmSync(`${outDir}/${name}`, { recursive: true });
  }
  return [
    { ...common, entry: library, dts: dts !== false && declarations() },
    {
      ...common,
      entry: { cli: 'src/cli/main.ts', daemon: 'src/host/daemon/main.ts' },
      noExternal: [carried],
      // Those written in CommonJS need a `require` for Node's own modules.
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
      // jsonc-parser's `main` is UMD, which can't be bundled.
      esbuildOptions: (options) => Object.assign(options, { mainFields: ['module', 'main'] }),
      esbuildPlugins: [onlyEnglish],
      metafile: true,
      onSuccess: async () => addGrammarAndNotices(outDir),
    },
  ];
});

const preface = `Troupe's build carries these libraries, and its web UI those in web/THIRD-PARTY.txt.
The source of elkjs, which the web UI carries under the EPL-2.0, is at https://github.com/kieler/elkjs.`;

/** Adds the bash grammar, whose package would build a native addon, and the licences of all that is carried. */
function addGrammarAndNotices(outDir: string): void {
  const grammar = 'node_modules/tree-sitter-bash';
  const metafile = `${outDir}/metafile-esm.json`;
  const inputs = Object.keys(JSON.parse(readFileSync(metafile, 'utf8')).inputs);
  const folders = new Set(inputs.flatMap((path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []));
  const notices = [...folders, grammar].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    const texts = files.map((file) => readFileSync(`${folder}/${file}`, 'utf8'));
    return [`== ${name} ${version} (${license}) ==`, ...texts].join('\n\n');
  });
  rmSync(metafile);
  // The packages under this licence only point to its text, of which it asks for a copy.
  const apache = `== Apache-2.0 ==\n${readFileSync('scripts/package/Apache-2.0.txt', 'utf8')}`;
  writeFileSync(`${outDir}/THIRD-PARTY.txt`, [preface, ...notices, apache].join('\n\n'));
  copyFileSync(`${grammar}/tree-sitter-bash.wasm`, `${outDir}/tree-sitter-bash.wasm`);
}
