import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sidebar, titled, useWeb } from './browser.ts';
import { invite, paste, startRelay } from './devices-world.ts';
import { asks, button, eventually } from './session-world.ts';

const startWeb = useWeb();
const write = { tools: [{ name: 'write', input: { path: 'a', content: 'a' } }] };
const mark = (page, name: string) => page.getByRole('link', { name, exact: true });
const part = (page, name: string) => page.getByRole('main').getByRole('region', { name, exact: true });

test('the start screen has who waits, works or ended unseen on each Device, and takes the answers', async () => {
  const [here, there] = [await startWeb(asks), await startWeb(asks)];
  const { client, projectId } = here;
  const relayUrl = await startRelay(here);
  await invite(here, relayUrl);
  const page = await here.open();
  await button(page, 'Devices').click();
  await paste(page, await invite(there, relayUrl));
  await sidebar(page).getByRole('link', { name: 'New Session' }).nth(1).waitFor();
  await page.goto(`${here.origin()}/#session=${here.sessionId}`);
  await titled(page, 'New Session');
  await page.keyboard.press('ControlOrMeta+b');

  // A turn is seen where its Session is on the screen, and not while the tab is hidden.
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  const unseen = async () => (await client.sessions.awaitChange()).unseenIds;
  const say = async (text: string) => client.runs.await((await here.submit(text)).runId);
  await say('Watched');
  expect(await unseen()).toEqual([]);
  await setHidden(true);
  await eventually(() => say('Again').then(unseen)).toEqual([here.sessionId]);
  await setHidden(false);
  await eventually(unseen).toEqual([]);

  const flow = await client.sessions.create({ projectId });
  const definition = { name: 'audit', steps: [{ id: 'fix', prompt: 'Fix it', approval: true }] };
  await client.workflows.start({ sessionId: flow.id, requestId: 'w', definition });
  there.model.script(write, { text: 'It is written.' });
  await there.submit('Write far away');
  await mark(page, 'Inbox: 2 waiting').click();
  const waiting = part(page, 'Waiting for you');
  await waiting.getByRole('link', { name: /Workflow audit/ }).waitFor();
  await waiting.getByText('Fix it').waitFor();
  await button(waiting, 'Allow once').waitFor();
  await button(waiting, 'Allow once').click();
  const ended = part(page, 'Ended unseen');
  await ended
    .getByRole('link', {
      name: /Write far away Done project · on .* cost unknown.*It is written. 1 file changed/,
    })
    .waitFor();

  here.model.script({ hold: new Promise(() => {}) });
  await button(waiting, 'Approve').click();
  await part(page, 'Working').getByText('Workflow audit').waitFor();
  await button(page, 'Mark as seen').click();
  await mark(page, 'Inbox').waitFor();
  await there.killHost();
  await page.getByText(/is not connected\. Its Sessions are/).waitFor();
});

test('look-alikes are told apart and found, and on a phone the sidebar follows and closes', async () => {
  const web = await startWeb({ viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true });
  const { client, projectId, sessionId } = web;
  const { sessions } = client;
  const say = async (text: string) => client.runs.await((await web.submit(text)).runId);
  web.model.script({ text: 'The quokka ate a fig' }, { text: 'Done.' }, { text: 'Done.' });
  await say('Name an animal');
  const [, { historyBoundary }] = (await sessions.readHistory(sessionId)).items;
  await sessions.forkSession(sessionId, { historyBoundary });
  for (const text of ['Try red', 'Try blue']) {
    await say(text);
    const { items } = await sessions.readHistory(sessionId);
    const { historyBoundary } = items[1];
    await sessions.rewindSession(sessionId, { historyBoundary, expectedHead: items.at(-1).id });
  }
  mkdirSync(join(web.cli.root, 'other/project'), { recursive: true });
  const other = await client.projects.register(join(web.cli.root, 'other/project'));
  await sessions.archive((await sessions.create({ projectId: other.projectId, title: 'Old chore' })).id);
  for (let at = 0; at < 10; at++)
    for (const id of [projectId, other.projectId]) await sessions.create({ projectId: id, title: 'Chore' });

  const page = await web.open({ session: undefined });
  const dialog = page.getByRole('dialog');
  await mark(page, 'Inbox: 1 ended').waitFor();
  await button(page, 'Sidebar').click();
  await sidebar(page).getByRole('button', { name: 'Search' }).click();
  await dialog.getByRole('textbox').fill('chore');
  await dialog.getByRole('link', { name: 'Old chore other/project · archived' }).waitFor();
  expect(await dialog.getByRole('link').count()).toBe(21);
  await dialog.getByRole('textbox').fill('fig quokka');
  await dialog.getByRole('link', { name: /Name an animal .*fork/ }).waitFor();
  await dialog.getByRole('link').filter({ hasNotText: 'fork' }).click();
  await titled(page, 'Name an animal');
  await mark(page, 'Inbox').waitFor();

  // It is older than the first page of its list.
  const current = sidebar(page).locator('[aria-current]');
  const isInSight = () =>
    current.evaluate((link) => {
      const { x, y, height } = link.getBoundingClientRect();
      return link.contains(document.elementFromPoint(x + 40, y + height / 2));
    });
  await button(page, 'Sidebar').click();
  await eventually(isInSight).toBe(true);
  await current.click();
  await sidebar(page).waitFor({ state: 'hidden' });

  await page.getByRole('button', { name: 'Branches' }).click();
  for (const text of ['You: Try red', 'You: Try blue']) await page.getByText(text).waitFor();
  expect(await button(page, 'Delete').count()).toBe(0);
  await button(page, 'More').click();
  const [archive, remove] = await Promise.all(
    ['Archive', 'Delete'].map((it) => button(dialog, it).boundingBox()),
  );
  expect(remove.y - archive.y - archive.height).toBeGreaterThan(44);
  await page.keyboard.press('Escape');

  await page.setViewportSize({ width: 1000, height: 360 });
  for (let step = 0; step < 9; step++) {
    const before = await current.getAttribute('href');
    await page.keyboard.press('Alt+ArrowDown');
    await eventually(() => current.getAttribute('href')).not.toBe(before);
    await eventually(isInSight).toBe(true);
  }
});
