import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../support/mock-model.ts';
import { narrow, sidebar, titled, useWeb } from './browser.ts';

const startWeb = useWeb();
const press = (within, name: string) => within.getByRole('button', { name, exact: true }).click();
const listed = (page, name: string) => sidebar(page).getByRole('list').getByRole('link', { name });
const eventually = (probe) => expect.poll(probe, { timeout: 15_000 });
const markup = '<img src=x onerror=alert(1)>';

test('a picked directory gets a Session, which is renamed, archived and deleted; markup stays text', async () => {
  const web = await startWeb();
  const workDir = join(web.cli.root, markup);
  mkdirSync(workDir);
  const page = await web.open({ session: undefined });
  const dialog = page.getByRole('dialog');
  await page.getByRole('button', { name: 'Choose a directory' }).click();
  await dialog.getByLabel('Path').fill('~/nowhere');
  await press(dialog, 'Start a Session here');
  await dialog.getByRole('alert').getByText('is no directory').waitFor();
  await dialog.getByLabel('Path').fill('~/<');
  await press(dialog, markup);
  await press(dialog, 'Start a Session here');
  await titled(page, 'New Session');
  const { projectId } = (await web.client.projects.list()).find((project) => project.workDir === workDir);

  await press(page, 'Rename');
  await page.keyboard.type(`<b>${markup}\n`);
  await titled(page, `<b>${markup}`);
  await listed(page, `<b>${markup}`).waitFor();
  expect(await page.locator('img[src=x], b').count()).toBe(0);

  await press(page, 'Archive');
  await listed(page, markup).waitFor({ state: 'detached' });
  await press(page, 'Archived');
  await listed(page, markup).waitFor();
  await press(page, 'Unarchive');
  await press(page, 'Archived');
  await listed(page, markup).waitFor();

  await press(page, 'Delete');
  await press(dialog, 'Delete');
  await titled(page, 'Start a Session');
  expect((await web.client.sessions.list({ projectId })).sessions).toEqual([]);
  await page.goBack();
  await titled(page, 'There is no such Session');
  await press(page, 'Forget Project');
  await sidebar(page).getByText(markup).waitFor({ state: 'detached' });
});

test('the list follows other clients, pages, and is walked by keyboard', async () => {
  const web = await startWeb();
  const page = await web.open();
  await listed(page, 'New Session').waitFor();
  for (let at = 0; at < 10; at++)
    await web.client.sessions.create({ projectId: web.projectId, title: `Task ${at}` });
  await listed(page, 'Task 9').waitFor();
  expect(await listed(page, 'Task').count()).toBe(8);
  await press(page, 'Show older');
  await listed(page, 'Task 0').click();
  await titled(page, 'Task 0');
  await page.keyboard.press('Alt+ArrowUp');
  await titled(page, 'Task 1');

  await page.keyboard.press('ControlOrMeta+/');
  await page.getByRole('dialog', { name: 'Keyboard shortcuts' }).waitFor();
  await page.keyboard.press('Escape');
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  await page.keyboard.press('ControlOrMeta+Shift+O');
  await titled(page, 'New Session');
  await page.keyboard.press('ControlOrMeta+i');
  expect(page.url()).toContain('inspector=1');
});

test('a Session that is not open is marked as it works and waits, and notifies', async () => {
  const web = await startWeb({ config: { permissionMode: 'ask' } });
  // A headless browser always has the focus, and shows no notifications.
  await web.context.addInitScript(() => {
    document.hasFocus = () => false;
    globalThis.shown = [];
    globalThis.Notification = class {
      static requestPermission = async () => 'granted';
      constructor(title, { body }) {
        globalThis.shown.push(`${title}: ${body}`);
      }
    };
  });
  const page = await web.open({ session: undefined });
  await press(page, 'Preferences');
  await page.getByLabel('Notify me').click();
  await page.keyboard.press('Escape');

  let release;
  const hold = new Promise((resolve) => (release = resolve));
  web.model.script({ hold, tools: [{ name: 'write', input: { path: 'a', content: 'a' } }] });
  const { runId } = await web.submit('Write it');
  await listed(page, 'Write it Working').waitFor();
  await eventually(() => page.title()).toBe('● Troupe');
  release();
  await listed(page, 'Write it Needs you').waitFor();
  await eventually(() => page.title()).toBe('(1) Troupe');
  await web.client.runs.stop(runId);
  await eventually(() => page.title()).toBe('Troupe');
  await eventually(() => page.evaluate('shown')).toEqual([
    'Write it: It is waiting for your answer.',
    'Write it: The turn was interrupted.',
  ]);

  // A workflow is an agent, which counts only as a part of its Session.
  await page.evaluate('shown.length = 0');
  const definition = { name: 'audit', steps: [{ id: 'fix', prompt: 'Fix', approval: true }] };
  const flow = await web.client.workflows.start({ sessionId: web.sessionId, requestId: 'w', definition });
  await listed(page, 'Write it Needs you').waitFor();
  await eventually(() => page.title()).toBe('(1) Troupe');
  await web.client.workflows.stop(flow.runId);
  await eventually(() => page.evaluate('shown')).toEqual([
    'Write it: It is waiting for your answer.',
    'Write it: Its agents and workflows have ended.',
  ]);
});

