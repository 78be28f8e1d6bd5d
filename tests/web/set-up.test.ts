import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { chunk } from '../support/mock-model.ts';
import { sidebar, titled, useWeb } from './browser.ts';
import { clientsOf, visit } from './devices-world.ts';
import { button, eventually, row, say } from './session-world.ts';

const startWeb = useWeb();

/** A server that lists two models and answers, for the key in `wants`. `keys` are all that it was sent. */
async function startServer(wants?: string) {
  const state = { wants, keys: new Set<string>(), url: '', stop: () => server.close().closeAllConnections() };
  const server = createServer(({ url, headers }, response) => {
    const key = headers.authorization?.replace('Bearer ', '');
    if (key) state.keys.add(key);
    if (state.wants && key !== state.wants) return response.writeHead(401).end('{"error":"Bad key"}');
    if (url === '/v1/models')
      return response.end(
        JSON.stringify({ data: [{ id: 'small' }, { id: 'large', context_length: 64_000 }] }),
      );
    if (url !== '/v1/chat/completions') return response.writeHead(404).end();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.end(`data: ${JSON.stringify(chunk({ content: 'Served.' }, 'stop'))}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(state.stop);
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return state;
}

test('a server is tried and saved, its key replaced from a failed turn, and no key follows its address', async () => {
  const [first, second, gone] = [await startServer('key-one'), await startServer(), await startServer()];
  gone.stop();
  const web = await startWeb({ config: { provider: undefined, providers: undefined } });
  const saved = async () => (await web.client.config.read()).value;
  const page = await web.open();
  const dialog = page.getByRole('dialog');
  const tryWith = async (label: string, value: string) => {
    await dialog.getByRole('textbox', { name: label }).first().fill(value);
    await page.keyboard.press('Enter');
  };
  const alerts = (text: string) => dialog.getByRole('alert').getByText(text).waitFor();

  await button(page, 'Set up a provider').click();
  await dialog.getByLabel('Provider').selectOption('');
  await dialog.getByLabel('Name').fill('mine');
  await tryWith('Address', gone.url);
  await alerts(`Nothing answers at ${gone.url}`);
  await tryWith('Address', first.url.replace('http://', ''));
  await alerts('It wants a key');
  expect(await saved()).toEqual({});
  await tryWith('API key', 'key-one');
  await dialog.getByRole('radio', { name: 'small mine window unknown · price unknown' }).waitFor();
  await dialog.getByRole('radio', { name: 'large mine 64K window' }).waitFor();
  await tryWith('Model', 'LAR');
  await page.getByText('No provider is chosen yet').waitFor({ state: 'detached' });
  expect(await saved()).toEqual({
    provider: 'mine',
    model: 'large',
    providers: { mine: { protocol: 'openai-chat', baseUrl: first.url } },
  });

  first.wants = 'key-two';
  await say(page, 'Hello');
  await button(page, 'Replace the key').click();
  expect(await page.locator('.run-end').innerText()).not.toMatch(/troupe auth|config\.json/);
  await tryWith('API key', 'key-two');
  await dialog.waitFor({ state: 'detached' });
  await say(page, 'Again');
  await row(page, 'Served.').waitFor();

  const move = { providers: { mine: { baseUrl: second.url } } };
  await expect(web.client.config.patch(move)).rejects.toThrow('would be sent to another address');
  await button(page, 'Model: large').click();
  await button(dialog, 'Providers and keys').click();
  await button(dialog, 'Edit').click();
  await tryWith('Address', second.url);
  await dialog.getByText('No key').waitFor();
  await web.client.runs.await((await web.submit('There')).runId);
  expect(await saved()).toMatchObject(move);
  expect([...second.keys]).toEqual([]);

  await button(dialog, 'Edit').click();
  await tryWith('API key', 'key-three');
  await button(dialog, 'Remove key').click();
  await button(page.getByRole('dialog', { name: 'Remove the key' }), 'Remove').click();
  await dialog.getByText('No key').waitFor();
  await button(dialog, 'Remove').click();
  await button(page.getByRole('dialog', { name: 'Remove mine' }), 'Remove').click();
  await dialog.getByText('None is set up yet').waitFor();
  expect(await saved()).toEqual({ providers: {} });
});

test('the picker has prices, and a default or a directory that does not count says so', async () => {
  const { url } = await startServer();
  const providers = { openai: { baseUrl: url, model: 'gpt-4o' } };
  const web = await startWeb({ config: { provider: 'openai', providers } });
  const { client, cli, projectId } = web;
  await client.auth.login({ provider: 'openai', key: 'a-key' });
  cli.write('.troupe/config.json', '{ "model": "small" }');
  await client.projects.setTrust(projectId, true);
  const page = await web.open({ session: undefined, project: projectId, section: 'config' });
  const dialog = page.getByRole('dialog');
  await page.getByText('the default is small of openai').waitFor();
  await button(page, 'Choose the default…').click();
  await dialog.getByRole('radio', { name: '128K window · $2.50 in, $10 out' }).waitFor();
  await dialog.getByRole('radio', { name: 'large' }).check();
  await button(dialog, 'Make default').click();
  await dialog.getByText(/does not count in this Project.*sets model to "small"/).waitFor();
  await page.keyboard.press('Escape');

  await button(page, 'Set a value…').click();
  await dialog.getByLabel('Key', { exact: true }).fill('provider');
  await dialog.getByLabel('Value').fill('opnai');
  await page.keyboard.press('Enter');
  await dialog.getByText('There is no provider named "opnai"').waitFor();
  await page.keyboard.press('Escape');
  await client.config.patch({ maxIterations: 77 });
  await page.getByRole('listitem', { name: 'maxIterations' }).getByText('77').waitFor();
  // Its key may be in a variable, which no save can take back.
  await expect(client.catalog.try({ provider: 'openai', baseUrl: web.model.url })).rejects.toThrow(
    'keeps its',
  );

  mkdirSync(join(cli.root, 'quokka'));
  await page.goto(`${web.origin()}/#`);
  await page
    .getByRole('button', { name: /directory/ })
    .first()
    .click();
  const path = dialog.getByLabel('Path');
  await path.fill(join(cli.root, 'wombat'));
  await page.keyboard.press('Enter');
  await dialog.getByRole('alert').getByText('nothing has that name').waitFor();
  await path.fill(join(cli.root, 'quo'));
  await button(dialog, 'quokka').waitFor();
  expect(await dialog.getByRole('alert').count()).toBe(0);
  await page.keyboard.press('Enter');
  await eventually(() => path.inputValue()).toBe(join(cli.root, 'quokka/'));
});

test('a Device is added by address, gets its token only after its proof, and is forgotten', async () => {
  const [here, there] = [await startWeb(), await startWeb()];
  await there.client.sessions.update(there.sessionId, { title: 'Over there' });
  const { token } = there.cli.host();
  const page = await here.open({ session: undefined });
  const sent: string[] = [];
  page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(String(payload))));
  const dialog = page.getByRole('dialog');
  const enter = async (label: string, value: string) => {
    await page.getByRole('textbox', { name: label }).fill(value);
    await page.keyboard.press('Enter');
  };

  await button(page, 'Devices').click();
  await dialog.getByText('by its address and token').click();
  await enter('Address', 'http://lan.test:1');
  await dialog.getByText('unencrypted').waitFor();
  await enter('Address', there.origin());
  await enter('Token', token);
  await dialog.getByText(`Add ${here.origin()} to allowedOrigins`).waitFor();
  await there.client.config.patch({ allowedOrigins: [here.origin()] });
  await enter('Token', 'not-its-token');
  await dialog.getByText('so it was not sent').waitFor();
  await enter('Token', token);
  await sidebar(page).getByText('Over there').waitFor();
  expect(await page.evaluate('JSON.stringify([localStorage, sessionStorage])')).not.toContain(token);

  await page.reload();
  await titled(page, 'needs its token');
  await enter('Token', `${there.origin()}/#token=${there.cli.host().linkToken}`);
  await sidebar(page).getByText('Over there').waitFor();
  await there.killHost();
  await there.startHost();
  await there.client.sessions.update(there.sessionId, { title: 'Over there still' });
  await sidebar(page).getByText('Over there still').waitFor();
  expect(sent.join()).not.toContain(token);
  await button(page, 'Devices').click();
  await button(dialog, 'Forget').click();
  await button(page.getByRole('dialog', { name: 'Forget' }), 'Forget').click();
  await sidebar(page).getByText('Over there').waitFor({ state: 'detached' });
  await eventually(async () => (await here.client.config.read()).value.directDevices).toBeUndefined();
  await expect(here.client.config.patch({ directDevices: ['http://a; script-src *'] })).rejects.toThrow(
    'no path',
  );
});

test('a used link is taken off the screen, and a phone that was revoked with the relay down learns of it', async () => {
  const web = await startWeb();
  const relay = web.cli.start(['relay', '--listen', '127.0.0.1:0']);
  await relay.shows('\n');
  const relayUrl = /http:\S+/.exec(relay.seen.stdout)![0];
  const page = await web.open();
  await button(page, 'Devices').click();
  await button(page, 'Pair another client').click();
  await page.getByLabel('Relay', { exact: true }).fill(relayUrl);
  await page.keyboard.press('Enter');
  const link = page.getByLabel('Link', { exact: true });
  const phone = await visit(web, await link.inputValue());
  await page.getByText('is paired.').waitFor();
  expect(await link.count()).toBe(0);
  await sidebar(phone).getByText('New Session').first().waitFor();

  relay.child.kill();
  await eventually(async () => (await clientsOf(web))[0].connected).toBe(false);
  await web.client.devices.revoke((await clientsOf(web))[0].clientId);
  web.cli.start(['relay', '--listen', new URL(relayUrl).host]);
  await titled(phone, 'This browser is no longer paired');
  expect(await sidebar(phone).getByText('New Session').count()).toBe(0);
});
