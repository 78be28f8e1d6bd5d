import { copyFileSync } from 'node:fs';
import { defineConfig } from 'tsup';
import manifest from './package.json' with { type: 'json' };

const library = {
  client: 'src/client/node.ts',
  'client.browser': 'src/client/index.ts',
  contract: 'src/contract/index.ts',
  machines: 'src/machines/index.ts',
  host: 'src/host/index.ts',
  testing: 'src/testing/index.ts',
};

export default defineConfig({
  entry: { ...library, cli: 'src/cli/main.ts', daemon: 'src/host/daemon/main.ts' },
  dts: { entry: library },
  format: 'esm',
  target: 'node20',
  clean: true,
  removeNodeProtocol: false,
  plugins: [
    {
      // Only the grammar's wasm is shipped, since its package would build a native addon at install.
      name: 'bash-grammar',
      buildEnd() {
        const [from, to] = ['node_modules/tree-sitter-bash', this.options.outDir];
        copyFileSync(`${from}/tree-sitter-bash.wasm`, `${to}/tree-sitter-bash.wasm`);
        copyFileSync(`${from}/LICENSE`, `${to}/tree-sitter-bash.LICENSE`);
      },
    },
  ],
  define: { TROUPE_VERSION: JSON.stringify(manifest.version), TROUPE_BUILT_AT: String(Date.now()) },
});
