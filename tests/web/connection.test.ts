import { expect, test } from 'vitest';
import { titled, useWeb } from './browser.ts';

const startWeb = useWeb();
const banner = (page) => page.getByRole('alert').filter({ hasText: 'The Host is lost' });

test('the token leaves the address bar, and a reload and a second tab still work', async () => {
  const web = await startWeb();
  const page = await web.open();
  await titled(page, 'New Session');
  expect(page.url()).toBe(`${web.origin()}/#session=${web.sessionId}`);
  await page.reload();
  await titled(page, 'New Session');
  await titled(await web.open({ token: undefined }), 'New Session');
  // A stale link does not cost the browser its good token.
  await titled(await web.open({ token: 'stale' }), 'New Session');
});

test('the file that `troupe web` gives a browser leads to the Session', async () => {
  const web = await startWeb();
  // With no opener on the PATH, no real browser is started.
  const { stderr } = await web.cli.run(['web', '--session', web.sessionId], {
    env: { PATH: web.cli.workDir },
  });
  expect(stderr).toContain('paste the link');
  const page = await web.context.newPage();
  await page.goto(`file://${web.cli.homeDir}/profiles/default/open.html`);
  await titled(page, 'New Session');
});

test('a wrong or replaced token says what to do, and a new link mends every tab', async () => {
  const web = await startWeb();
  const page = await web.open({ token: 'wrong' });
  await titled(page, 'This page needs a new link');
  await page.getByText('troupe web').waitFor();
  await page.goto(`${page.url()}&token=${web.cli.host().token}`);
  await titled(page, 'New Session');
  expect(page.url()).not.toContain('token');

  await web.cli.run(['daemon', 'restart', '--new-token']);
  await titled(page, 'This page needs a new link');
  await web.open();
  await titled(page, 'New Session');
});

test('a Host that is lost before the first connection is waited for', async () => {
  const web = await startWeb();
  await web.context.route(
    '**/healthz?*',
    async (route) => {
      await web.killHost();
      await route.continue();
    },
    { times: 1 },
  );
  const page = await web.open();
  await titled(page, "The Host can't be reached");
  await web.startHost();
  // It never reached the Host that its link was for.
  await titled(page, 'This page needs a new link');
  await web.open();
  await titled(page, 'New Session');
});

test('an open page outlives a killed Host, readable meanwhile and live again after', async () => {
  const web = await startWeb();
  web.model.script({ text: 'Said before the kill.' }, { text: 'Said after it.' });
  await web.client.runs.await((await web.submit('First')).runId);
  const page = await web.open();
  await page.getByText('Said before the kill.', { exact: true }).waitFor();

  await web.killHost();
  await banner(page).waitFor();
  expect(await page.getByText('Said before the kill.', { exact: true }).isVisible()).toBe(true);
  await expect.poll(() => page.title()).toBe('⚠ First · Troupe');

  await web.startHost();
  await banner(page).waitFor({ state: 'detached' });
  await web.client.sessions.update(web.sessionId, { title: 'Renamed since' });
  await page.getByRole('link', { name: 'Renamed since' }).waitFor();
  await web.submit('Second');
  await page.getByText('Said after it.', { exact: true }).waitFor();
});
