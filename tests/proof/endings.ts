import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { startTimeOf } from '../../src/system/process-identity.ts';
import type { Script, TestHostOptions } from '../../src/testing/index.ts';
import { createCli } from '../support/cli.ts';
import { gate, openHost } from '../support/host.ts';
import { startMockModel } from '../support/mock-model.ts';
import { startDaemon } from './daemon.ts';

export const eventually = <Result>(look: () => Result | Promise<Result>) =>
  vi.waitFor(look, { timeout: 20_000, interval: 10 });

export const identity = (name: string) => ({
  clientInfo: { instanceId: name, instanceSecret: `the secret of ${name}`.padEnd(32, '!') },
});

/** A command that goes on for a minute, after writing its pid to the file of that name. */
export const lastingCommand = (name: string) => `echo $$ > ${name}; exec sleep 60`;

export const pidIn = ({ workDir }: { workDir: string }, name: string) =>
  eventually(() => Number(/^(\d+)\n/.exec(readFileSync(join(workDir, name), 'utf8'))![1]));

export const runs = (pid: number) => startTimeOf(pid) !== undefined;

/** An embedded Host with a disk that can be broken, and a tool, `deaf`, that goes on through a Stop. */
export async function openWorld(script: Script = [], options: TestHostOptions = {}) {
  const deaf = { started: gate(), end: gate(), calls: 0 };
  const run = async () => {
    deaf.calls++;
    deaf.started.open();
    await deaf.end;
    return 'Done.';
  };
  const disk = { isBroken: false };
  const errors: string[] = [];
  const internal = {
    tools: [{ name: 'deaf', description: 'Takes its time.', inputSchema: { type: 'object' }, run }],
    commitHook: (commit) => (disk.isBroken ? Promise.reject(new Error('I/O error')) : commit()),
    log: { info() {}, error: (_, message) => errors.push(message) },
    ...options.host,
  };
  const config = { permissionMode: 'full-access', sandbox: 'off', ...options.config } as const;
  const host = await openHost({ ...options, script, config, host: internal });
  onTestFinished(() => deaf.end.open());
  return { ...host, deaf, disk, errors };
}

/** A real daemon on a mock model, with one client and one Session. */
export async function openDaemon(built: { dir: string; cli: string }, clientOptions = {}) {
  const model = await startMockModel();
  onTestFinished(async () => {
    await model.close();
    expect(model.faults).toEqual([]);
  });
  const providers = { local: { protocol: 'openai-chat', baseUrl: model.url } };
  const cli = createCli(built, { provider: 'local', model: 'm', permissionMode: 'full-access', providers });
  const profile = { homeDir: cli.homeDir, profile: 'default' };
  const connect = async () => {
    const client = await connectClient({ ...profile, ...clientOptions });
    onTestFinished(() => client.disconnect());
    return client;
  };
  const start = () => startDaemon(cli, built);
  const daemon = await start();
  const client = await connect();
  const { projectId } = await client.projects.register(cli.workDir);
  const { id: sessionId } = await client.sessions.create({ projectId });
  return { model, cli, profile, daemon, start, connect, client, projectId, sessionId };
}
