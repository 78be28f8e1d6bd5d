import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

export default defineConfig({
  root: 'src/web',
  plugins: [react()],
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    // The page's policy refuses a script or font in a `data:` URL.
    assetsInlineLimit: 0,
    license: { fileName: 'THIRD-PARTY.txt' },
    reportCompressedSize: false,
    // `jitless.ts` must run before any schema is made, whichever chunk that lands in.
    rolldownOptions: { output: { strictExecutionOrder: true } },
    // The first page has its own budget, in `bench/web.mjs`.
    chunkSizeWarningLimit: 2000,
  },
});
