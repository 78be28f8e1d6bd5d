import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { openTrustedMcp } from '../support/mcp.ts';

const fromHere = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const program = (name: string) => fromHere(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`);

const modern = fromHere('../support/modern-mcp-server.mjs');

async function listening(transport: string, PORT = '0', server = program('server-everything')) {
  const execArgv = ['--import', fromHere('../support/loopback-only.mjs')];
  const child = fork(server, [transport], { execArgv, env: { PORT }, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const kill = async () => void (child.kill('SIGKILL') && (await exited));
  onTestFinished(kill);
  const [port] = await once(child, 'message');
  return { port: `${port}`, url: `http://127.0.0.1:${port}`, kill };
}

const entries = {
  stdio: async () => ({ command: process.execPath, args: [program('server-everything')] }),
  http: async () => ({ type: 'streamable-http', url: `${(await listening('streamableHttp')).url}/mcp` }),
  sse: async () => ({ type: 'sse', url: `${(await listening('sse')).url}/sse` }),
};

test.each(Object.entries(entries))(
  'server-everything works over %s',
  { timeout: 60_000 },
  async (_, entry) => {
    const w = await openTrustedMcp({ all: await entry() });
    expect((await w.use('mcp__all__echo', { message: 'héllo' })).text).toBe('Echo: héllo');
    expect(await w.status('all')).toMatchObject({ state: 'ready', warnings: [] });
    expect((await w.use('mcp__all__get-tiny-image')).attachments).toMatchObject([{ mediaType: 'image/png' }]);
    expect((await w.use('mcp__all__get-resource-links')).text).toContain('[Resource demo://');
    expect((await w.use('mcp__all__get-sum', { a: 'one' })).tool).toMatchObject({
      status: 'completed',
      isError: true,
    });

    const runId = await w.start('mcp__all__trigger-long-running-operation', { duration: 60, steps: 600 });
    await w.until(({ items }) => items.at(-1)?.tool?.progress?.endsWith('of 600'));
    await w.client.runs.stop(runId);
    expect((await w.ended(runId)).tool?.status).toBe('unknown');
    expect((await w.use('mcp__all__get-sum', { a: 1, b: 2 })).text).toContain('3');
  },
);

test.each(['stdio', 'http'])(
  'a server that speaks only the 2026-07-28 revision works over %s',
  async (way) => {
    const entry =
      way === 'http'
        ? { url: (await listening('http', '0', modern)).url }
        : { command: process.execPath, args: [modern] };
    const w = await openTrustedMcp({ s: entry });
    expect((await w.use('mcp__s__grow', { name: 'leaf' })).text).toBe('Grew leaf');
    await expect.poll(async () => (await w.status('s'))?.toolCount, { timeout: 20_000 }).toBe(2);
    expect((await w.use('mcp__s__leaf')).text).toBe('I am leaf');
  },
);

test('such a server is of use though it refuses to tell of changes', async () => {
  const w = await openTrustedMcp({ s: { command: process.execPath, args: [modern, 'full'] } });
  expect((await w.tools()).map(({ name }) => name)).toEqual(['mcp__s__grow']);
  expect((await w.use('mcp__s__grow', { name: 'leaf' })).text).toBe('Grew leaf');
});

test('such a server is seen to go, and is found again', async () => {
  const { url, port, kill } = await listening('http', '0', modern);
  const w = await openTrustedMcp({ s: { url } });
  expect(await w.tools()).toHaveLength(1);
  await kill();
  await w.reaches('s', 'backingOff');
  await listening('http', port, modern);
  await w.clock.advance(limits.mcpBackoffMs);
  expect((await w.use('mcp__s__grow', { name: 'back' })).text).toBe('Grew back');
});

test('an HTTP server that goes in mid-call fails it at once, and is found again', {
  timeout: 60_000,
}, async () => {
  const { url, port, kill } = await listening('streamableHttp');
  const w = await openTrustedMcp({ all: { url: `${url}/mcp` } });
  const runId = await w.start('mcp__all__trigger-long-running-operation', { duration: 60, steps: 600 });
  await w.until(({ items }) => items.at(-1)?.tool?.progress);
  await kill();
  expect((await w.ended(runId)).text).toMatch(/failed in mid-call/);
  expect((await w.status('all'))?.state).toBe('backingOff');
  await listening('streamableHttp', port);
  await w.clock.advance(limits.mcpBackoffMs);
  expect((await w.use('mcp__all__echo', { message: 'back' })).text).toBe('Echo: back');
});

test('headers are sent, and a refusal says what to do without quoting them', async () => {
  const server = createServer((request, response) =>
    response.writeHead(401).end(`Bad: ${request.headers.authorization}`),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const w = await openTrustedMcp({ s: { url, headers: { Authorization: 'Bearer hunter2-token' } } });
  await w.tools();
  expect((await w.status('s'))?.error).toMatch(/HTTP 401.*Check the token.*Bad: Bearer \[redacted\]/);
});

test('server-filesystem works on the Project', { timeout: 60_000 }, async () => {
  const entry = { command: process.execPath, args: [program('server-filesystem'), '.'] };
  const w = await openTrustedMcp({ fs: entry }, { files: { 'a.txt': 'one' } });
  expect((await w.use('mcp__fs__read_text_file', { path: join(w.workDir, 'a.txt') })).text).toBe('one');
  await w.use('mcp__fs__write_file', { path: join(w.workDir, 'b.txt'), content: 'two' });
  expect(readFileSync(join(w.workDir, 'b.txt'), 'utf8')).toBe('two');
  expect((await w.status('fs'))?.warnings).toEqual([]);
});
