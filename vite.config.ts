import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';
import { pinScripts } from './scripts/pin-scripts.ts';

export default defineConfig({
  root: 'src/web',
  plugins: [react(), pinScripts()],
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    // The page's policy refuses a script or font in a `data:` URL.
    assetsInlineLimit: 0,
    license: { fileName: 'THIRD-PARTY.txt' },
    reportCompressedSize: false,
    rolldownOptions: {
      output: {
        // `jitless.ts` must run before any schema is made, whichever chunk that lands in.
        strictExecutionOrder: true,
        // Else each part that is loaded later splits what it shares off the first page, and small files compress badly.
        codeSplitting: { groups: [{ name: 'first', tags: ['$initial'] }] },
      },
    },
    // The first page has its own budget, in `bench/web.mjs`.
    chunkSizeWarningLimit: 2000,
  },
});
