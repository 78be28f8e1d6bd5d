import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { locate, needs } from '../support/needs.ts';
import { startWebHost } from './browser.ts';
import { asks } from './session-world.ts';

needs('firefox-esr');
const built = useBuild();

/** Firefox looks up no name, and sends all but loopback to a proxy that hangs up. */
async function keptAtHome() {
  const proxy = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const { port } = proxy.address() as AddressInfo;
  return {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': port,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': port,
    'network.proxy.failover_direct': false,
    'network.proxy.allow_bypass': false,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'dom.push.connection.enabled': false,
  };
}

test('in Firefox a message is sent, its write approved, and the reply outlasts a reload', {
  timeout: 180_000,
}, async () => {
  const { cli, model, origin, sessionId } = await startWebHost(built, asks.config);
  const browser = await launch({
    browser: 'firefox',
    executablePath: locate('firefox-esr'),
    userDataDir: join(cli.root, 'firefox'),
    env: cli.env,
    extraPrefsFirefox: await keptAtHome(),
    defaultViewport: { width: 1280, height: 800 },
    timeout: 90_000,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  const faults: unknown[] = [];
  page.on('pageerror', (fault) => faults.push(fault));
  const shows = (text: string) =>
    page.waitForFunction((it) => document.body.textContent.includes(it), {}, text);

  model.script(
    { tools: [{ name: 'write', input: { path: 'a.txt', content: 'first line\n' } }] },
    { text: 'It is **written**.\n\n```js\nconst a = 1;\n```' },
  );
  await page.goto(`${origin()}/#${new URLSearchParams({ token: cli.host().token, session: sessionId })}`);
  await (await page.waitForSelector('textarea[aria-label=Message]'))?.type('Write a file');
  await page.keyboard.press('Enter');
  await shows('first line');
  expect(cli.has('a.txt')).toBe(false);
  if (process.env.SHOTS) await page.screenshot({ path: `${process.env.SHOTS}/firefox.png` });
  await page.locator('button::-p-text(Allow once)').click();
  await shows('1 file changed');
  expect(cli.read('a.txt')).toBe('first line\n');

  // Firefox reports a script that a reload cuts off as one with the wrong hash.
  await page.waitForSelector('.hljs-keyword');
  await page.reload();
  await shows('It is written.');
  await page.waitForSelector('.hljs-keyword');
  expect(faults).toEqual([]);
});
