import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { RelayTransport } from '../../src/client/index.ts';
import { connectThrough } from '../relay/world.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';

const built = useBuild();

test('relay, pair, devices and revoke', async () => {
  const cli = createCli(built);
  const env = { TROUPE_RELAY_TOKEN: 'let-me-in' };
  const relay = cli.start(['relay', '--listen', '127.0.0.1:0'], { env });
  await relay.shows('\n');
  const url = /http:\S+/.exec(relay.seen.stdout)![0];
  const page = await fetch(url);
  expect(page.headers.get('content-security-policy')).toContain("connect-src 'self';");
  expect(await page.text()).toContain('<title>');
  expect(await cli.run(['pair'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--relay') });

  const { stdout: link, stderr } = await cli.run(['pair', '--relay', url], { env });
  expect(stderr).toContain('10 minutes');
  const phone = await connectThrough(await RelayTransport.pair(link, { name: 'my \x1b[2Jphone' }));
  const listed = await cli.run(['devices']);
  expect(listed.stdout).toMatch(/^ID +PAIRED +CONNECTED +NAME\n\S{8} .* yes +my \\u001b\[2Jphone\n$/);
  expect(listed.stderr).toContain(`is connected to ${url}`);

  expect(await cli.run(['devices', 'revoke', ''])).toMatchObject({
    stderr: expect.stringContaining('No paired'),
  });
  expect(await cli.run(['devices', 'revoke', '-hq_7Zk'])).toMatchObject({
    stderr: expect.stringContaining('No paired client goes by "-hq_7Zk"'),
  });
  const id = listed.stdout.split('\n')[1].slice(0, 8);
  expect(await cli.run(['devices', 'revoke', id])).toMatchObject({ code: 0 });
  await expect(phone.host.status()).rejects.toMatchObject({ code: 'unauthorized' });

  relay.child.kill('SIGTERM');
  expect(await relay.done).toMatchObject({ code: 0, stderr: '' });
  expect(existsSync(join(cli.homeDir, 'relay.db'))).toBe(true);
});

test.each([
  [['--listen', 'nowhere'], '--listen'],
  [['--max-connections', '0'], 'whole number'],
  [['--nats', 'nats://'], 'HOST:PORT'],
  [['--nats', 'nats://127.0.0.1', '--data', 'a.db'], '--data'],
])('relay %j is a usage error', async (flags, words) => {
  const ended = await createCli(built).run(['relay', ...flags]);
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(words) });
});
