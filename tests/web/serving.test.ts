import { expect, it } from 'vitest';
import { useWeb } from './browser.ts';

const startWeb = useWeb();

it('shows a Session under the strict policy', async () => {
  const web = await startWeb();
  const page = await web.open({ inspector: '1' });
  await page.getByRole('main').waitFor();
  expect(await page.title()).toContain('Troupe');
});
