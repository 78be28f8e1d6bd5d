import { createServer } from 'node:http';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocketServer } from 'ws';
import { connectClient, RelayTransport } from '../../src/client/index.ts';
import { sidebar, titled, useWeb } from './browser.ts';
import { clientsOf, invite, paste, startRelay, visit } from './devices-world.ts';
import { takePort } from './port.ts';
import { button, eventually } from './session-world.ts';

const startWeb = useWeb();

/** Takes the port of a Host that was killed. Each script that it serves would set `wasRun`. */
async function standIn(origin: string) {
  const heard: string[] = [];
  const server = createServer((request, response) => {
    heard.push(`${request.url} ${request.rawHeaders}`);
    const type = { js: 'text/javascript', css: 'text/css' }[request.url.split('.').pop()] ?? 'text/html';
    response.writeHead(200, { 'content-type': type, 'cache-control': 'no-store' });
    response.end(type === 'text/javascript' ? 'globalThis.wasRun = true' : '');
  });
  const sockets = new WebSocketServer({ noServer: true });
  server.on('upgrade', (request, wire, head) =>
    sockets.handleUpgrade(request, wire, head, (socket) => {
      heard.push(String(request.rawHeaders));
      socket.on('message', (frame) => {
        heard.push(`frame ${frame}`);
        socket.send('Who is it?');
      });
    }),
  );
  await takePort(server, origin);
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  onTestFinished(() => server.closeAllConnections());
  return { heard, stop };
}

const stored = (page: Page) =>
  page.evaluate<string>(
    'JSON.stringify([localStorage, sessionStorage, document.cookie, navigation.entries().map(({ url }) => url)])',
  );

test("an open page tells a stranger on its Host's port nothing, runs none of their code, and carries on", async () => {
  const web = await startWeb();
  const { token, linkToken } = web.cli.host();
  const page = await web.open();
  await titled(page, 'New Session');
  await web.killHost();
  const { heard, stop } = await standIn(web.origin());
  await vi.waitFor(() => expect(heard.join()).toContain('frame '), 15_000);
  expect(heard.join()).not.toMatch(new RegExp(`${token}|${linkToken}|hello`));

  const imported = await page.evaluate(`(() => {
    const { integrity } = JSON.parse(document.querySelector('script[type=importmap]').textContent);
    return import(Object.keys(integrity).find((path) => path.includes('libsodium'))).then(() => 'run', () => 'refused');
  })()`);
  await button(page, 'Devices').click();
  await vi.waitFor(() => expect(heard.join()).toMatch(/devices-dialog\S+\.js/), 15_000);
  await page.getByRole('dialog').getByText('This did not load.').waitFor();
  await stop();
  await web.startHost();
  await web.client.sessions.update(web.sessionId, { title: 'Renamed since' });
  await eventually(() => stored(page)).toContain(web.cli.host().linkToken);
  expect([imported, await page.evaluate('globalThis.wasRun')]).toEqual(['refused', undefined]);
  await page.reload();
  await titled(page, 'Renamed since');
});

test("nothing that a stranger's page finds in the browser opens the next Host, and its pairings are kept", async () => {
  const [web, there] = [await startWeb(), await startWeb()];
  const relayUrl = await startRelay(web);
  await there.client.sessions.update(there.sessionId, { title: 'Over there' });
  // As 0.1.0 left them.
  const old = await RelayTransport.pair(await invite(web, relayUrl));
  const left = {
    'troupe.token': web.cli.host().token,
    [`troupe.pairing.${old.deviceId}`]: JSON.stringify(old),
  };
  const page = await visit(web, `${web.origin()}/healthz`);
  await page.evaluate((items) => void Object.assign(localStorage, items), left);
  await page.goto(web.origin());
  await button(page, 'Devices').click();
  await page.getByText('or by relay if that fails').waitFor();
  await paste(page, await invite(there, relayUrl));
  await sidebar(page).getByText('Over there').waitFor();

  await web.killHost();
  const { stop } = await standIn(web.origin());
  await page.reload();
  const found = await stored(page);
  await stop();
  await web.startHost();
  expect(found).toContain(`troupe.pairing.${there.client.connectionIdentity.deviceId}`);
  expect(found).not.toMatch(new RegExp(`privateKey|${old.privateKey}|${web.cli.host().token}`));
  const words = new Set(found.match(/[\w-]{43,}/g));
  expect(words.size).toBeGreaterThan(0);
  for (const token of words) {
    await expect(connectClient({ endpoint: web.cli.host().endpoint, token })).rejects.toMatchObject({
      code: 'unauthorized',
    });
  }

  await page.goto(web.origin());
  await page.reload();
  await titled(page, 'This page needs a new link');
  await web.open();
  await sidebar(page).getByText('Over there').waitFor();
});

test("a relay's page without TLS stores no pairing, and says so", async () => {
  const web = await startWeb();
  const page = await visit(web, await invite(web, await startRelay(web)));
  await titled(page, 'Start a Session');
  await page.getByText('forgets its pairing at a reload').waitFor();
  expect(await stored(page)).not.toContain('pairing');
  await web.killHost();
  await web.startHost();
  await eventually(() => clientsOf(web)).toMatchObject([{ connected: true }]);
  await page.reload();
  await titled(page, 'No Device is paired');
});
