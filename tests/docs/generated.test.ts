import { expect, test } from 'vitest';
import { lifecycles } from '../../scripts/docs/lifecycles.ts';
import { limitsPage } from '../../scripts/docs/limits.ts';
import { generatedPage } from '../../scripts/docs/markdown.ts';
import { reference } from '../../scripts/docs/reference.ts';

// `npm run docs` is this file with `--update`, which writes the pages.
test.each([
  ['lifecycles.md', lifecycles],
  ['limits.md', limitsPage],
  ['reference.md', reference],
])('docs/%s says what the source does; if not, run `npm run docs`', async (page, render) => {
  await expect(generatedPage(render())).toMatchFileSnapshot(`../../docs/${page}`);
});
