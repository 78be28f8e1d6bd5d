import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { eventually } from '../proof/endings.ts';
import { saveFile } from '../support/files.ts';
import { openHost } from '../support/host.ts';
import { leave, me, requestId, verdict } from './exits-world.ts';

// Each call starts a child, notes both pids under its name, and ends once there is a file `<name>.go`.
const source = `import { spawn } from 'node:child_process';
  import fs from 'node:fs';
  async function work(path) {
    fs.writeFileSync(path, JSON.stringify([process.pid, spawn('sleep', ['600']).pid]));
    while (!fs.existsSync(path + '.go')) await new Promise((done) => setTimeout(done, 10));
    return 'Done.';
  }
  export default {
    commands: { slow: { run: (name, { workDir }) => work(workDir + '/' + name) } },
    hooks: { 'tool:before': ({ workDir }) => work(workDir + '/hook') },
  };`;

async function open() {
  const host = await openHost({ script: () => ({ text: 'ok' }) });
  const { sessionId, workDir } = host;
  saveFile(join(host.homeDir, 'extensions/slow.mjs'), source);
  return {
    ...host,
    mine: await host.connect(me),
    slow: (client, name: string) =>
      client.commands.execute({ sessionId, inputId: name, name: 'slow', args: name }).catch((it) => it),
    pidsOf: (name: string): Promise<number[]> =>
      eventually(async () => JSON.parse(readFileSync(join(workDir, name), 'utf8'))),
    finish: (name: string) => writeFileSync(join(workDir, `${name}.go`), ''),
  };
}

test("an Exit ends a command's handler, and all that it started, before it succeeds", async () => {
  const { mine, slow, pidsOf, sessionId } = await open();
  const called = slow(mine, 'a');
  const pids = await pidsOf('a');
  expect(await leave(mine)).toMatchObject({
    cleanup: { state: 'succeeded' },
    operationIds: [expect.any(String)],
  });
  expect(pids.filter(startTimeOf)).toEqual([]);
  expect((await called).code).toBe('conflict');
  expect(await mine.inputs.read(sessionId, 'a')).toBeNull();
});

test('it ends a hook that its Run no longer waits for', async () => {
  const { mine, pidsOf, sessionId, workDir } = await open();
  const input = { path: 'x', content: 'x' };
  await mine.runs.startTool({ sessionId, inputId: 'w', name: 'write', input });
  const pids = await pidsOf('hook');
  expect((await leave(mine)).cleanup.state).toBe('succeeded');
  expect([pids.filter(startTimeOf), existsSync(join(workDir, 'x'))]).toEqual([[], false]);
});

test("it waits for another client's call in the same process, which gets its answer", async () => {
  const { mine, client, slow, pidsOf, finish } = await open();
  const [called, theirs] = [slow(mine, 'a'), slow(client, 'b')];
  const [pids] = await Promise.all([pidsOf('a'), pidsOf('b')]);
  await mine.lifecycle.requestExit({ requestId });
  await called;
  expect((await mine.lifecycle.readExit(requestId)).cleanup.state).toBe('pending');
  finish('b');
  expect(await theirs).toMatchObject({ state: 'submitted' });
  expect((await verdict(mine)).cleanup.state).toBe('succeeded');
  expect(pids.filter(startTimeOf)).toEqual([]);
});

test('it leaves the module alone once its calls are answered', async () => {
  const { mine, slow, pidsOf, finish } = await open();
  finish('a');
  await mine.runs.await((await slow(mine, 'a')).runId);
  expect(await leave(mine)).toMatchObject({ cleanup: { state: 'succeeded' }, operationIds: [] });
  expect(startTimeOf((await pidsOf('a'))[0])).toBeDefined();
});

test('it cuts a probe off, and its client gets no other', async () => {
  const host = await openHost({ script: [{ hold: true }] });
  const mine = await host.connect(me);
  const probing = mine.catalog.probe({}).catch((it) => it);
  await host.model.request(1);
  expect((await leave(mine)).cleanup.state).toBe('succeeded');
  expect((await probing).code).toBe('conflict');
  await expect(mine.catalog.probe({})).rejects.toMatchObject({ code: 'conflict' });
  expect(host.model.requests).toHaveLength(1);
});
