import { spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { liveProcessesFrom, startTimeOf } from '../../src/system/process-identity.ts';
import type { Sandbox } from '../../src/tools/sandbox/sandbox.ts';
import { refusal, workbench } from './workbench.ts';

const onLinux = test.runIf(process.platform === 'linux');

test('output comes in order with the exit code, and the command is recorded from start to end', async () => {
  const w = workbench();
  const command = 'pwd; echo two >&2; echo three > /dev/stderr; echo four > /dev/stdout; exit 3';
  expect(await w.call('bash', { command })).toMatchObject({
    text: `${w.workDir}\ntwo\nthree\nfour\n[Exit code 3.]`,
    isError: true,
    unconfirmed: false,
    sandbox: { state: 'not_selected' },
  });
  expect(w.started).toMatchObject([{ command, sessionId: 'session', runId: 'run', owner: 'client' }]);
  expect(w.ended).toEqual(w.started);
  expect(w.processes.list()).toEqual([]);
});

test('a signal is reported', async () => {
  expect(await workbench().call('bash', { command: 'kill -KILL $$' })).toMatchObject(
    refusal(/Killed by SIGKILL/),
  );
});

async function expectLeftoverEnded(start: string) {
  const w = workbench();
  const result = await w.call('bash', { command: `${start} & echo $! > pid; echo hi` });
  expect(result).toMatchObject({ isError: false, unconfirmed: false });
  expect(result.text).toMatch(/^hi\n\[Exit code 0.\]\n.*background: true/);
  expect(startTimeOf(await w.pidIn('pid'))).toBeUndefined();
}

test.each(['sleep 60', 'env -i sleep 60 >/dev/null 2>&1'])(
  'what `%s &` leaves is ended',
  expectLeftoverEnded,
);
onLinux.each(['setsid sleep 60', 'setsid sleep 60 >/dev/null 2>&1', 'set -m; env -i sleep 60'])(
  'what `%s &` leaves outside the group is ended',
  expectLeftoverEnded,
);

onLinux('a process that slips away is not called gone until it is', async () => {
  const w = workbench();
  const result = await w.call('bash', { command: 'env -i setsid sleep 20 & echo $! > pid' });
  const listed = w.processes.list();
  const ended = [...w.ended];
  process.kill(await w.pidIn('pid'));
  expect(result).toMatchObject({ unconfirmed: true, text: expect.stringMatching(/could not be verified/) });
  expect([listed, ended]).toEqual([w.started, []]);
  await expect.poll(() => w.ended, { timeout: 10_000 }).toEqual(w.started);
});

test('Stop kills a child that ignores SIGTERM, and returns the output so far', async () => {
  const w = workbench();
  const stop = new AbortController();
  const command = `echo begun; sh -c 'trap "" TERM; echo $$ > pid; exec sleep 60'; touch went-on`;
  const call = w.call('bash', { command }, { signal: stop.signal });
  const pid = await w.pidIn('pid');
  stop.abort();
  expect(await call).toMatchObject({ ...refusal(/^begun\n\[Stopped/), unconfirmed: false });
  expect(startTimeOf(pid)).toBeUndefined();
  expect(existsSync(w.path('went-on'))).toBe(false);
});

test('a stopped command may clean up first', async () => {
  const w = workbench();
  const command = `trap 'sleep 0.2 && echo cleaned; exit' TERM; sleep 60 & echo $$ > pid; wait`;
  const call = w.call('bash', { command });
  await w.pidIn('pid');
  expect(await w.processes.end(() => true)).toEqual([{ id: w.started[0]?.id, gone: true }]);
  expect((await call).text).toMatch(/^cleaned\n/);
});

test('nothing waits for stdin, a terminal, a pager or an editor', async () => {
  const w = workbench();
  const run = async (command: string) => (await w.call('bash', { command })).text;
  expect(await run('cat')).toBe('(no output)\n[Exit code 0.]');
  expect(await run('read line < /dev/tty')).toMatch(/Exit code 1/);
  await run('git init -q; git config user.name t; git config user.email t@example.test');
  await run('git config core.editor "sleep 60"; git config core.pager "sleep 60"');
  expect(await run('git commit --allow-empty')).toMatch(/empty commit message/);
  expect(await run('seq 500 | git commit -q --allow-empty -F -; git --paginate log')).toMatch(
    /500\n\[Exit code 0/,
  );
});

test.each([
  ['endless lines', { command: 'echo first; yes', timeoutMs: 1000 }, /\n\[Timed out.*\]$/],
  [
    'a 100 MB line',
    { command: `echo first; head -c 100000000 /dev/zero | tr '\\0' x; echo last` },
    /xlast\n/,
  ],
  ['binary bytes', { command: 'echo first; head -c 20000000 /dev/urandom; echo; echo last' }, /last\n/],
])('output is bounded, and keeps both ends: %s', async (_, input, ending) => {
  const { text } = await workbench().call('bash', input);
  expect(text).toMatch(/^first\n/);
  expect(text.slice(-200)).toMatch(ending);
  expect(text).not.toMatch(/[^\P{Cc}\n\t]|\p{Cs}/u);
  expect(text.length).toBeLessThanOrEqual(limits.toolOutputBytes);
});

test('chatty output goes to progress, without escape codes, and is recorded once', async () => {
  const w = workbench();
  const shown: string[] = [];
  const command = String.raw`for i in $(seq 2000); do printf '\033[31mstep %s\033[0m\r\n' $i; done`;
  const { text } = await w.call('bash', { command }, { progress: (text) => shown.push(text) });
  expect(text).toMatch(/^step 1\nstep 2\n/);
  expect(shown.at(-1)).toMatch(/step 1999\nstep 2000\n$/);
  expect(Math.max(...shown.map((text) => text.length))).toBeLessThanOrEqual(limits.itemDetailLength);
  expect([w.started.length, w.ended.length]).toEqual([1, 1]);
});

test("the sandbox's command is the one that runs; it explains failures and is disposed of", async () => {
  const w = workbench();
  let disposed = 0;
  const sandbox: Sandbox = {
    observation: { state: 'applied', backend: 'bubblewrap' },
    prepare: async ({ shell, command, env }) => ({
      wrapper: ['env', 'BOX=in'],
      argv: [shell, '-c', command],
      env,
      dispose: async () => void disposed++,
    }),
    settle: async () => {},
    explain: (output, hasFailed) => (hasFailed ? [`Denied ${output.trim()}`] : []),
  };
  expect((await w.call('bash', { command: 'echo $BOX' }, { sandbox })).text).toBe('in\n[Exit code 0.]');
  expect(await w.call('bash', { command: 'echo it; false' }, { sandbox })).toMatchObject({
    text: 'it\n[Exit code 1.]\nDenied it',
    sandbox: sandbox.observation,
  });
  expect(await w.call('bash', { command: '#'.repeat(3e6) }, { sandbox })).toMatchObject(refusal(/too long/));
  expect(disposed).toBe(3);
});

test('a missing shell or project folder is named', async () => {
  const w = workbench();
  expect(await w.call('bash', { command: ':' }, { shell: 'nosh' })).toMatchObject(refusal(/nosh.*not found/));
  rmSync(w.workDir, { recursive: true });
  expect(await w.call('bash', { command: ':' })).toMatchObject(refusal(/project folder .* no longer exists/));
});

onLinux(
  'the look at a quick command has it and what began later, and nothing older',
  ({ skip, onTestFinished }) => {
    const children = [1, 2, 3].map(() => spawn('sleep', ['60']));
    onTestFinished(() => children.forEach((child) => void child.kill()));
    const [older, first, later] = children.map(({ pid }) => pid);
    const pids = liveProcessesFrom(first)?.map(({ pid }) => pid);
    skip(!pids || older > first, 'The kernel does not tell its last pid, or the pids have just gone round.');
    expect(pids).toEqual(expect.arrayContaining([first, later]));
    expect(pids).not.toContain(older);
    expect(liveProcessesFrom(2 ** 22 + 1)).toBeUndefined();
  },
);
