import { encode } from 'uqr';
import { expect, test } from 'vitest';
import { RelayTransport } from '../../src/client/index.ts';
import { needs } from '../support/needs.ts';
import { narrow, titled, useWeb } from './browser.ts';
import { behindTls, clientsOf, invite, paste, startRelay, visit } from './devices-world.ts';
import { button, editor, eventually, row, say, typed } from './session-world.ts';

needs('openssl');
const startWeb = useWeb();
const userAgent = 'Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Mobile Safari/604.1';

test('a phone pairs by the link alone, runs a turn, and outlives a reload and its Host', async () => {
  const web = await startWeb({ viewport: narrow, userAgent, ignoreHTTPSErrors: true });
  const link = await behindTls(web, await invite(web, await startRelay(web)));
  const page = await visit(web, link);
  await titled(page, 'Start a Session');
  expect(await clientsOf(web)).toMatchObject([{ name: 'Safari on iPhone' }]);
  const history = await page.evaluate<string>('navigation.entries().map(({ url }) => url).join()');
  expect(history).toBe(page.url());
  expect(history + (await page.evaluate('JSON.stringify(localStorage)'))).not.toContain(link.slice(-22));

  web.model.script({ text: 'Hello, phone.' });
  await page.getByRole('main').getByRole('link', { name: 'New Session' }).click();
  await say(page, 'Hi');
  await row(page, 'Hello, phone.').waitFor();
  await page.reload();
  await row(page, 'Hello, phone.').waitFor();

  await web.killHost();
  await page.getByText('is offline. Reconnecting…').waitFor();
  await page.reload();
  await titled(page, 'is offline');
  await web.startHost();
  await row(page, 'Hello, phone.').waitFor();
  // The link is used up, and still leads this browser to its Device.
  await titled(await visit(web, link), 'Start a Session');
  expect(await clientsOf(web)).toHaveLength(1);
});

test('no link, a cut one and a used one each say what to do, and one for an offline Device waits', async () => {
  const web = await startWeb({ viewport: narrow });
  const relayUrl = await startRelay(web);
  const [used, good] = [await invite(web, relayUrl), await invite(web, relayUrl)];
  await RelayTransport.pair(used);
  const page = await visit(web, relayUrl);
  await titled(page, 'No Device is paired');
  await page.getByText(`troupe pair --relay ${relayUrl}`).waitFor();
  await page.goto(good.slice(0, -5));
  await titled(page, 'This link is not whole');
  expect(page.url()).not.toContain('pair');
  await page.goto(used);
  await titled(page, 'This link was used, or has expired');
  await paste(page, used);
  await page.getByRole('alert').getByText('This link was used').waitFor();

  await web.killHost();
  await page.goto(good);
  await titled(page, 'The Device is offline');
  await web.startHost();
  await titled(page, 'Start a Session');
});

test('the page pairs and revokes a client, whose draft is there when it is paired again', async () => {
  const web = await startWeb();
  const relayUrl = await startRelay(web);
  const desk = await web.open();
  await button(desk, 'Devices').click();
  await button(desk, 'Pair another client').click();
  await desk.getByRole('textbox', { name: 'Relay', exact: true }).fill(relayUrl);
  await button(desk, 'Make a link').click();
  const link = await desk.getByLabel('Link', { exact: true }).inputValue();
  const { data } = encode(link, { border: 4 });
  const drawn = await desk
    .locator('.devices-code path')
    .evaluate(
      (path: SVGPathElement, data) =>
        data.map((line, y) => line.map((_, x) => path.isPointInFill({ x: x + 0.5, y: y + 0.5 }))),
      data,
    );
  expect(drawn).toEqual(data);
  await button(desk, 'Done').click();

  const phone = await visit(web, link);
  await phone.getByRole('main').getByRole('link', { name: 'New Session' }).click();
  await editor(phone).fill('Half a thought');
  const address = phone.url();
  await desk.getByRole('list', { name: 'Paired clients' }).getByText('Chrome on').waitFor();
  await button(desk, 'Revoke').click();
  await button(desk.getByRole('dialog', { name: 'Revoke Chrome' }), 'Revoke').click();
  await titled(phone, 'This browser is no longer paired');
  expect(await clientsOf(web)).toEqual([]);
  const loads = "performance.getEntriesByType('resource').some(({ name }) => name.includes('libsodium'))";
  expect([await desk.evaluate(loads), await phone.evaluate(loads)]).toEqual([false, true]);

  await paste(phone, await invite(web, relayUrl));
  await titled(phone, 'Start a Session');
  await phone.goto(address);
  await typed(phone).toBe('Half a thought');
});

test("a relay's page works without a secure context, and warns of it", async () => {
  const web = await startWeb({ viewport: narrow });
  const link = await invite(web, await startRelay(web));
  const page = await visit(web, link.replace('127.0.0.1', 'lan.test'));
  await page.getByText('This page came without TLS').waitFor();
  expect(await page.evaluate('isSecureContext')).toBe(false);
  await button(page, 'Got it').click();
  await eventually(() => page.getByText('without TLS').count()).toBe(0);
  web.model.script({ text: 'Sealed all the same.' });
  await page.getByRole('main').getByRole('link', { name: 'New Session' }).click();
  await say(page, 'Hi');
  await row(page, 'Sealed all the same.').waitFor();
});
