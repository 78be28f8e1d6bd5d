// A sandboxed command that leaves things for other programs to run, with a fault at each commit in turn.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash } from '../checkpoints/project.ts';
import { allowOnce } from '../support/host.ts';
import { needs } from '../support/needs.ts';
import { keepCommitsApart } from './each-commit.ts';
import { type CommitFault, Embedded, useMemoryDisk } from './embedded.ts';
import { readStored } from './stored.ts';

keepCommitsApart();

needs('bwrap', 'bubblewrap');

const sessionId = 'one';
const command = bash('echo new > .envrc; git config core.pager mine; echo ran | tee ran');
const soon = (read) => expect.poll(read, { interval: 2, timeout: 20_000 });

/** Plays until the fault strikes, and checks what the next Host makes of it. Says whether it struck. */
async function play(fault: CommitFault, commit: number) {
  const world = await Embedded.start([sessionId]);
  const { workDir, homeDir } = world.host;
  const read = (path) => existsSync(join(workDir, path)) && readFileSync(join(workDir, path), 'utf8');
  const hasStruck = () => world.tally.crashes + world.tally.failedCommits > 0;
  try {
    const config = join(homeDir, 'config.json');
    const sandboxed = { permissionMode: 'accept-edits', sandbox: 'required' };
    writeFileSync(config, JSON.stringify({ ...JSON.parse(readFileSync(config, 'utf8')), ...sandboxed }));
    writeFileSync(join(workDir, '.envrc'), 'old\n');
    execFileSync('git', ['init', '-q'], { cwd: workDir, env: { PATH: process.env.PATH, HOME: workDir } });
    let client = await world.host.connect();
    let isAnswered = false;
    /** Keeps the change once it is asked about, which it may be only while the change is out of place. */
    const isOver = async () => {
      const [asked] = await client.interactions.list({ sessionId });
      if (asked) {
        expect(read('.envrc')).toBe('old\n');
        isAnswered = true;
        await client.interactions.respond(asked.requestId, allowOnce);
      }
      return (await client.sessions.read(sessionId)).status === 'idle';
    };

    world.arm(fault, commit);
    let isDone = false;
    const playing = async () => {
      await client.runs.startTool({ sessionId, inputId: 'input', ...command });
      while (!hasStruck() && !isDone) isDone = await isOver();
    };
    playing().catch(() => {});
    await soon(() => isDone || hasStruck()).toBe(true);
    await client.disconnect();
    await world.calm();
    client = await world.host.connect();
    await soon(isOver).toBe(true);

    await soon(() => read('.git/config')).not.toContain('mine');
    if (!isAnswered) await soon(() => read('.envrc')).toBe('old\n');
    /** A notice whose own commit failed comes with the Session's next Run. */
    const texts = async () => {
      const next = { sessionId, inputId: crypto.randomUUID(), name: 'read', input: { path: 'one' } };
      if (fault === 'fail') await client.runs.await((await client.runs.startTool(next)).runId);
      return (await client.sessions.readHistory(sessionId)).items.map(({ text }) => text).join('\n');
    };
    if (read('ran')) {
      await soon(texts).toMatch(/(?=.*core\.pager in)(?=.*\.envrc, which)/s);
      // What was taken back is never lost.
      if (read('.envrc') === 'old\n') await client.sessions.redoFiles(sessionId, { paths: ['.envrc'] });
      expect(read('.envrc')).toBe('new\n');
    }
    expect([(await readStored(homeDir)).damage, world.evidence.faults]).toEqual([[], []]);
    return hasStruck();
  } catch (error) {
    throw new Error(`With "${fault}" at commit ${commit}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}

test.for<[string, CommitFault]>([
  ['the Host is lost just before', 'crash before'],
  ['the Host is lost just after', 'crash after'],
  ['the disk fails at', 'fail'],
])('nothing stays in place unasked when %s any commit', { timeout: 240_000 }, async ([, fault]) => {
  useMemoryDisk();
  let commit = 1;
  while (await play(fault, commit)) commit++;
  expect(commit).toBeGreaterThan(8);
});
