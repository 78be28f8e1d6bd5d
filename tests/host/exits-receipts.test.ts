import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readClientExits } from '../../src/client/node.ts';
import { limits } from '../../src/contract/limits.ts';
import { eventually, openWorld } from '../proof/endings.ts';
import { leave, me, requestId, verdict } from './exits-world.ts';

describe('receipts', () => {
  test('need an identity, and a wrong secret reads none', async () => {
    const host = await openWorld();
    const { homeDir } = host;
    await leave(await host.connect(me));
    await expect(host.client.lifecycle.requestExit({ requestId })).rejects.toMatchObject({
      code: 'unauthorized',
    });
    const short = { clientInfo: { instanceId: 'me', instanceSecret: 'short' } };
    await expect(host.connect(short)).rejects.toMatchObject({ code: 'invalid_params' });

    const wrong = { clientInfo: { instanceId: 'me', instanceSecret: 'x'.repeat(32) } };
    const stranger = await host.connect(wrong);
    await expect(stranger.lifecycle.readExit(requestId)).rejects.toMatchObject({ code: 'not_found' });
    await expect(stranger.actors.exit(requestId)).rejects.toMatchObject({ code: 'not_found' });
    expect(await readClientExits({ homeDir, profile: 'default', ...wrong })).toEqual([]);
    expect(await readClientExits({ homeDir, profile: 'default', ...me })).toHaveLength(1);
  });

  test('leave the secret in no file', async () => {
    const host = await openWorld();
    await leave(await host.connect(me));
    await host.crash();
    const files = readdirSync(host.homeDir, { recursive: true, withFileTypes: true }).filter((it) =>
      it.isFile(),
    );
    expect(files.length).toBeGreaterThan(2);
    for (const { parentPath, name } of files) {
      expect(readFileSync(join(parentPath, name)).includes(me.clientInfo.instanceSecret), name).toBe(false);
    }
  });

  test('refuse the same requestId with another intent, on a later Host too', async () => {
    const host = await openWorld();
    const mine = await host.connect(me);
    const first = await leave(mine);
    const other = { requestId, shutdownHost: true };
    await expect(mine.lifecycle.requestExit(other)).rejects.toMatchObject({ code: 'conflict' });
    expect(await leave(mine)).toEqual(first);
    await host.restart();
    const again = await host.connect(me);
    await expect(again.lifecycle.requestExit(other)).rejects.toMatchObject({ code: 'conflict' });
  });

  test('that were pending read unknown on a replacement Host, where the old request does nothing', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }, { hold: true }]);
    const mine = await host.connect(me);
    await host.submit('go', {}, mine);
    await host.deaf.started;
    await host.client.disconnect();
    const params = { requestId, shutdownHost: true };
    expect((await mine.lifecycle.requestExit(params)).host.state).toBe('accepted');
    await host.crash();
    await host.restart();

    const again = await host.connect(me);
    const { runId } = await host.submit('new work', {}, again);
    expect(await again.lifecycle.requestExit(params)).toMatchObject({
      cleanup: { state: 'unknown' },
      host: { state: 'unknown' },
      replacementRunning: true,
    });
    expect((await again.runs.read(runId)).phase).toBe('running');
  });
});

describe('the Host', () => {
  test('is protected by another client, even an idle one', async () => {
    const host = await openWorld([{ text: 'Still here.' }]);
    const receipt = await leave(await host.connect(me), { shutdownHost: true });
    expect(receipt).toMatchObject({ cleanup: { state: 'succeeded' }, host: { state: 'protected' } });
    expect((await host.say('hello')).phase).toBe('completed');
  });

  test('is protected by the work of a client that has gone', async () => {
    const host = await openWorld([{ hold: true }]);
    const { runId } = await host.submit('theirs');
    await host.client.disconnect();
    const mine = await host.connect(me);
    expect((await leave(mine, { shutdownHost: true })).host.state).toBe('protected');
    expect((await mine.runs.read(runId)).phase).toBe('running');
  });

  test('is protected by a client that comes during the cleanup', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    await host.client.disconnect();
    const mine = await host.connect(me);
    await host.submit('go', {}, mine);
    await host.deaf.started;
    expect((await mine.lifecycle.requestExit({ requestId, shutdownHost: true })).host.state).toBe('accepted');
    await host.connect();
    host.deaf.end.open();
    await eventually(async () => expect((await verdict(mine)).host.state).toBe('protected'));
  });

  test('stays where the cleanup is not verified', async () => {
    const host = await openWorld([{ tools: [{ name: 'deaf', input: {} }] }]);
    await host.client.disconnect();
    const mine = await host.connect(me);
    await host.submit('go', {}, mine);
    await host.deaf.started;
    await mine.lifecycle.requestExit({ requestId, shutdownHost: true });
    await host.clock.advance(limits.stopConfirmMs);
    expect(await verdict(mine)).toMatchObject({ cleanup: { state: 'unknown' }, host: { state: 'failed' } });
  });

  test('closes if it is embedded, and promises no end of its process', async () => {
    const host = await openWorld();
    await host.client.disconnect();
    const mine = await host.connect(me);
    await mine.lifecycle.requestExit({ requestId, shutdownHost: true });
    await eventually(() => expect(mine.connection.getSnapshot().matches('connected')).toBe(false));

    expect(await readClientExits({ homeDir: host.homeDir, profile: 'default', ...me })).toMatchObject([
      {
        cleanup: { state: 'succeeded' },
        host: { state: 'accepted' },
        state: { host: { accepted: 'closed' } },
      },
    ]);
  });
});
