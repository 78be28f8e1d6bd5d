import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { profileTransport } from '../../src/client/profile-transport.ts';
import { isRunning } from '../../src/system/process-identity.ts';
import { profilePaths } from '../../src/transport/profile.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { watch } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { listen } from '../support/servers.ts';
import { freePort, pageAt } from '../tools/sandbox-world.ts';
import { startDaemon } from './daemon.ts';
import { readStored } from './stored.ts';

needs('bwrap', 'bubblewrap');
needs('curl');

const built = useBuild();

test('a kill, with a job serving and a command waiting to connect, opens nothing and leaves nothing', async () => {
  const cli = createCli(built, { sandbox: 'required' });
  const { homeDir, workDir } = cli;
  const daemon = await startDaemon(cli, built);
  const client = await connectClient({
    transport: profileTransport(profilePaths({ homeDir, profile: 'default' })),
  });
  onTestFinished(() => client.disconnect());
  const { projectId } = await client.projects.register(workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  const { until } = await watch(client, sessionId);
  const start = (input) => client.runs.startTool({ sessionId, inputId: randomUUID(), name: 'bash', input });
  const database = await listen(() => ({ text: 'rows' }));

  const server = `node -e 'http.createServer((_, reply) => reply.end("page")).listen(${await freePort()})'`;
  await client.runs.await((await start({ command: server, background: true })).runId);
  const { url } = await until(({ links }) => links?.[0]);
  const { runId } = await start({ command: `curl -s ${database.url}; touch cut; sleep 60` });
  await until(({ interactions }) => interactions[0]);
  const { processes } = await readStored(homeDir);
  expect([processes.length, await pageAt(url)]).toEqual([3, 'page']);

  daemon.child.kill('SIGKILL');
  await expect.poll(() => cli.has('cut'), { timeout: 20_000 }).toBe(true);
  await expect.poll(() => pageAt(url), { timeout: 20_000 }).toBe('nothing');
  await startDaemon(cli, built);
  const view = await until((now) => now.runs.find((run) => run.runId === runId)?.phase === 'unknown' && now);
  expect([view.links, view.interactions, database.requests]).toEqual([undefined, [], []]);
  expect(processes.filter(isRunning)).toEqual([]);
  await expect.poll(() => readdirSync(join(homeDir, 'tmp/default')), { timeout: 20_000 }).toEqual([]);
});
