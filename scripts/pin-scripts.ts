import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'vite';

/**
 * Puts each script's hash in the page, as an import map. An open page fetches some scripts long after it loaded,
 * when somebody else may have its Host's port, and their code would run beside the token.
 */
export function pinScripts(): Plugin {
  return {
    name: 'pin-scripts',
    // Only the files as they were written are final.
    writeBundle({ dir = '' }, bundle) {
      const hashOf = (name: string): string =>
        createHash('sha256')
          .update(readFileSync(join(dir, name)))
          .digest('base64');
      const scripts = Object.keys(bundle).filter((name) => name.endsWith('.js'));
      const integrity = Object.fromEntries(scripts.map((name) => [`/${name}`, `sha256-${hashOf(name)}`]));
      const map = `<script type="importmap">${JSON.stringify({ integrity })}</script>`;
      const page = join(dir, 'index.html');
      // A script that was fetched ahead without its hash is fetched again.
      const html = readFileSync(page, 'utf8').replace(/(?:href|src)="([^"]+\.js)"/g, (link, path) =>
        integrity[path] ? `${link} integrity="${integrity[path]}"` : link,
      );
      writeFileSync(page, html.replace('<script', `${map}\n    <script`));
    },
  };
}
