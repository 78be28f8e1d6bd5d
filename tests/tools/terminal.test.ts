import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { startTimeOf } from '../../src/system/process-identity.ts';
import { endOrphan } from '../../src/tools/processes/processes.ts';
import { Screen } from '../../src/tools/processes/terminal.ts';
import { bash, gateHost, keep, rejected, unasked } from '../actors/permissions-world.ts';
import { allowOnce } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { call } from '../support/requests.ts';
import { sandboxHost } from './sandbox-world.ts';
import { refusal, workbench } from './workbench.ts';

needs('script', 'bsdutils');

const shell = "PS1='$ ' bash --norc";
const idIn = ({ text }: { text: string }) => /jobId "(\w+)"/.exec(text)?.[1] ?? expect.fail(text);
const refused = (text: RegExp) => ({ asked: [], ...refusal(text) });

async function start(w: ReturnType<typeof workbench>, command: string) {
  const first = await w.call('bash', { command, terminal: true });
  const jobId = idIn(first);
  const type = (input: object) => w.call('job_input', { jobId, waitMs: 20_000, ...input });
  return { jobId, type, first: first.text };
}

async function startOn(host, command: string, more = {}) {
  const jobId = idIn(await host.attempt(bash(command, { terminal: true, ...more }), allowOnce));
  return (text?: string, more = {}, answer?: unknown) =>
    host.attempt(call('job_input', { jobId, text, waitMs: 20_000, ...more }), answer);
}

test('the screen resolves redraws, joins wrapped lines and gives each line once', async () => {
  const screen = await Screen.open();
  const shown = async (output: string) => (await screen.draw(output)) + screen.takeChanges();
  expect(await shown('10%\r\x1b[32m100%\x1b[0m\r\nabc\b\bX\x1b[K\r\n> ')).toBe('100%\naX\n> ');
  expect(await shown('')).toBe('');
  expect(await shown('\x1b[A\r\x1b[Jpicked\r\n')).toBe('picked');
  const lines = Array.from({ length: 300 }, (_, index) => `${index} ${'word '.repeat(index % 90)}.`);
  expect(await shown(`${lines.join('\r\n')}\r\n`)).toBe(lines.join('\n'));
  expect(await shown('same\r\n'.repeat(70))).toBe('same\n'.repeat(70).trim());
  expect(await shown('same\r\n')).toBe('same');
});

test('a prompt is answered, a hidden answer stays hidden, and the exit code comes back', async () => {
  const w = workbench();
  const command =
    'read -p "Name? " name; read -sp "Word? " word; echo; test $word = four && echo $name 4; exit 3';
  const { type, first } = await start(w, command);
  expect(first).toMatch(/\nName\? \n\[Still running\.\]$/);
  expect((await type({ text: 'Zoë' })).text).toBe('Name? Zoë\nWord? \n[Still running.]');
  expect((await type({ text: 'four' })).text).toBe('Zoë 4\n[Exit code 3.]');
  expect(await type({ text: 'more' })).toMatchObject(refusal(/^Nothing was typed, since the job has ended/));
});

test("node's REPL waits for a slow answer, and takes control keys", async () => {
  const { type } = await start(workbench(), 'node');
  const slow = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 900)';
  expect((await type({ text: slow })).text).toBe(`> ${slow}\n'timed-out'\n> \n[Still running.]`);
  expect((await type({ keys: ['up', 'Enter'] })).text).toContain("'timed-out'");
  expect(await type({ keys: ['f13'] })).toMatchObject(refusal(/no key "f13".*ctrl-LETTER/));
  expect(await type({ text: 'x'.repeat(5000) })).toMatchObject(refusal(/4000 bytes/));
  expect((await type({ keys: ['ctrl-d'] })).text).toMatch(/Exit code 0/);
});

test('a job without a terminal says how to get one', async () => {
  const w = workbench();
  const jobId = idIn(await w.call('bash', { command: 'sleep 60', background: true }));
  expect(await w.call('job_input', { jobId, text: 'y' })).toMatchObject(refusal(/terminal: true/));
});

test.each(['job_kill', 'the next Host'])('%s ends a shell and what was started in it', async (by) => {
  const w = workbench();
  const { type, jobId } = await start(w, shell);
  await type({ text: 'nohup sleep 60 >/dev/null 2>&1 & echo $! > pid; echo $$ > shell' });
  const pids = [await w.pidIn('pid'), await w.pidIn('shell')];
  if (by === 'job_kill') expect(await w.call('job_kill', { jobId })).toMatchObject({ unconfirmed: false });
  else {
    w.processes.abandon();
    expect(await endOrphan(w.started[0]!)).toBe(true);
  }
  expect(pids.map((pid) => startTimeOf(pid))).toEqual([undefined, undefined]);
});

