import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import type { HtmlToTextOptions } from 'html-to-text';

const skipped = ['head', 'script', 'style', 'noscript', 'template', 'svg', 'img', 'nav'];

const options: HtmlToTextOptions = {
  wordwrap: false,
  limits: { maxDepth: 500 },
  selectors: [
    ...skipped.map((selector) => ({ selector, format: 'skip' })),
    ...[1, 2, 3, 4, 5, 6].map((level) => ({
      selector: `h${level}`,
      format: 'blockPrefixed',
      options: { prefix: `${'#'.repeat(level)} ` },
    })),
    { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
    { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
    ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    ...['dt', 'dd'].map((selector) => ({ selector, format: 'block' })),
  ],
};

/** Functions can't be sent to a worker, so the two that the options need are added there. */
const script = `
const { parentPort, workerData: { library, html, url, options } } = require('node:worker_threads');
options.formatters = {
  blockPrefixed(element, walk, builder, { prefix }) {
    builder.openBlock({ leadingLineBreaks: 2 });
    builder.addLiteral(prefix);
    walk(element.children, builder);
    builder.closeBlock({ trailingLineBreaks: 2 });
  },
};
options.selectors.find(({ selector }) => selector === 'a').options.pathRewrite = (href) =>
  href.startsWith('#') || !URL.canParse(href, url) ? href : new URL(href, url).href;
parentPort.postMessage(require(library).convert(html, options));
`;

/**
 * A page as readable text, with absolute links. A page can be built to take a parser minutes, so the
 * work is done in a thread that can be ended, and that gives its memory back.
 */
export async function htmlToText(html: string, url: URL, signal: AbortSignal): Promise<string> {
  const library = createRequire(import.meta.url).resolve('html-to-text');
  const worker = new Worker(script, {
    eval: true,
    execArgv: [],
    workerData: { library, html, url: url.href, options },
    resourceLimits: { maxOldGenerationSizeMb: 512 },
  });
  try {
    const [text] = await once(worker, 'message', { signal });
    return text;
  } finally {
    await worker.on('error', () => {}).terminate();
  }
}
