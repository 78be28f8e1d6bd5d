import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, vi } from 'vitest';
import { locate, needs } from '../../support/needs.ts';
import { tinyModel } from './tiny-model.ts';

interface Launch {
  args: string[];
  env?: Record<string, string>;
  /** A path that answers 200 once the server is up. */
  readyAt: string;
  /** Arguments for one more run of the program, once the server is up. */
  setUp?: string[];
}

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** A real llama.cpp server with the tiny model, for one test file. Call it at the top of the file. */
export const useLlamaServer = (window: number) =>
  useServer('llama-server', "conda-forge's llama.cpp", (port) => ({
    args: [
      ...`--model tiny.gguf --host 127.0.0.1 --port ${port} --ctx-size ${window}`.split(' '),
      ...['--parallel', '1', '--threads', '1', '--jinja', '--chat-template-file', beside('tiny-model.jinja')],
    ],
    readyAt: '/health',
  }));

/** The same for Ollama, with its default window and no model but `tiny`. */
export const useOllama = () =>
  useServer('ollama', "conda-forge's ollama", (port, home) => {
    const template = readFileSync(beside('tiny-model.gotmpl'), 'utf8');
    const modelfile = ['FROM ./tiny.gguf', 'PARAMETER num_thread 1', `TEMPLATE """${template}"""`];
    writeFileSync(join(home, 'Modelfile'), modelfile.join('\n'));
    return {
      args: ['serve'],
      env: {
        OLLAMA_HOST: `127.0.0.1:${port}`,
        OLLAMA_MODELS: join(home, 'models'),
        OLLAMA_NO_CLOUD: '1',
        // With it, Ollama reads this model's prompts several times slower.
        OLLAMA_FLASH_ATTENTION: '0',
      },
      readyAt: '/api/version',
      setUp: ['create', 'tiny'],
    };
  });

function useServer(program: string, install: string, launch: (port: number, home: string) => Launch) {
  needs(program, install);
  const server = { url: '' };
  const path = locate(program);
  if (!path) return server;

  let stop: (() => Promise<void>) | undefined;
  afterAll(() => stop?.());
  beforeAll(async () => {
    const home = mkdtempSync(join(tmpdir(), 'troupe-server-'));
    writeFileSync(join(home, 'tiny.gguf'), tinyModel());
    const port = await freePort();
    const { args, env, readyAt, setUp } = launch(port, home);
    const options = { cwd: home, env: { HOME: home, ...env } };
    const child = spawn(path, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    let log = '';
    child.stderr.on('data', (text) => (log = (log + text).slice(-4000)));
    const closed = once(child, 'close');
    stop = async () => {
      // Not SIGKILL, which would leave Ollama's runner behind.
      child.kill('SIGTERM');
      await closed;
      rmSync(home, { recursive: true, force: true });
    };

    server.url = `http://127.0.0.1:${port}`;
    const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
    const isUp = async () => (await fetch(server.url + readyAt).catch(() => undefined))?.ok;
    await vi.waitUntil(async () => hasEnded() || isUp(), { timeout: 50_000 });
    if (hasEnded()) throw new Error(`${program} ended as it started:\n${log}`);
    if (setUp) await promisify(execFile)(path, setUp, options);
  }, 60_000);
  return server;
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
