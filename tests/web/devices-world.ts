import type { Page } from 'playwright-core';
import type { useWeb } from './browser.ts';

type Web = Awaited<ReturnType<ReturnType<typeof useWeb>>>;

/** The built `troupe relay`, which ends with the test. */
export async function startRelay({ cli }: Web) {
  const relay = cli.start(['relay', '--listen', '127.0.0.1:0']);
  await relay.shows('\n');
  return /http:\S+/.exec(relay.seen.stdout)![0];
}

export const invite = async ({ client }: Web, relayUrl: string) =>
  (await client.devices.pair({ relayUrl })).link;
export const clientsOf = async ({ client }: Web) => (await client.devices.list()).clients;

export async function visit({ context }: Web, url: string) {
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

export async function paste(page: Page, link: string) {
  await page.getByLabel('Pairing link').fill(link);
  await page.keyboard.press('Enter');
}
