import { expect, test, vi } from 'vitest';
import { useWeb } from './browser.ts';
import { watchCalls } from './calls.ts';
import { editor, give, pane, row, say, typed } from './session-world.ts';

vi.setConfig({ testTimeout: 90_000 });
const startWeb = useWeb();

/** Stands between the page and the test's own Host, and loses the next submit or its answer. */
async function startLossy() {
  const web = await startWeb();
  const link = { lose: '', hangsUp: true, inputIds: [] as string[] };
  await web.context.routeWebSocket(/./, (page) => {
    const host = watchCalls(page, web.cli.host(), (frame, passOn) => {
      const call = [JSON.parse(frame)].flat().find(({ method }) => method === 'inputs.submit');
      const lose = call && link.lose;
      if (call) link.inputIds.push(call.params.inputId);
      if (lose !== 'submit') passOn();
      if (!lose) return;
      link.lose = '';
      host.onMessage(() => link.hangsUp && page.close());
      if (lose === 'submit' && link.hangsUp) page.close();
    });
  });
  return { ...web, link };
}

test('each Session has its own draft, which outlives a reload', async () => {
  const { open, client, projectId } = await startWeb();
  const page = await open();
  await editor(page).fill('half a\nthought');
  await page.reload();
  await typed(page).toBe('half a\nthought');
  await typed(await open({ session: (await client.sessions.create({ projectId })).id })).toBe('');
});

test('a refused submit comes back, with its image and the cause', async () => {
  const page = await (await startWeb()).open();
  await give(page, 'paste', 'image/png', btoa('?PNG, and no picture'));
  await page.locator('.editor img').waitFor();
  await say(page, 'Look');
  await pane(page).getByText('is not an image').waitFor();
  await typed(page).toBe('Look');
  await page.locator('.editor img').waitFor();
});

test('a submit whose answer was lost counts once', async () => {
  const { open, link, model } = await startLossy();
  const page = await open();
  link.lose = 'answer';
  await say(page, 'Once');
  await row(page, 'Completed').waitFor();
  await page.getByRole('region', { name: 'Queue' }).waitFor({ state: 'detached' });
  await typed(page).toBe('');
  expect([link.inputIds.length, model.requests.length]).toEqual([1, 1]);
});

test.each(['connection', 'page'])(
  'a submit that was lost with the %s comes back, and keeps its id',
  async (lost) => {
    const { open, link } = await startLossy();
    const page = await open();
    Object.assign(link, { lose: 'submit', hangsUp: lost === 'connection' });
    await say(page, 'Again');
    if (lost === 'page') {
      await page.getByText('Sending').waitFor();
      await page.reload();
    }
    await typed(page).toBe('Again');
    await editor(page).press('Enter');
    await row(page, 'Completed').waitFor();
    expect(link.inputIds).toEqual([link.inputIds[0], link.inputIds[0]]);
  },
);
