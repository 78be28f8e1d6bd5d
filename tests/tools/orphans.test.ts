import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import type { ProcessRecord } from '../../src/contract/process.ts';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { endOrphan } from '../../src/tools/processes/processes.ts';
import { refusal, workbench } from './workbench.ts';

const onLinux = test.runIf(process.platform === 'linux');
const expectGone = (pid: number) => expect.poll(() => startTimeOf(pid), { timeout: 10_000 }).toBeUndefined();

/** A command whose record is still on its way to the store. */
async function heldCommand() {
  let arrived;
  const held = new Promise<{ record: ProcessRecord; resolve(): void; reject(error: Error): void }>(
    (resolve) => {
      arrived = resolve;
    },
  );
  const w = workbench({
    started: (record) => new Promise((resolve, reject) => arrived({ record, resolve, reject })),
  });
  const stop = new AbortController();
  const call = w.call('bash', { command: 'touch ran' }, { signal: stop.signal });
  return { w, call, stop, ran: () => existsSync(w.path('ran')), ...(await held) };
}

/** A command that its Host has lost. It writes the pid of a descendant to the file `pid`. */
async function orphan(command: string) {
  const w = workbench();
  const call = w.call('bash', { command });
  const pid = await w.pidIn('pid');
  const record = w.started[0]!;
  onTestFinished(async () => void (await endOrphan(record)));
  w.processes.abandon();
  expect(await call).toMatchObject({ unconfirmed: true });
  expect(w.ended).toEqual([]);
  return { w, pid, record };
}

test('a command begins once it is recorded', async () => {
  const { call, ran, record, resolve } = await heldCommand();
  expect([ran(), startTimeOf(record.pid)]).toEqual([false, record.startTime]);
  resolve();
  await call;
  expect(ran()).toBe(true);
});

test('a command that could not be recorded never begins', async () => {
  const { w, call, ran, record, reject } = await heldCommand();
  reject(new Error('disk full'));
  expect(await call).toMatchObject(refusal(/disk full/));
  expect([ran(), startTimeOf(record.pid), w.processes.list()]).toEqual([false, undefined, []]);
});

test('a command never begins if the Host is lost first', async () => {
  const { w, call, ran, record, resolve } = await heldCommand();
  w.processes.abandon();
  await expectGone(record.pid);
  resolve();
  expect(await call).toMatchObject(refusal(/did not start/));
  expect(ran()).toBe(false);
});

test('a command never begins if it is stopped first', async () => {
  const { w, call, stop, ran, record, resolve } = await heldCommand();
  stop.abort();
  resolve();
  expect(await call).toMatchObject(refusal(/Stopped/));
  expect([ran(), w.ended]).toEqual([false, [record]]);
});

test('the next Host ends an orphan and its descendants, even those that ignore SIGTERM', async () => {
  const { pid, record } = await orphan(`trap '' TERM; env -i sleep 60 & echo $! > pid; wait`);
  expect(startTimeOf(pid)).toBeDefined();
  expect(await endOrphan(record)).toBe(true);
  expect([startTimeOf(pid), startTimeOf(record.pid)]).toEqual([undefined, undefined]);
  expect(await endOrphan(record)).toBe(true);
});

onLinux('a descendant is found after it left the group and its shell exited', async () => {
  const { w, pid, record } = await orphan(
    'setsid sleep 60 & echo $! > pid; until [ -e go ]; do sleep 0.02; done',
  );
  w.put('go', '');
  await expectGone(record.pid);
  expect(await endOrphan(record)).toBe(true);
  expect(startTimeOf(pid)).toBeUndefined();
});

onLinux('a process that only has the same pid is left alone', async () => {
  const { pid, record } = await orphan('echo $$ > pid; exec sleep 60');
  const [boot, ticks] = record.startTime.split(':');
  expect(await endOrphan({ ...record, id: 'earlier', startTime: `${boot}:${Number(ticks) - 1}` })).toBe(true);
  expect(await endOrphan({ ...record, id: 'earlier', startTime: `another-boot:${ticks}` })).toBe(true);
  expect(startTimeOf(pid)).toBe(record.startTime);
});

onLinux('a group with no proof of whose it is gets no signal, and is not called gone', async () => {
  const { w, pid, record } = await orphan('sleep 60 & echo $! > pid; until [ -e go ]; do sleep 0.02; done');
  w.put('go', '');
  await expectGone(record.pid);
  expect(await endOrphan({ ...record, id: 'earlier' })).toBe(false);
  expect(startTimeOf(pid)).toBeDefined();
});
