import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer } from 'node:tls';
import type { Page } from 'playwright-core';
import { onTestFinished } from 'vitest';
import type { useWeb } from './browser.ts';

type Web = Awaited<ReturnType<ReturnType<typeof useWeb>>>;

/** The built `troupe relay`, which ends with the test. */
export async function startRelay({ cli }: Web) {
  const relay = cli.start(['relay', '--listen', '127.0.0.1:0']);
  await relay.shows('\n');
  return /http:\S+/.exec(relay.seen.stdout)![0];
}

/** The same link by HTTPS, through a proxy whose certificate the browser must be told to take. */
export async function behindTls({ cli }: Web, link: string) {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(cli.root, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=relay'.split(' ');
  execFileSync('openssl', [...request, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const { origin, port } = new URL(link);
  const proxy = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (near) =>
    pipeline(near, connect(Number(port), '127.0.0.1'), near, () => {}),
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  return link.replace(origin, `https://127.0.0.1:${(proxy.address() as AddressInfo).port}`);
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
