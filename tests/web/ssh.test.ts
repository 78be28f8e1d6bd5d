import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { needsSshd, startSshd } from '../support/sshd.ts';
import { useWeb } from './browser.ts';
import { eventually, row, say } from './session-world.ts';

needsSshd();
const startWeb = useWeb();
const built = useBuild();

async function serve() {
  const web = await startWeb();
  const sshd = await startSshd(built, web.cli);
  const args = ['web', '--ssh', 'far', '--no-open', '--session', web.sessionId];
  const server = createCli(built).start(args, { env: sshd.env });
  await server.shows('Ctrl-C');
  await server.shows('token=');
  return { ...web, sshd, server, link: server.seen.stdout.trim(), page: await web.context.newPage() };
}

test('the page reaches a far Host with a token of its own, through a cut, until Ctrl-C', async () => {
  const { cli, model, sshd, server, link, page } = await serve();
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect(link).not.toContain(cli.host().token);
  model.script({ text: 'From afar.' }, { text: 'And again.' });
  await page.goto(link);
  await say(page, 'Hello');
  await row(page, 'From afar.').waitFor();

  sshd.onLogin('until [ -e back ]; do sleep 0.1; done');
  sshd.cut();
  await page.getByText('Reconnecting…').first().waitFor();
  // The page gives up on this try, and its next one gets the link.
  await page.waitForEvent('websocket', (socket) => socket.url().includes('127.0.0.1'));
  writeFileSync(join(cli.root, 'back'), '');
  await page.getByText('Reconnecting…').first().waitFor({ state: 'hidden' });
  await say(page, 'Once more');
  await row(page, 'And again.').waitFor();

  server.child.kill('SIGINT');
  expect((await server.done).code).toBe(0);
  await eventually(sshd.connections).toBe(0);
  expect((await cli.run(['daemon', 'status'])).code).toBe(0);
});

test("a refused login is said in the page's words and the terminal's", async () => {
  const { sshd, server, link, page } = await serve();
  sshd.write('authorized_keys', []);
  await page.goto(link);
  await page.getByText('far refused the SSH login').waitFor();
  await server.shows('far refused the SSH login');
});