test('search finds words in another Session, and opens it at the hit', async () => {
  const web = await startWeb();
  const other = await web.client.sessions.create({ projectId: web.projectId });
  web.model.script({ text: `The quokka is ${markup}` });
  await web.client.runs.await((await web.submit('Name an animal', other.id)).runId);
  const page = await web.open();
  await titled(page, 'New Session');
  await page.keyboard.press('ControlOrMeta+k');
  const dialog = page.getByRole('dialog');
  await page.keyboard.type('wombat');
  await dialog.getByText('Nothing matches').waitFor();
  await dialog.getByRole('textbox').fill('QUOKKA');
  await dialog.getByText(`The quokka is ${markup}`).waitFor();
  await page.keyboard.press('Enter');
  await titled(page, 'Name an animal');
  const { items } = await web.client.sessions.readHistory(other.id);
  expect(new URL(page.url()).hash).toBe(`#session=${other.id}&item=${items.at(-1).id}`);

  await page.goBack();
  await titled(page, 'New Session');
  await page.keyboard.press('ControlOrMeta+k');
  await page.keyboard.type('quokka\n');
  await titled(page, 'Name an animal');
});

test('with no provider the page sets one up, and its Runs have the PATH of the Host', async () => {
  const web = await startWeb({ config: { provider: undefined, permissionMode: 'full-access' } });
  const page = await web.open();
  await press(page, 'Set up a provider');
  await page.getByRole('dialog').getByRole('combobox').selectOption('mock');
  await press(page, 'Try and save');
  // The mock has no list of models.
  await press(page, 'Save anyway');
  await press(page, 'Make default');
  await page.getByText('No provider is chosen yet').waitFor({ state: 'detached' });

  web.model.script(
    { tools: [{ name: 'bash', input: { command: 'echo "$PATH"' } }] },
    { text: 'That is it.' },
  );
  await page.getByRole('main').locator('textarea').fill('Show the PATH');
  await page.keyboard.press('Enter');
  await page.getByText('That is it.', { exact: true }).waitFor();
  expect(textOf(web.model.requests.at(-1).messages.at(-1))).toContain(web.cli.env.PATH);
});

test('on a phone the sidebar is a drawer, and a chosen theme lasts', async () => {
  const web = await startWeb({ viewport: narrow, colorScheme: 'light' });
  await web.client.sessions.create({ projectId: web.projectId, title: 'A very long title '.repeat(10) });
  const page = await web.open();
  await titled(page, 'New Session');
  expect(await sidebar(page).isVisible()).toBe(false);
  await press(page, 'Sidebar');
  await page.keyboard.press('Escape');
  await eventually(() => page.evaluate('document.activeElement.ariaLabel')).toBe('Sidebar');
  await press(page, 'Sidebar');
  await press(page, 'Preferences');
  await page.getByLabel('Theme').selectOption('dark');
  await page.keyboard.press('Escape');
  await listed(page, 'A very long title').click();
  await sidebar(page).waitFor({ state: 'hidden' });
  await page.reload();
  await titled(page, 'A very long title');
  expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(21, 23, 27)');
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(narrow.width);
});

test("beside the inspector, a Session's buttons stay clear of the sidebar", async () => {
  const web = await startWeb({ viewport: { width: 1200, height: 800 } });
  await web.client.runs.await((await web.submit('Go')).runId);
  const page = await web.open();
  await page.getByText('Inspector', { exact: true }).click();
  await page.getByText('Timeline', { exact: true }).waitFor();
  const [side, first] = await Promise.all(
    [sidebar(page), page.getByRole('button', { name: 'Agents' })].map((it) => it.boundingBox()),
  );
  expect(first!.x).toBeGreaterThanOrEqual(side!.x + side!.width);
});
