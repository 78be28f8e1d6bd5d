import { copyFileSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { defineConfig, type Options } from 'tsup';
import manifest from './package.json' with { type: 'json' };

const library = {
  client: 'src/client/node.ts',
  'client.browser': 'src/client/index.ts',
  contract: 'src/contract/index.ts',
  machines: 'src/machines/index.ts',
  host: 'src/host/index.ts',
  testing: 'src/testing/index.ts',
  'testing-paths': 'src/testing/paths/index.ts',
};

/**
 * The libraries on the way from a cold start to the first reply. Node finds and reads their hundreds of
 * files slowly, so the two programs carry them inside. The library does not: it shares its users' copies.
 */
const carried =
  /^(@ai-sdk\/|(commander|eventsource-parser|isomorphic-ws|jsonc-parser|p-queue|pino|undici|ws|xstate|zod)(\/|$))/;

const common: Options = {
  format: 'esm',
  target: 'node20',
  removeNodeProtocol: false,
  define: { TROUPE_VERSION: JSON.stringify(manifest.version), TROUPE_BUILT_AT: String(Date.now()) },
};

export default defineConfig(({ outDir = 'dist' }) => {
  // The two builds run at once, so neither may clean. `web` is Vite's.
  for (const name of existsSync(outDir) ? readdirSync(outDir) : []) {
    if (name !== 'web') rmSync(`${outDir}/${name}`, { recursive: true });
  }
  return [
    { ...common, entry: library, dts: true },
    {
      ...common,
      entry: { cli: 'src/cli/main.ts', daemon: 'src/host/daemon/main.ts' },
      noExternal: [carried],
      // Those written in CommonJS need a `require` for Node's own modules.
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
      // jsonc-parser's `main` is UMD, which can't be bundled.
      esbuildOptions: (options) => Object.assign(options, { mainFields: ['module', 'main'] }),
      metafile: true,
      onSuccess: async () => addGrammarAndNotices(outDir),
    },
  ];
});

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
  writeFileSync(`${outDir}/THIRD-PARTY.txt`, notices.join('\n\n'));
  copyFileSync(`${grammar}/tree-sitter-bash.wasm`, `${outDir}/tree-sitter-bash.wasm`);
}
