import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { pageOf, pdfOf } from '../support/pdf.ts';
import { refusal, workbench } from './workbench.ts';

async function site(listener: RequestListener) {
  const asked: string[] = [];
  const server = createServer((request, response) => {
    asked.push(request.url!);
    listener(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/`, port, asked, server };
}

const serving = (type: string, body: string | Buffer, headers = {}) =>
  site((_, response) => response.writeHead(200, { 'content-type': type, ...headers }).end(body));

test('HTML comes as readable text, with absolute links', async () => {
  const { url } = await serving(
    'text/html',
    `<head><style>p{}</style></head><nav>Menu</nav><script>run()</script><h2>Use <b>it</b></h2>
     <p>A &amp; <a href="../b?c">B</a></p><pre>if (a)\n  b()</pre><table><tr><td>k<td>v<tr><td>l<td>w</table>`,
  );
  const { text } = await workbench().call('web_fetch', { url: `${url}docs/a/page` });
  expect(text.split('\n').map((line) => line.trimEnd())).toEqual([
    `[HTTP 200 from ${url}docs/a/page]`,
    ...['## Use it', '', `A & B [${url}docs/b?c]`, '', 'if (a)', '  b()', '', 'k | v |', 'l | w |'],
  ]);
});

test('text is decoded by its charset, a PDF is read, and a binary is refused', async () => {
  const w = workbench();
  const latin = await serving('text/plain; charset="ISO-8859-1"', Buffer.from('<caf\xe9>', 'latin1'));
  expect((await w.call('web_fetch', { url: latin.url })).text).toMatch(/\n<café>$/);
  const pdf = await serving('application/octet-stream', pdfOf([pageOf('Paper')]));
  expect((await w.call('web_fetch', { url: pdf.url })).text).toMatch(/\n\[Page 1 of 1]\nPaper\n$/);
  const zip = await serving('application/zip', 'PK\0');
  expect(await w.call('web_fetch', { url: zip.url })).toMatchObject(refusal(/application\/zip, not text/));
});

test('an error status and a refused connection are failures that say why', async () => {
  const w = workbench();
  const { url, server } = await site((_, response) => response.writeHead(404).end('no such page'));
  expect(await w.call('web_fetch', { url })).toMatchObject(refusal(/HTTP 404.*no such page/s));
  await once(server.close(), 'close');
  expect(await w.call('web_fetch', { url })).toMatchObject(refusal(/ECONNREFUSED/));
});

test('only http and https are fetched, also after a redirect', async () => {
  const w = workbench();
  w.put('file', 'private');
  const location = `file://${w.path('file')}`;
  const { url } = await site((_, response) => response.writeHead(302, { location }).end());
  for (const given of [location, 'data:,hi', 'page', url]) {
    const result = await w.call('web_fetch', { url: given }, { permits: async () => true });
    expect(result).toMatchObject(refusal(/not a whole http/));
  }
});

test('each redirect is judged, and one that is not allowed is only reported', async () => {
  const w = workbench();
  const other = await serving('text/plain', 'arrived');
  const first = await site(({ url }, response) =>
    response.writeHead(301, { location: url === '/' ? '/next' : other.url }).end(),
  );
  const permits = async (intent) => intent.url.startsWith(first.url);
  expect((await w.call('web_fetch', { url: first.url }, { permits })).text).toContain(
    `redirects to ${other.url}`,
  );
  expect([first.asked, other.asked]).toEqual([['/', '/next'], []]);
  expect((await w.call('web_fetch', { url: first.url }, { permits: async () => true })).text).toMatch(
    /arrived/,
  );
});

test('a loop of redirects ends', async () => {
  const { url } = await site((_, response) => response.writeHead(302, { location: '/' }).end());
  const result = await workbench().call('web_fetch', { url }, { permits: async () => true });
  expect(result).toMatchObject(refusal(/redirects more than/));
});

test('a page is bounded once unpacked, and comes in pages', async () => {
  const w = workbench();
  const packed = gzipSync(Buffer.alloc(limits.fetchBytes * 4, 'x'));
  const { url } = await serving('text/plain', packed, { 'content-encoding': 'gzip' });
  const { text } = await w.call('web_fetch', { url });
  expect(text.length).toBeLessThanOrEqual(limits.toolResultLength);
  expect(text).toMatch(/Go on with offset \d+.\]\n\[Only the first \d+ bytes/);
  expect((await w.call('web_fetch', { url, offset: limits.fetchBytes - 3 })).text).toMatch(/\]\nxxx\n\[Only/);
});

test('Stop ends a body that never finishes, and a page that is slow to convert', async () => {
  const endless = await site((_, response) => response.write('start'));
  const nested = await serving('text/html', '<div>'.repeat(1_000_000));
  for (const { url } of [endless, nested]) {
    const result = await workbench().call('web_fetch', { url }, { signal: AbortSignal.timeout(500) });
    expect(result).toMatchObject(refusal(/aborted/));
  }
});

test("the Run's proxy is used, but not for loopback", async () => {
  const w = workbench();
  const origin = await serving('text/plain', 'hello');
  const proxy = await site((_, response) => response.writeHead(500).end());
  proxy.server.on('connect', (request, socket) => {
    proxy.asked.push(request.url!);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(origin.port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const env = { HTTP_PROXY: proxy.url, NO_PROXY: '' };
  // This name for the same server is not taken for loopback.
  const host = `0.0.0.0:${origin.port}`;
  for (const url of [origin.url, `http://${host}/`]) {
    expect((await w.call('web_fetch', { url }, { env })).text).toMatch(/hello$/);
  }
  expect(proxy.asked).toEqual([host]);
});
