import { createContext, runInContext } from 'node:vm';
import { build } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';

/** The type errors of some files under the project's own options. */
function typeErrors(files: string[], overrides: object) {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson({ ...config.compilerOptions, ...overrides }, '.');
  const program = ts.createProgram(files, options);
  const errors = ts.getPreEmitDiagnostics(program).map(({ file, start, messageText }) => {
    const line = file && file.getLineAndCharacterOfPosition(start ?? 0).line + 1;
    return `${file?.fileName}:${line} ${ts.flattenDiagnosticMessageText(messageText, '\n')}`;
  });
  return {
    errors,
    usesNode: program.getSourceFiles().some(({ fileName }) => fileName.includes('@types/node')),
  };
}

test('troupe/client bundles for a browser, and loads with no Node global', async () => {
  const { outputFiles, metafile } = await build({
    entryPoints: ['src/client/index.ts'],
    bundle: true,
    platform: 'browser',
    globalName: 'troupe',
    write: false,
    metafile: true,
  });
  const packages = Object.keys(metafile.inputs).flatMap(
    (path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? [],
  );
  expect([...new Set(packages)].sort()).toEqual([
    'eventsource-parser',
    'idb-keyval',
    'isomorphic-ws',
    'libsodium',
    'libsodium-wrappers',
    'xstate',
    'zod',
  ]);

  const page = createContext({ TextEncoder, TextDecoder });
  runInContext(outputFiles[0].text, page);
  expect(Object.keys(page.troupe)).toEqual(
    expect.arrayContaining([
      'connectClient',
      'DaemonClient',
      'TroupeError',
      'WsTransport',
      'HttpTransport',
      'indexedDbCache',
    ]),
  );
});

test("troupe/contract compiles without Node's types", { timeout: 120_000 }, () => {
  expect(typeErrors(['src/contract/index.ts'], { types: [] })).toEqual({ errors: [], usesNode: false });
});

test('stubs and snapshots are typed, and fit useSelector', { timeout: 120_000 }, () => {
  expect(typeErrors(['tests/client/typed-usage.ts'], {}).errors).toEqual([]);
});
