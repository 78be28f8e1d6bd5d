import type { Page } from 'playwright-core';
import { expect, test, vi } from 'vitest';
import { titled, useWeb } from './browser.ts';
import { watchCalls } from './calls.ts';
import { asks, button, eventually, pane, row, say, typed } from './session-world.ts';

vi.setConfig({ testTimeout: 120_000 });
const startWeb = useWeb();
const refusal = (within) => within.getByText('The Host is out of reach');
const banner = (page: Page) => page.getByText('Reconnecting…').first();

/** Stands between the page and the test's own Host. It can cut the line, or keep a method's calls from the Host. */
async function startOnLine(options?: Parameters<typeof startWeb>[0]) {
  const web = await startWeb(options);
  const line = { isUp: true, swallows: '', methods: [] as string[], hangUp() {} };
  await web.context.routeWebSocket(/./, (socket) => {
    if (!line.isUp) return socket.close();
    line.hangUp = () => void socket.close();
    watchCalls(socket, web.cli.host(), (frame, passOn) => {
      const methods = [JSON.parse(frame)].flat().map(({ method }) => method);
      line.methods.push(...methods);
      if (!methods.includes(line.swallows)) passOn();
    });
  });
  const page = await web.open();
  return {
    ...web,
    page,
    line,
    async cut() {
      line.isUp = false;
      line.hangUp();
      await banner(page).waitFor();
      line.methods = [];
    },
    async mend() {
      Object.assign(line, { isUp: true, swallows: '' });
      await page.locator('.session-pane[data-live=true]').waitFor();
    },
  };
}

test('whatever is done while the Host is away is refused at once, and never happens later', async () => {
  const { page, line, cut, mend, model, client, sessionId, cli } = await startOnLine(asks);
  model.script({ text: 'Hello.' }, { tools: [{ name: 'write', input: { path: 'a.txt', content: 'a' } }] });
  await say(page, 'First');
  await row(page, 'Hello.').waitFor();
  await pane(page).getByText('Completed', { exact: true }).waitFor();
  await say(page, 'Second');
  await button(page, 'Allow once').waitFor();
  await cut();

  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: /^Delete/ }).click();
  await button(dialog, 'Delete').click();
  await refusal(dialog).waitFor();
  await button(dialog, 'Cancel').click();

  const message = pane(page).locator('.message');
  for (const act of [
    () => button(row(page, 'First'), 'Retry').click(),
    () => button(row(page, 'First'), 'Rewind').click(),
    () => button(row(page, 'Hello.'), 'Fork').click(),
    () => page.getByLabel('Permission mode').selectOption('plan'),
    () => page.getByRole('button', { name: /^Stop/ }).click(),
    () => say(page, 'Third'),
  ]) {
    if (await message.isVisible()) await button(message, 'Dismiss').click();
    await act();
    await refusal(message).waitFor();
  }
  await typed(page).toBe('Third');
  await button(page, 'Allow once').click();
  await refusal(page.locator('.prompt')).waitFor();
  await page.getByRole('button', { name: /^New Session in/ }).click();
  await eventually(() => refusal(page).count()).toBe(3);

  await mend();
  await eventually(() => refusal(page).count()).toBe(0);
  await button(page, 'Reject').click();
  await row(page, 'Not run').waitFor();
  const writes = /delete|fork|rewind|updateSettings|cancel$|submit|create|respond/;
  expect(line.methods.filter((it) => writes.test(it))).toEqual(['interactions.respond']);
  expect(cli.has('a.txt')).toBe(false);
  expect((await client.sessions.list({})).sessions).toMatchObject([{ id: sessionId }]);
});

test('what is on the wire has no Cancel, and is not sent again after an outage', async () => {
  const { page, line, cut, mend, model, client } = await startOnLine();
  model.script({ text: 'Hello.' });
  await say(page, 'First');
  await pane(page).getByText('Completed', { exact: true }).waitFor();

  line.swallows = 'sessions.delete';
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: /^Delete/ }).click();
  await button(dialog, 'Delete').click();
  await dialog.getByText("Closing won't stop it").waitFor();
  expect(await button(dialog, 'Cancel').count()).toBe(0);
  await button(dialog.locator('.dialog-actions'), 'Close').click();

  line.swallows = 'sessions.forkSession';
  await button(row(page, 'First'), 'Retry').click();
  await eventually(() => line.methods).toContain('sessions.forkSession');
  await cut();
  await page.getByText(/earlier action.*may or may not have been done/).waitFor();
  await pane(page).getByText('may or may not have been done').waitFor();
  await mend();
  await say(page, 'Second');
  await eventually(() => model.requests.length).toBe(2);
  expect(line.methods).not.toContain('sessions.forkSession');
  expect((await client.sessions.list({})).sessions).toHaveLength(1);
});

test('a dialog keeps what was typed, a title is more than spaces, and a double click makes one Session', async () => {
  const { open, client, sessionId } = await startWeb();
  await client.sessions.update(sessionId, { title: 'Kept' });
  const page = await open();
  const dialog = page.getByRole('dialog');
  const rename = page.getByRole('button', { name: /^Rename/ });
  await rename.click();
  await page.mouse.click(5, 5);
  await dialog.waitFor({ state: 'detached' });

  await rename.click();
  await dialog.getByLabel('Title').fill('   ');
  await page.mouse.click(5, 5);
  await button(dialog, 'Rename').click();
  await dialog.getByText('needs more than spaces').waitFor();
  await page.keyboard.press('Escape');
  await titled(page, 'Kept');

  // The second click comes once the first has been answered.
  await page.getByRole('button', { name: /^New Session in/ }).click();
  await titled(page, 'New Session');
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await say(page, 'Go');
  await pane(page).getByText('Completed', { exact: true }).waitFor();
  expect((await client.sessions.list({})).sessions).toHaveLength(2);
});

test('a part that is first opened while the Host is down waits for it, and the page stays', async () => {
  const web = await startWeb();
  const page = await web.open();
  await titled(page, 'New Session');
  await web.killHost();
  await banner(page).waitFor();
  await say(page, '/help');
  await refusal(pane(page)).waitFor();
  await typed(page).toBe('/help');
  await button(page, 'Preferences').click();
  await page.getByRole('dialog').getByText('This opens once the Host is back.').waitFor();
  await web.startHost();
  await page.getByRole('dialog').getByLabel('Theme').waitFor();
  expect(await page.locator('.command-card').count()).toBe(0);
});
