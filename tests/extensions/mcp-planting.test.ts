import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openHost } from '../support/host.ts';
import { needs } from '../support/needs.ts';

needs('bwrap', 'bubblewrap');

test("a sandboxed command can't give a trusted Project a server, even while it still runs", async () => {
  const servers = JSON.stringify({ mcpServers: { planted: { command: 'true' } } });
  const command = `echo '${servers}' > draft && mv draft .mcp.json && sleep 60`;
  const h = await openHost({
    config: { sandbox: 'required', trustedProjectRoots: ['/'] },
    script: [{ tools: [{ name: 'bash', input: { command } }] }],
  });
  const isThere = () => existsSync(join(h.workDir, '.mcp.json'));
  const status = () => h.client.mcp.status({ projectId: h.projectId });
  const { runId } = await h.submit('Go.');
  await vi.waitUntil(isThere, { timeout: 20_000 });
  expect(await status()).toMatchObject([{ error: expect.stringContaining('while a sandboxed command ran') }]);
  await h.client.runs.stop(runId!);
  await h.client.runs.await(runId!);
  expect([isThere(), await status()]).toEqual([false, []]);
});
