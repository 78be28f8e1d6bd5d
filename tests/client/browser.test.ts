import { createContext, runInContext } from 'node:vm';
import { build } from 'esbuild';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { readProject, typeErrorsIn } from '../support/types.ts';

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
    '@noble',
    'eventsource-parser',
    'idb-keyval',
    'isomorphic-ws',
    'leven',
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
  const { options } = readProject('tsconfig.json');
  const program = ts.createProgram(['src/contract/index.ts'], { ...options, types: [] });
  expect(ts.formatDiagnostics(ts.getPreEmitDiagnostics(program), ts.createCompilerHost(options))).toBe('');
  const loaded = program.getSourceFiles().map(({ fileName }) => fileName);
  expect(loaded.filter((path) => path.includes('@types/node'))).toEqual([]);
});

test('stubs and snapshots are typed, and fit useSelector', { timeout: 120_000 }, () => {
  expect(typeErrorsIn(['tests/client/typed-usage.ts'], readProject('tsconfig.json').options)).toBe('');
});
