import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { ConfigFile } from '../../src/host/config/config-file.ts';
import { forgetStats } from '../../src/system/stat.ts';
import { scratch } from '../support/files.ts';

let folder: string;
let path: string;
beforeEach(() => {
  folder = scratch();
  path = join(folder, 'config.json');
});

function open(text: string | Buffer, env = {}, overrides = {}) {
  writeFileSync(path, text);
  return new ConfigFile(path, env, overrides);
}

function faultOf(file: ConfigFile): any {
  try {
    file.current();
  } catch (error) {
    return error;
  }
  throw new Error('The config loaded');
}

describe('loading', () => {
  test('a missing, empty or comment-only file gives the defaults', () => {
    const defaults = new ConfigFile(path, {}).current();
    expect(defaults).toMatchObject({ permissionMode: 'accept-edits', timeouts: { hookMs: 10_000 } });
    for (const text of ['', '\uFEFF\r\n', '// later\n']) {
      expect(open(text).current()).toEqual(defaults);
      expect(open(text).read()).toEqual({ path, value: {} });
    }
  });

  test('a BOM, CRLF, comments and trailing commas change nothing', () => {
    const file = open('\uFEFF{\r\n  /* mine */ "model": "é", // cheap\r\n  "sandboxWritable": ["/a",],\r\n}');
    expect(file.read().value).toStrictEqual({ model: 'é', sandboxWritable: ['/a'] });
  });

  test('it is one object until the file changes, however soon and however slightly', () => {
    const file = open('{"model": "0"}');
    expect(file.current()).toBe(file.current());
    for (let n = 1; n < 10; n++) {
      writeFileSync(path, `{"model": "${n}"}`);
      forgetStats();
      expect(file.current().model).toBe(`${n}`);
    }
    rmSync(path);
    forgetStats();
    expect(file.current().model).toBeUndefined();
  });

  test.each([
    ['{\n "model": "a"\n "effort": "low"\n}', 3, 2, 'Expected a comma'],
    ['\uFEFF{ model: "a" }', 1, 3, 'double quotes'],
    ['{\r\n "model": "a",\r\n "model": "b"}', 3, 2, '"model" is given twice'],
    ['{\n "Permission_Mode": "ask"}', 2, 2, 'Did you mean "permissionMode"?'],
    [
      '{"providers": {"x": {\n "baseURL": "http://h"}}}',
      2,
      2,
      'providers.x: Unknown key "baseURL". Did you mean "baseUrl"?',
    ],
    ['{"retry": {"maxAtempts": 2}}', 1, 12, 'Did you mean "maxAttempts"?'],
    ['{"retry": {"forever": true}}', 1, 12, 'The keys here are maxAttempts, maxWaitMs.'],
    ['{\n\n "effort": "hard"}', 3, 12, '"medium"'],
    ['{"providers": {"x": {"baseUrl": "localhost:80"}}}', 1, 33, 'starting with http://'],
    ['{"sandboxWritable": ["/a",\n 7]}', 2, 2, 'sandboxWritable[1]'],
    ['{"__proto__": {"model": "a"}}', 1, 2, 'Unknown key'],
    ['{"providers": {"x": {"price": {"output": 1,\n "input": "$2"}}}}', 2, 11, 'dollars for a million'],
    ['{"providers": {"x": {\n "price": {"input": 1}}}}', 2, 11, 'price.output'],
    ['{"providers": {"x": {"headers": {\n "X Team": "a"}}}}', 2, 12, "A header's name"],
    ['{"providers": {"x": {"headers": {"a": "1",\n "A": "2"}}}}', 2, 7, 'given twice'],
    ['{"providers": {"x": {"headers": {\n "Host": "a"}}}}', 2, 10, 'sets this header itself'],
    ['[]', 1, 1, 'Give an object'],
  ])('%j is refused at its place', (text, line, column, cause) => {
    const fault = faultOf(open(text));
    expect(fault).toMatchObject({ code: 'invalid_params', details: { reason: 'config', file: path, line } });
    expect(fault.message).toContain(`${path}:${line}:${column}: `);
    expect(fault.message).toContain(cause);
  });

  test.each([
    '{"providers": {"x": {"apiKey": "sk-secret"}}}',
    '{"providers": {"x": {"apiKeyEnv": "sk-secret"}}}',
    '{"providers": {"x": {"apiKeyEnv": sk-secret}}}',
    '{"effort": "sk-secret"}',
    '{"providers": {"x": {"headers": {"a": "sk-secret\\n"}}}}',
    '{"providers": {"x": {"headers": ["Authorization: sk-secret"]}}}',
  ])('the error for %s does not repeat the key', (text) => {
    expect(faultOf(open(text)).message).not.toContain('secret');
  });

  test('a file that is not UTF-8, or no file at all, says so', () => {
    expect(faultOf(open(Buffer.from('\uFEFF{}', 'utf16le'))).message).toContain('UTF-8');
    rmSync(path);
    forgetStats();
    mkdirSync(path);
    expect(faultOf(new ConfigFile(path, {})).message).toContain('EISDIR');
  });
});

