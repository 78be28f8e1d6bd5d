import { expect, test, vi } from 'vitest';
import { Locks } from '../../src/actors/locks.ts';
import { methods } from '../../src/contract/index.ts';
import { openHost } from '../support/host.ts';
import { openWire } from '../support/wire.ts';

test('a method holds the lock that the table gives it, and no other', async () => {
  const { sessionId, projectId, transport } = await openHost();
  const wire = await openWire(transport);
  const hold = vi.spyOn(Locks.prototype, 'hold');
  async function heldBy(name: keyof typeof methods) {
    hold.mockClear();
    await wire.call(name, methods[name].params.parse({ sessionId, projectId, trusted: true }));
    return [methods[name].lock, ...hold.mock.calls.map(([held]) => held)];
  }
  expect(await heldBy('sessions.archive')).toEqual(['session', sessionId]);
  expect(await heldBy('sessions.unsubscribe')).toEqual(['sessionId', sessionId]);
  expect(await heldBy('projects.setTrust')).toEqual(['projects', '']);
  expect(await heldBy('sessions.read')).toEqual([undefined]);
  hold.mockRestore();
});

test('bad params are refused before the Session is looked for', async () => {
  const wire = await openWire((await openHost()).transport);
  await expect(wire.call('workflows.start', { sessionId: 'none', requestId: 'a' })).rejects.toMatchObject({
    code: 'invalid_params',
    message: expect.stringContaining('Give either'),
  });
});