test('with no sandbox each input asks, whatever rules allow, until the job is granted', async () => {
  const host = await gateHost({ execPolicy: { allow: ['echo'], prompt: ['touch'] } });
  const type = await startOn(host, shell);
  expect(await type('echo one')).toMatchObject(rejected);
  expect(await type(undefined, { keys: ['ctrl-c'] })).toMatchObject(unasked);
  expect((await type('echo two', {}, keep('allow_session'))).text).toContain('\ntwo\n');
  expect(await type('echo three')).toMatchObject(unasked);
  expect(await type('touch it')).toMatchObject(rejected);
  await host.client.sessions.updateSettings(host.sessionId, { permissionMode: 'plan' });
  expect(await type('echo four')).toMatchObject(refused(/plan mode/));
});

describe('in the sandbox', () => {
  needs('bwrap', 'bubblewrap');

  test('git add -p stages one hunk of two', async () => {
    const host = await sandboxHost();
    await host.run(
      'git init -q; seq 30 > a; git add a; git -c user.name=t -c user.email=t@t.test commit -qm a; sed -i "1s/$/x/;30s/$/y/" a',
    );
    const type = await startOn(host, 'git add -p');
    expect((await type('y')).text).toMatch(/\+30y\n\(2\/2\) Stage this hunk/);
    expect(await type('n')).toMatchObject({ ...unasked, text: expect.stringMatching(/Exit code 0/) });
    const staged = execFileSync('git', ['diff', '--cached'], { cwd: host.workDir, encoding: 'utf8' });
    expect(staged.match(/^\+\d.*/gm)).toEqual(['+1x']);
  });

  test('what is typed meets the rules, also in pieces, and its changes are its own call’s', async () => {
    const host = await sandboxHost({ execPolicy: { forbid: ['git push'] } });
    await host.run('echo API_TOKEN=q7Zp4Lw9Xk2Vb8Nc5Rt1 > .env');
    const type = await startOn(host, shell);
    expect(await type('echo new > made')).toMatchObject(unasked);
    const card = host.view().items.findLast(({ tool }) => tool)?.tool;
    expect(card).toMatchObject({ title: expect.stringContaining('echo new'), files: [{ path: 'made' }] });
    expect(await type('git push')).toMatchObject(refused(/forbids/));
    await type('git pu', { keys: [] });
    expect(await type('sh')).toMatchObject(refused(/forbids/));
    expect(await type(undefined, { keys: ['tab', 'enter'] })).toMatchObject(rejected);
    await type(undefined, { keys: ['ctrl-c'] });
    const { text } = await type('printf %180s; cat .env');
    expect(text).toContain('API_TOKEN=[redacted:API_TOKEN]');
    expect(await type('echo [redacted:API_TOKEN] > made')).toMatchObject(refusal(/stands for a secret/));
    expect(readFileSync(join(host.workDir, 'made'), 'utf8')).toBe('new\n');
  });

  test('a job with more rights than a new command is not typed into unasked', async () => {
    const host = await sandboxHost({}, { env: { DEPLOY_TOKEN: 'q7Zp4Lw9Xk2Vb8Nc5Rt1' } });
    const mode = (permissionMode) => host.client.sessions.updateSettings(host.sessionId, { permissionMode });
    for (const more of [{ unsandboxed: true }, { secrets: ['DEPLOY_TOKEN'] }])
      expect(await (await startOn(host, shell, more))('true')).toMatchObject(rejected);
    const writing = await startOn(host, shell);
    await mode('full-access');
    const free = await startOn(host, shell);
    await mode('ask');
    for (const type of [free, writing]) expect(await type('true')).toMatchObject(rejected);
    await mode('plan');
    for (const type of [free, writing]) expect(await type('true')).toMatchObject(refused(/plan mode/));
    expect((await (await startOn(host, shell))('touch it')).text).toMatch(/Read-only file system/);
  });

  describe('python3', () => {
    needs('python3');

    test('takes a block and an interrupt, and rules for the shell do not stop its code', async () => {
      const host = await sandboxHost({ execPolicy: { forbid: ['git push'] } });
      const type = await startOn(host, 'python3 -q');
      const { text } = await type('def twice(n):\n    return 2 * n\n\nprint(twice(21))');
      expect(text).toMatch(/\n42\n>>> \n\[Still running\.\]$/);
      await type('import time; time.sleep(60)', { waitMs: 500 });
      expect((await type(undefined, { keys: ['ctrl-c'] })).text).toContain('KeyboardInterrupt');
    });
  });
});
