import { readdirSync, readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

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
  const { config } = ts.readConfigFile('examples/tsconfig.json', ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('examples'));
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => blocks.get(path) ?? ts.sys.readFile(path);
  const files = [resolve('tests/docs/usual-names.ts'), ...blocks.keys()];
  const program = ts.createProgram(files, options, host);

  // Only these files are checked, and so only as much of the source as they use.
  const errors = files
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]);
  expect(blocks.size).toBeGreaterThan(0);
  const report = ts.formatDiagnostics(errors, host).replace(/^examples(.*\.md)\.\d+\.tsx?/gm, 'docs$1');
  if (report) expect.fail(report);
});
