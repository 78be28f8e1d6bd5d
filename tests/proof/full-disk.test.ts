import { randomBytes } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { connectClient } from '../../src/client/node.ts';
import { profileTransport } from '../../src/client/profile-transport.ts';
import { limits } from '../../src/contract/limits.ts';
import { sizeOf } from '../../src/store/reserve.ts';
import { profilePaths, readDescriptor } from '../../src/transport/profile.ts';
import { profiles } from '../compatibility/kept.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { gate } from '../support/host.ts';
import { type MockReply, startMockModel, textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { Evidence, marksIn } from './evidence.ts';
import { checkInvariants } from './invariants.ts';
import { settle, until } from './settle.ts';
import { onSmallDisk } from './small-disk.ts';
import { User, type World } from './user.ts';

const built = useBuild();
needs('unshare', 'util-linux');
needs('nsenter', 'util-linux');

const full = /The disk that holds \S+ is full/;
const noise = (bytes: number) => randomBytes(bytes / 2).toString('hex');

async function open(answer?: (body) => MockReply) {
  const model = await startMockModel(answer);
  onTestFinished(() => model.close());
  const providers = { local: { protocol: 'openai-chat', baseUrl: model.url, contextWindow: 10_000_000 } };
  const settings = { provider: 'local', model: 'm', permissionMode: 'full-access', sandbox: 'off' };
  const cli = createCli(built, { ...settings, providers });
  const disk = await onSmallDisk(cli, built, 48);
  const paths = profilePaths({ homeDir: disk.inside, profile: 'default' });
  const transport = profileTransport(paths);
  const reserve = join(disk.profileDir, 'host.reserve');
  /** As this process's own child, so that it ends with the test. */
  async function start() {
    const daemon = disk.launch(process.execPath, [join(built.dir, 'daemon.js')]);
    const isUp = () => readDescriptor(paths)?.pid === daemon.child.pid;
    await until('A daemon starts', isUp, () => daemon.seen);
    return async (signal: NodeJS.Signals) => {
      daemon.child.kill(signal);
      return (await daemon.done).code;
    };
  }
  /** Fills the disk once the Host has all that it sets aside. */
  async function fill() {
    const isSetAside = () => sizeOf(reserve) >= limits.reserveBytes;
    await until('Room is set aside', isSetAside);
    disk.fill();
  }
  async function connect() {
    const client = await connectClient({ transport });
    onTestFinished(() => client.disconnect());
    return client;
  }
  /** A Session for each of these replies, whose id is its place. */
  async function converse(...texts: string[]) {
    const client = await connectClient({ transport });
    const { projectId } = await client.projects.register(cli.workDir);
    for (const [index, text] of texts.entries()) {
      const { id: sessionId } = await client.sessions.create({ projectId, sessionId: `s${index}` });
      model.script({ text });
      await client.runs.await((await client.inputs.submit({ sessionId, inputId: 'i', text: 'Go.' })).runId);
    }
    await client.disconnect();
  }
  const json = async (...args: string[]) => JSON.parse((await disk.run(...args, '--json')).stdout);
  const ids = async () => (await json('sessions', 'list')).map(({ id }) => id).sort();
  const doctor = async () =>
    Object.fromEntries((await json('doctor')).map((it) => [it.name, `${it.state} ${it.detail}`]));
  async function expectReadable(id: string, text: string) {
    expect((await disk.run('sessions', 'export', id)).stdout).toContain(text);
    expect(await json('sessions', 'search', text.toUpperCase())).toMatchObject([{ sessionId: id }]);
  }
  return {
    model,
    cli,
    disk,
    transport,
    reserve,
    start,
    fill,
    connect,
    converse,
    json,
    ids,
    doctor,
    expectReadable,
  };
}

describe('a file system that is really full', { timeout: 180_000 }, () => {
  test('breaks no invariant, as it fills under work and under a kill, and work goes on once there is room', async () => {
    let hold: ReturnType<typeof gate> | undefined;
    const { model, cli, disk, transport, start, fill, connect } = await open(
      ({ model: sessionId, messages }) => {
        const said = messages
          .filter(({ role }) => role === 'user')
          .flatMap((it) => marksIn(textOf(it), 'input'));
        evidence.requests.push({ sessionId, inputIds: said });
        const text = evidence.mark('reply');
        const command = `echo ${evidence.mark('effect')} >> effects`;
        const tools = messages.at(-1).role === 'tool' ? [] : [{ name: 'bash', input: { command } }];
        evidence.replies.push({ sessionId, text });
        return { text, tools, hold };
      },
    );
    cli.write('effects', '');
    const evidence = new Evidence(() => cli.read('effects'));
    evidence.faults = model.faults;
    const world: World = {
      get homeDir() {
        return disk.copyOfHome();
      },
      evidence,
      sessionIds: ['left', 'right'],
      transport,
      executing: () => [],
      skipWait: async () => {},
    };
    let stop = await start();
    const owner = await connect();
    const { projectId } = await owner.projects.register(cli.workDir);
    for (const sessionId of world.sessionIds)
      await owner.sessions.create({ projectId, sessionId, settings: { model: sessionId } });
    const users = [await User.arrive(world), await User.arrive(world)];
    onTestFinished(async () => void (await Promise.all(users.map(({ client }) => client.disconnect()))));
    const submitAll = () => Promise.all(users.map((user, index) => user.submit(world.sessionIds[index])));

    hold = gate();
    const cutOff = await submitAll();
    await until('Both ask', () => evidence.requests.length === 2);
    await fill();
    hold.open();
    for (const { runId } of cutOff) {
      const ended = () => owner.runs.read(runId).then(({ phase }) => phase !== 'running');
      await until('The turn ends while the disk is still full', ended);
    }
    const errors = await Promise.all(cutOff.map(async ({ runId }) => (await owner.runs.read(runId)).error));
    expect(errors).toContainEqual({ kind: 'host_failed', message: expect.stringMatching(full) });

    for (let round = 0; round < 3; round++) {
      disk.fill();
      await submitAll();
    }
    await stop('SIGKILL');
    const remains = await checkInvariants(world.homeDir, evidence);
    disk.fill();
    stop = await start();
    disk.makeRoom();
    await settle(world, users);
    expect(await stop('SIGTERM')).toBe(0);
    await checkInvariants(world.homeDir, evidence, remains);
  });

  test.each(['under the Host', 'before it starts'])(
    'filled %s, is named, and lets Sessions be read and deleted',
    async (when) => {
      const { model, disk, start, fill, converse, json, ids, doctor, expectReadable } = await open();
      const stop = await start();
      const secret = noise(64);
      await converse('A small needle.', `${secret} ${noise(3 * 2 ** 20)}`, noise(2 ** 20));
      if (when === 'before it starts') await stop('SIGTERM');
      await fill();
      if (when === 'before it starts') await start();
      await until('No room is left', () => disk.fill() ?? disk.free() === 0);

      expect(await doctor()).toMatchObject({
        store: expect.stringMatching(/^error .*is full/),
        disk: expect.stringMatching(/^error It is full/),
      });
      expect(await ids()).toEqual(['s0', 's1', 's2']);
      await expectReadable('s0', 'small needle');
      // Too long for whatever room the log has left inside it.
      model.script({ text: noise(6 * 2 ** 20) });
      const refused = await disk.run('-p', '--session', 's0', 'Go on.');
      expect(refused.stderr).toMatch(full);
      expect(refused.stderr).not.toMatch(/Host was lost/);
      expect(refused.code).not.toBe(0);

      disk.fill();
      expect(await disk.run('sessions', 'delete', 's1')).toMatchObject({ code: 0 });
      for (const name of readdirSync(disk.profileDir).filter((it) => it.includes('.db')))
        expect(readFileSync(join(disk.profileDir, name)).includes(secret), name).toBe(false);
      expect(disk.free()).toBeGreaterThan(2 * 2 ** 20);
      disk.fill();
      expect((await json('sessions', 'prune', '--older-than', '0', '--yes')).deleted.sort()).toEqual([
        's0',
        's2',
      ]);

      disk.makeRoom();
      // Its index would fill the disk again, so it is searched without one.
      model.script({ text: noise(6 * 2 ** 20) });
      expect(await disk.run('-p', 'Again.')).toMatchObject({ code: 0 });
      expect(await json('sessions', 'search', 'again.')).toHaveLength(1);
      expect(sizeOf(join(disk.profileDir, 'search.db'))).toBeLessThan(2 ** 20);
      expect(await doctor()).toMatchObject({ store: expect.stringMatching(/^ok/) });
    },
  );

  test('with nothing set aside, is named to a client that watches, and can still be read', async () => {
    const { model, disk, reserve, start, fill, connect, converse, ids, expectReadable } = await open();
    const stop = await start();
    await converse('A small needle.');
    const client = await connect();
    const faults: string[] = [];
    await client.sessions.observe('s0', () => {}, { onFault: ({ message }) => faults.push(message) });
    const hold = gate();
    model.script({ hold, tools: [{ name: 'read', input: { path: noise(2 ** 20) } }] });
    await client.inputs.submit({ sessionId: 's0', inputId: 'cut', text: 'Go on.' });
    await until('It asks', () => model.requests.length === 2);
    await fill();
    rmSync(reserve);
    disk.fill();
    hold.open();
    await until('The watcher is told', () => faults.length > 0);
    expect(faults[0]).toMatch(full);
    await client.disconnect();

    await stop('SIGKILL');
    for (const name of readdirSync(disk.profileDir).filter((it) =>
      /^(search|host\.reserve|troupe\.db-shm)/.test(it),
    ))
      rmSync(join(disk.profileDir, name));
    disk.fill();
    expect((await disk.run('-p', 'Go.')).stderr).toMatch(full);
    expect(await ids()).toEqual(['s0']);
    await expectReadable('s0', 'small needle');
  });
});

describe('a home that is read-only', { timeout: 180_000 }, () => {
  test.each(['SIGTERM', 'SIGKILL'] as const)(
    'is read whole after a %s, and takes no write',
    async (signal) => {
      const { disk, start, converse, ids, doctor, expectReadable } = await open();
      const stop = await start();
      await converse('A small needle.');
      await stop(signal);
      // After a kill, the Session is in the log alone.
      expect(readFileSync(join(disk.profileDir, 'troupe.db')).includes('small needle')).toBe(
        signal === 'SIGTERM',
      );
      expect(existsSync(join(disk.profileDir, 'troupe.db-wal'))).toBe(signal === 'SIGKILL');
      disk.remount('ro');

      expect(await ids()).toEqual(['s0']);
      await expectReadable('s0', 'small needle');
      expect(await doctor()).toMatchObject({
        host: expect.stringMatching(/^error .*is read-only/),
        store: expect.stringMatching(/^error It is sound.*is read-only/),
      });
      for (const write of [
        ['-p', 'Go.'],
        ['sessions', 'prune', '--older-than', '0', '--yes'],
      ])
        expect(await disk.run(...write)).toMatchObject({
          code: 1,
          stderr: expect.stringMatching(/is read-only/),
        });
    },
  );

  test('is read in the format of an earlier release', async () => {
    const { disk, ids } = await open();
    cpSync(join(profiles, '0.1.0/home/profiles/default'), disk.profileDir, { recursive: true });
    disk.remount('ro');
    const [id] = await ids();
    expect(await disk.run('sessions', 'export', id)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('You'),
    });
  });
});
