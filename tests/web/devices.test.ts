import { expect, test } from 'vitest';
import { sidebar, titled, useWeb } from './browser.ts';
import { clientsOf, invite, paste, startRelay, visit } from './devices-world.ts';
import { asks, button, editor, eventually, row, say, typed } from './session-world.ts';

const startWeb = useWeb();
/** Both Hosts are on this machine, so the page tells them apart by the ends of their ids. */
const tagOf = ({ client }) => `(${client.connectionIdentity.deviceId.slice(-4)})`;

test('two Hosts stand side by side, and one that is down hides nothing of the other', async () => {
  const [here, there] = [await startWeb(), await startWeb(asks)];
  const relayUrl = await startRelay(here);
  await invite(here, relayUrl);
  await here.client.runs.await((await here.submit('Feed the quokka')).runId);
  const page = await here.open({ session: undefined });
  await button(page, 'Devices').click();
  await paste(page, await invite(there, relayUrl));
  const part = (name: string) => sidebar(page).getByRole('region', { name });
  await part(tagOf(here)).getByRole('link', { name: 'Feed the quokka' }).waitFor();

  there.model.script({ tools: [{ name: 'write', input: { path: 'a', content: 'a' } }] });
  await there.submit('Count each quokka');
  await part(tagOf(here))
    .getByRole('link', { name: tagOf(here) })
    .click();
  await part(tagOf(there)).getByRole('link', { name: 'Count each quokka Needs you' }).waitFor();
  await page.getByRole('region', { name: 'Waiting for you' }).getByText(tagOf(there)).waitFor();
  await eventually(() => page.title()).toBe('(1) Troupe');

  await button(page, 'By Project').click();
  const group = sidebar(page).getByRole('region', { name: 'project', exact: true });
  await group
    .getByRole('region', { name: tagOf(here) })
    .getByText('Feed the quokka')
    .waitFor();
  await group
    .getByRole('region', { name: tagOf(there) })
    .getByText('Count each quokka')
    .waitFor();

  await page.keyboard.press('ControlOrMeta+k');
  await page.keyboard.type('quokka');
  const dialog = page.getByRole('dialog');
  await dialog
    .getByRole('link', { name: tagOf(here) })
    .first()
    .waitFor();
  await dialog
    .getByRole('link', { name: tagOf(there) })
    .first()
    .click();
  await titled(page, 'Count each quokka');
  await button(page, 'Devices').click();
  await dialog.getByText('This browser').waitFor();
  await page.keyboard.press('Escape');

  await there.killHost();
  await page.reload();
  await titled(page, `${tagOf(there)} is offline`);
  await page.keyboard.press('ControlOrMeta+k');
  await dialog.getByText(`${tagOf(there)} was not searched`).waitFor();
  await page.keyboard.type('quokka\n');
  await titled(page, 'Feed the quokka');

  await there.startHost();
  await group.getByText('Count each quokka').waitFor();
  await button(page, 'Devices').click();
  await button(dialog, 'Forget').click();
  await button(page.getByRole('dialog', { name: 'Forget' }), 'Forget').click();
  await eventually(() => clientsOf(there)).toEqual([]);
  await page.reload();
  await sidebar(page).getByText('Feed the quokka').waitFor();
  expect(await page.locator('.device-header').count()).toBe(1);
});

test('a Device that is reached directly and by relay is one, with one client and one draft', async () => {
  const web = await startWeb();
  const relayUrl = await startRelay(web);
  const link = await invite(web, relayUrl);
  const page = await web.open();
  const isRelayed = () => eventually(async () => (await clientsOf(web)).map(({ connected }) => connected));
  const way = (name: string) => sidebar(page).getByRole('img', { name }).waitFor();
  await editor(page).fill('Half a thought');
  await button(page, 'Devices').click();
  await paste(page, link);
  await sidebar(page).getByRole('link', { name: 'New Session' }).click();
  await way('Connected directly');
  await isRelayed().toEqual([false]);
  await eventually(async () => (await web.client.host.status()).clients).toBe(2);
  expect(await page.locator('.device-header').count()).toBe(1);

  // As when a tunnel to the Host's port breaks: it serves nothing, not even the page's own code.
  await web.context.route(`${web.origin()}/healthz*`, (route) => route.abort());
  await web.context.route(/sodium/, (route) => route.abort());
  await web.killHost();
  await web.startHost();
  await way('Connected by relay');
  await typed(page).toBe('Half a thought');
  web.model.script({ text: 'By the relay.' });
  await say(page, 'Hi');
  await row(page, 'By the relay.').waitFor();
  await editor(page).fill('Another half');

  await web.context.unrouteAll();
  await way('Connected directly');
  await isRelayed().toEqual([false]);
  await typed(page).toBe('Another half');

  // With its token refused, an open page goes on by the relay. A new link then keeps the pairing, past a reload.
  await web.cli.run(['daemon', 'restart', '--new-token']);
  await way('Connected by relay');
  await page.goto(`${page.url()}&token=${web.cli.host().linkToken}`);
  await way('Connected directly');
  await page.reload();
  await button(page, 'Devices').click();
  await page.getByText('or by relay if that fails').waitFor();
  await page.keyboard.press('Escape');
  await typed(page).toBe('Another half');
  expect(await page.locator('.device-header').count()).toBe(1);
});

test('a Device that is paired twice is one, and a link with another key for it is refused', async () => {
  const web = await startWeb();
  const relayUrl = await startRelay(web);
  const page = await visit(web, await invite(web, relayUrl));
  await titled(page, 'Start a Session');
  const [first] = await clientsOf(web);
  const link = await invite(web, relayUrl);
  await page.goto(link);
  await eventually(() => clientsOf(web)).toMatchObject([
    { clientId: expect.not.stringContaining(first.clientId), connected: true },
  ]);
  await titled(page, 'Start a Session');
  expect(await page.locator('.device-header').count()).toBe(1);

  await page.goto(link.replace(/\.[\w-]{43}\./, `.${'A'.repeat(43)}.`));
  await page.getByText('with another key').waitFor();
  await button(page, 'Back to your Devices').click();
  await titled(page, 'Start a Session');
});

test("a link for a relay that the page's policy does not allow is explained, and is not used up", async () => {
  const web = await startWeb();
  const page = await web.open();
  await button(page, 'Devices').click();
  const relayUrl = await startRelay(web);
  const link = await invite(web, relayUrl);
  await paste(page, link);
  await page.getByText(`policy does not let it connect to ${relayUrl}`).waitFor();
  await page.reload();
  await button(page, 'Devices').click();
  await paste(page, link);
  await eventually(() => clientsOf(web)).toHaveLength(1);
});
