import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { targetOf } from '../../src/cli/hosting/host-choice.ts';
import { useBuild } from '../support/built.ts';
import { createCli } from '../support/cli.ts';
import { textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { needsSshd, startSshd } from '../support/sshd.ts';
import { openTerminal, patiently } from './tmux.ts';
import { gate, jsonLines, never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);

/** Two machines: `near` has only `ssh`, and `far` has the config and the model. */
async function createPair() {
  const { cli: far, model, connect } = await createWorld();
  const sshd = await startSshd(built, far);
  const near = createCli(built);
  Object.assign(near.env, sshd.env);
  return { near, far, model, sshd, connect };
}

test.each([
  ['box', 'box', ''],
  ['me@box:~/a b:c@d', 'me@box', '~/a b:c@d'],
  ['me@[::1]:/srv', 'me@::1', '/srv'],
  ['ssh://me@box:2222/srv', 'ssh://me@box:2222', '/srv'],
  ['ssh://box/~/app', 'ssh://box', '~/app'],
])('--ssh %s', (given, destination, dir) => {
  expect(targetOf(given)).toEqual({ destination, dir });
});

test.each([
  [['--ssh', '-V', '-p', 'go'], /no SSH destination/],
  [['--ssh', '', '-p', 'go'], /no SSH destination/],
  [['daemon', 'stop', '--ssh', 'far'], /takes no --ssh.*ssh HOST troupe daemon stop/],
  [['--ssh', 'far', 'acp'], /takes no --ssh/],
  [['--ssh-troupe', 'troupe', '-p', 'go'], /goes with --ssh/],
])('%j is refused', async (args, message) => {
  const cli = createCli(built);
  const env = { PATH: cli.workDir };
  expect(await cli.run(args, { env })).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(readdirSync(cli.homeDir)).toEqual([]);
});

describe('over a real sshd', () => {
  needsSshd();

  test('-p works in the far directory, with nothing of this machine', async () => {
    const { near, far, model } = await createPair();
    const command = 'echo "$PWD,$HOME,$NEAR_SECRET" > seen.txt';
    model.script({ tools: [{ name: 'bash', input: { command } }] }, { text: 'Done over there.' });
    const env = { NEAR_SECRET: 'secret', TROUPE_PROVIDER: 'near', TROUPE_PROFILE: 'near' };
    const ran = await near.run(['--ssh', 'far:project', '-p', 'go'], { env, stdin: 'piped in' });
    expect(ran).toMatchObject({ code: 0, stdout: 'Done over there.\n' });
    expect(far.read('seen.txt')).toBe(`${far.workDir},${far.root},\n`);
    expect(textOf(model.requests[0].messages.at(-1))).toContain('piped in');
    expect(JSON.stringify(model.requests)).not.toContain(near.root);
    expect(readdirSync(near.homeDir)).toEqual([]);

    expect((await near.run(['--ssh', `far:${far.workDir}`, '-c', '-p', 'more'])).code).toBe(0);
    const listed = await near.run(['sessions', 'list', '--here', '--json', '--ssh', 'far:~/project']);
    expect(JSON.parse(listed.stdout)).toHaveLength(1);
    expect((await near.run(['--ssh', 'far', 'sessions', 'list', '--here'])).stderr).toContain(
      'troupe --ssh far -p',
    );
    expect((await near.run(['agents', 'enable', 'nobody', '--ssh', 'far'])).stderr).toContain(
      '`troupe --ssh far agents list`',
    );
    expect((await near.run(['trust', '--ssh', 'far'])).stderr).toContain(`of ${far.root} count`);
    expect(await near.run(['--ssh', 'far:typo', '-p', 'go'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`${far.root}/typo is no directory`),
    });
  });

  test('-p loses and repeats nothing when the link is cut', async () => {
    const { near, model, sshd } = await createPair();
    const held = gate();
    model.script({ text: 'First half.', hold: held });
    const job = near.start(['--ssh', 'far:project', '-p', 'go', '--json']);
    await job.shows('First half.');
    sshd.cut();
    held.open();
    const lines = jsonLines(await job.done);
    expect(lines.filter(({ type }) => type === 'text').map(({ text }) => text)).toEqual(['First half.']);
    expect(lines.at(-1)).toMatchObject({ phase: 'completed' });
  });

  test('a missing troupe is said in words, and --ssh-troupe names it', async () => {
    const { near, sshd } = await createPair();
    sshd.onLogin('PATH=/usr/bin:/bin');
    const args = ['--ssh', 'far', '-p', 'go', '--ssh-troupe'];
    expect(await near.run([...args, 'nowhere/troupe'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('`nowhere/troupe` was not found on far'),
    });
    expect(await near.run([...args, sshd.path('far-bin/troupe')])).toMatchObject({ code: 0, stdout: 'ok\n' });
  });

  describe('at a terminal', () => {
    needs('tmux');
    const first = /Enter passphrase/;

    async function createLocked() {
      const pair = await createPair();
      pair.sshd.write('authorized_keys', [pair.sshd.makeKey('locked', 'open sesame')]);
      const key = `IdentityFile ${pair.sshd.path('locked')}`;
      pair.sshd.configure(key);
      return { ...pair, key };
    }

    test('the terminal UI comes back after a cut, and its hint has --ssh', async () => {
      const { near, far, model, sshd } = await createPair();
      const terminal = await openTerminal(built, near, ['--ssh', 'far:project']);
      await terminal.shows(`Troupe far:${far.workDir}`);
      const held = gate();
      model.script({
        text: 'Working.',
        hold: held,
        tools: [{ name: 'bash', input: { command: 'touch made' } }],
      });
      model.script({ text: 'All done.' });
      terminal.send('go');
      await terminal.shows('Working.');
      sshd.cut();
      held.open();
      await terminal.shows('All done.');
      expect([far.has('made'), near.has('made')]).toEqual([true, false]);
      terminal.send('/detach');
      await terminal.shows(/troupe --ssh far:project --session \S+\s+\[ended 0, restored/);
    });

    test.each(['direct', 'by a jump host'])(
      'a passphrase is asked for once, and never over the UI: %s',
      async (way) => {
        const { near, sshd, key } = await createLocked();
        if (way !== 'direct') {
          sshd.write('authorized_keys', [sshd.makeKey('gate', 'open sesame'), sshd.makeKey('plain')]);
          sshd.configure(
            'ProxyJump jump',
            `IdentityFile ${sshd.path('plain')}`,
            'Host jump',
            key.replace(/locked$/, 'gate'),
          );
        }
        const terminal = await openTerminal(built, near, ['--ssh', 'far:project'], { first, columns: 240 });
        terminal.send('open sesame');
        await terminal.shows(/─\n›/);
        terminal.send('go');
        await terminal.shows(/\bok\b/);
        sshd.cut();
        await terminal.shows(/refused the SSH login.*ssh-add/);
        expect(terminal.all().match(/Enter passphrase/g)).toHaveLength(1);
        terminal.send('/detach');
        await terminal.shows(/out of reach.*troupe --ssh far:project --session/s);
      },
    );

    test('Ctrl-C stops the Run over the same link, and ends a login that waits', async () => {
      const { near, model, sshd, connect, far } = await createLocked();
      const args = ['--ssh', 'far:project', '-p', 'go'];
      const waiting = await openTerminal(built, near, args, { first });
      waiting.press('C-c');
      await patiently(() => expect(sshd.connections()).toBe(0));
      expect(existsSync(join(far.homeDir, 'profiles'))).toBe(false);

      model.script({ text: 'Working.', hold: never });
      const terminal = await openTerminal(built, near, args, { first });
      terminal.send('open sesame');
      await terminal.shows('Working.');
      terminal.press('C-c');
      const client = await connect();
      await patiently(async () => expect((await client.host.status()).busy).toBe(false));
    });
  });
});
