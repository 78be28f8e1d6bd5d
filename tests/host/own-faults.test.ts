import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openDaemon } from '../proof/endings.ts';
import { useBuild } from '../support/built.ts';
import { mockServer } from '../support/mcp.ts';
import { needs } from '../support/needs.ts';

const built = useBuild();

/** A daemon with a fallback provider, which a fault of its own must not be passed on to. */
async function open(more: object = {}) {
  const world = await openDaemon(built);
  const { cli, model, client, sessionId } = world;
  // By name, since a lookup with no descriptors says that the name does not exist.
  const local = { protocol: 'openai-chat', baseUrl: model.url.replace('127.0.0.1', 'localhost'), model: 'm' };
  const providers = { local, other: { ...local, baseUrl: model.url } };
  const settings = { provider: 'local', model: 'm', permissionMode: 'full-access', sandbox: 'off' };
  cli.configure({ ...settings, providers, fallbackProviders: ['other'], ...more });
  const say = async () => {
    const { runId } = await client.inputs.submit({ sessionId, inputId: randomUUID(), text: 'Go.' });
    return client.runs.await(runId);
  };
  const call = async (name: string, input: object) => {
    const { runId } = await client.runs.startTool({ sessionId, inputId: randomUUID(), name, input });
    const { result, error } = await client.runs.await(runId);
    return error?.message ?? result.text;
  };
  const history = async () => (await client.sessions.readHistory(sessionId)).items;
  return { ...world, say, call, history };
}

describe('a build that is replaced under a live Host', () => {
  const replaced = /own files were replaced.*troupe daemon restart/;
  function removeChunks(names: RegExp) {
    for (const name of readdirSync(built.dir).filter((it) => names.test(it))) {
      const path = join(built.dir, name);
      renameSync(path, `${path}.away`);
      onTestFinished(() => renameSync(`${path}.away`, path));
    }
  }

  test.each([/^inquire-/, /^send-/, /^openai-chat-/])('is no fault of the provider: %s', async (chunks) => {
    const { say, history } = await open();
    removeChunks(chunks);
    const { phase, error } = await say();
    expect([phase, error]).toEqual([
      'failed',
      { kind: 'host_failed', message: expect.stringMatching(replaced) },
    ]);
    expect(error.message).not.toMatch(/provider/);
    expect((await history()).map(({ type }) => type)).toEqual(['user', 'error']);
  });

  test('is named by a method, an MCP server and a checkpoint', async () => {
    const { client, sessionId, say, call, history } = await open({ mcpServers: { mock: mockServer() } });
    removeChunks(/^(diagnose|link|tree)-[A-Z\d]{8}\./);
    await expect(client.host.diagnose({})).rejects.toThrow(replaced);
    await say();
    expect((await client.mcp.status({ sessionId }))[0].error).toMatch(replaced);
    await call('bash', { command: 'echo > made' });
    const said = JSON.stringify(await history());
    expect(said).toMatch(/checkpoint[^"]*own files were replaced/i);
    expect(said).not.toMatch(/Cannot find module/);
  });
});

describe('too few file descriptors', () => {
  needs('prlimit', 'util-linux');
  const tooFew = /run out of file descriptors.*ulimit -n/;
  const limit = (pid: number, most: number) => execFileSync('prlimit', [`--pid=${pid}`, `--nofile=${most}:`]);

  test('are named by a request and the tools, and nothing is tried again', async () => {
    const { client, daemon, say, call, history, sessionId } = await open();
    // With all its code loaded, and no connection to this provider to use again.
    await client.sessions.updateSettings(sessionId, { provider: 'other' });
    await say();
    await client.sessions.updateSettings(sessionId, { provider: 'local' });
    await call('bash', { command: 'true' });
    await call('grep', { pattern: 'x' });

    limit(daemon.child.pid, 3);
    const { phase, error } = await say();
    expect([phase, error]).toEqual([
      'failed',
      { kind: 'host_failed', message: expect.stringMatching(tooFew) },
    ]);
    expect(error.message).not.toMatch(/provider|attempts/);
    expect(await call('bash', { command: 'true' })).toMatch(tooFew);
    expect(await call('grep', { pattern: 'x' })).toMatch(tooFew);

    limit(daemon.child.pid, 1024);
    expect(JSON.stringify(await history())).not.toMatch(/Trying/);
    expect((await say()).phase).toBe('completed');
  });

  test('are named by the store, which goes on once there are more', async () => {
    const { client, daemon, sessionId } = await open();
    limit(daemon.child.pid, 3);
    // This read opens another connection.
    await expect(client.sessions.readLineage(sessionId)).rejects.toThrow(tooFew);
    limit(daemon.child.pid, 1024);
    await expect(client.sessions.readLineage(sessionId)).resolves.toBeDefined();
  });
});
