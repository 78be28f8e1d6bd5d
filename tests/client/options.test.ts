import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectClient, ensureClient } from '../../src/client/local.ts';
import { createHost } from '../../src/host/host.ts';
import { openHost } from '../support/host.ts';

test('an option that nothing reads is refused by name, before anything starts', async () => {
  const h = await openHost({ script: [] });
  const homeDir = join(h.workDir, 'home');
  for (const [attempt, meant] of [
    [() => createHost({ homeDir, execPolcy: {} }), 'execPolicy'],
    [() => connectClient({ homeDir, endPoint: 'x' }), 'endpoint'],
    [() => ensureClient({ homeDir, profil: 'x' }), 'profile'],
    [() => h.client.sessions.observe(h.sessionId, () => {}, { onEvents() {} }), 'onEvent'],
  ]) {
    await expect(attempt()).rejects.toMatchObject({
      code: 'invalid_params',
      message: expect.stringContaining(`Did you mean "${meant}"?`),
    });
  }
});