describe('layers', () => {
  test('overrides beat the environment, which beats the file', () => {
    const file = open(
      '{"effort": "low", "shell": "zsh", "sandbox": "off", "retry": {"maxWaitMs": 5}}',
      {
        TROUPE_EFFORT: 'high',
        TROUPE_SHELL: 'sh',
        TROUPE_SANDBOX: '',
        TROUPE_MAX_ITERATIONS: '7',
        TROUPE_SANDBOX_NETWORK: '1',
      },
      { shell: 'dash', effort: undefined, retry: { maxAttempts: 1 } },
    );
    expect(file.current()).toMatchObject({
      effort: 'high',
      shell: 'dash',
      sandbox: 'off',
      maxIterations: 7,
      sandboxNetwork: true,
      retry: { maxAttempts: 1, maxWaitMs: 5 },
    });
  });

  test.each(['TROUPE_PERMISSION_MODE', 'TROUPE_MAX_ITERATIONS', 'TROUPE_SANDBOX_NETWORK'])(
    'a bad %s is named',
    (variable) => {
      expect(faultOf(open('{}', { [variable]: 'maybe' })).message).toContain(variable);
    },
  );

  test("a provider chosen above the file does not inherit the file's model", () => {
    const text = '{"provider": "a", "model": "of-a"}';
    expect(open(text, { TROUPE_PROVIDER: 'b' }).current().model).toBeUndefined();
    expect(open(text, {}, { provider: 'b' }).current().model).toBeUndefined();
    expect(open(text, { TROUPE_PROVIDER: 'a' }).current().model).toBe('of-a');
    expect(open(text, { TROUPE_PROVIDER: 'b', TROUPE_MODEL: 'of-b' }).current().model).toBe('of-b');
  });
});

describe('patching', () => {
  test('keeps the BOM, the line ends, the commas and each comment by its key', async () => {
    const file = open(
      '\uFEFF{\r\n  "effort": "low",\r\n  // Why this one\r\n  "model": "a", // cheap\r\n}\r\n',
    );
    const { value } = await file.patch({ effort: null, model: 'b', shell: 'sh' });
    expect(readFileSync(path, 'utf8')).toBe(
      '\uFEFF{\r\n  // Why this one\r\n  "model": "b", // cheap\r\n  "shell": "sh",\r\n}\r\n',
    );
    expect(value).toEqual({ model: 'b', shell: 'sh' });
    expect(file.current()).toMatchObject({ effort: 'auto', model: 'b' });
  });

  test('creates the file, and patches sent at once all land', async () => {
    const file = new ConfigFile(join(folder, 'new/config.json'), {});
    await Promise.all(
      ['a', 'b', 'c'].map((name) => file.patch({ providers: { [name]: { model: name, baseUrl: null } } })),
    );
    expect(file.read().value).toEqual({
      providers: { a: { model: 'a' }, b: { model: 'b' }, c: { model: 'c' } },
    });
  });

  test('a bad patch, or any patch of a broken file, changes nothing', async () => {
    await expect(open('{}').patch({ effort: 'hard' })).rejects.toThrow(/not changed\. effort/);
    expect(readFileSync(path, 'utf8')).toBe('{}');
    await expect(open('{\n"model": ').patch({ model: 'a' })).rejects.toMatchObject({ details: { line: 2 } });
    expect(readFileSync(path, 'utf8')).toBe('{\n"model": ');
  });

  test('follows a link, and keeps the mode', async () => {
    const target = join(folder, 'dotfile.json');
    writeFileSync(target, '{}');
    chmodSync(target, 0o640);
    symlinkSync(target, path);
    await new ConfigFile(path, {}).patch({ model: 'a' });
    expect(lstatSync(path).isSymbolicLink()).toBe(true);
    expect(JSON.parse(readFileSync(target, 'utf8'))).toEqual({ model: 'a' });
    expect(statSync(target).mode & 0o777).toBe(0o640);
  });
});
