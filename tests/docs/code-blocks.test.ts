import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { readProject, typeErrorsIn } from '../support/types.ts';

/** Each block as a module in examples/, with blank lines before it, so that an error has the page's line. */
const blocks = new Map(
  readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .flatMap((name) => {
      const page = readFileSync(`docs/${name}`, 'utf8');
      return [...page.matchAll(/(?<=^```(tsx?)\n).*?(?=^```)/gms)].map(({ 0: code, 1: kind, index }) => [
        resolve(`examples/${name}.${index}.${kind}`),
        `${page.slice(0, index).replace(/[^\n]/g, '')}${code}export {};`,
      ]);
    }) as [string, string][],
);

test("the docs' TypeScript is well typed", { timeout: 180_000 }, () => {
  expect(blocks.size).toBeGreaterThan(0);
  const files = [resolve('tests/docs/usual-names.ts'), ...blocks.keys()];
  const errors = typeErrorsIn(files, readProject('examples/tsconfig.json').options, blocks);
  const report = errors.replace(/^examples(.*\.md)\.\d+\.tsx?/gm, 'docs$1');
  if (report) expect.fail(report);
});
