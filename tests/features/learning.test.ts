import { existsSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { draftOf } from '../../src/host/features/learning/draft.ts';
import { learnedSkillsDir } from '../../src/host/features/profile-folders.ts';
import { saveFile } from '../support/files.ts';
import { openHost } from '../support/host.ts';
import { call, calling, refusal, resultsIn, saidIn } from '../support/requests.ts';

const reply = '---\nname: release\ndescription: How to cut a release.\n---\nTag, then push.';
const skill = '---\nname: release\ndescription: "How to cut a release."\n---\n\nTag, then push.\n';

async function open() {
  const disk = { commits: 0, failsAt: Number.POSITIVE_INFINITY };
  const commitHook = (commit) =>
    ++disk.commits >= disk.failsAt ? Promise.reject(new Error('I/O error')) : commit();
  const host = await openHost({ script: () => ({ text: 'Done.' }), host: { commitHook } as object });
  await host.say('Release 1.2');
  const { client, sessionId, homeDir, projectId } = host;
  const { learning } = client;
  const learned = join(learnedSkillsDir(join(homeDir, 'profiles/default'), projectId), 'release/SKILL.md');
  const own = join(homeDir, 'skills/release/SKILL.md');
  let reviews = 0;
  function review(answer: object = { text: reply }, from = client) {
    host.model.script(answer);
    return from.learning.review({ sessionId, requestId: `review-${++reviews}` });
  }
  async function draft(answer?: object) {
    const { lessonId, runId } = await review(answer);
    await client.runs.await(runId);
    return learning.get(lessonId);
  }
  const trust = async (lessonId: string) =>
    learning.trust(lessonId, { fingerprint: (await learning.get(lessonId)).draft!.fingerprint });
  const files = () => [learned, own].filter(existsSync);
  return { ...host, disk, learning, learned, own, review, draft, trust, files };
}

test('a review is one counted request with no tools, and idempotent across a restart', async () => {
  const { client, sessionId, model, learning, draft, restart, files } = await open();
  const lesson = await draft();
  expect(lesson).toMatchObject({ state: 'ready', statePath: 'ready.settled', draft: { text: skill } });
  expect(lesson.transitions.map(({ to }) => to)).toEqual(['drafting', 'ready.settled']);
  expect(model.requests[1].tools).toEqual([]);
  expect(saidIn(model.requests[1])[0]).toContain('[user]\nRelease 1.2\n\n[assistant]\nDone.');
  expect(files()).toEqual([]);

  await restart();
  await learning.list();
  expect(await learning.review({ sessionId, requestId: 'review-1' })).toEqual(lesson);
  expect((await client.statistics.read(sessionId)).requestCount).toBe(2);
  await client.sessions.delete(sessionId);
  expect(await learning.get(lesson.lessonId)).toEqual(lesson);
});

test('a lesson is a file exactly while it is in use, with the text that was trusted', async () => {
  const { learning, draft, trust, files, learned, own, say, model } = await open();
  const { lessonId } = await draft();
  await expect(learning.promote(lessonId)).rejects.toMatchObject(refusal('conflict', 'ready'));
  await expect(learning.trust(lessonId, { fingerprint: 'other' })).rejects.toMatchObject(
    refusal('conflict', 'fingerprint'),
  );
  for (const [act, state, path] of [
    [trust, 'active', learned],
    [trust, 'active', learned],
    [learning.rollback, 'ready'],
    [trust, 'active', learned],
    [learning.promote, 'promoted', own],
    [learning.rollback, 'active', learned],
    [learning.promote, 'promoted', own],
    [learning.disable, 'disabled'],
    [trust, 'active', learned],
    [learning.disable, 'disabled'],
    [learning.reject, 'rejected'],
  ] as const) {
    const lesson = await act(lessonId);
    expect([lesson.state, lesson.path, files()]).toEqual([state, path, path ? [path] : []]);
    if (path) expect(readFileSync(path, 'utf8')).toBe(skill);
    await say('Hello');
    expect(JSON.stringify(model.requests.at(-1)).includes('How to cut a release')).toBe(path !== undefined);
  }
  await expect(trust(lessonId)).rejects.toMatchObject(refusal('conflict', 'rejected'));
});

test('no skill is replaced, and no edit by hand is lost', async () => {
  const { learning, draft, trust, own } = await open();
  const [{ lessonId }, twin] = [await draft(), await draft()];
  const raced = await Promise.allSettled([trust(lessonId), trust(twin.lessonId)]);
  expect(raced).toMatchObject([{ value: { state: 'active' } }, { reason: refusal('conflict', 'that name') }]);

  saveFile(own, 'My own');
  await expect(learning.promote(lessonId)).rejects.toMatchObject(refusal('conflict', dirname(own)));
  expect(readFileSync(own, 'utf8')).toBe('My own');
  rmSync(own);
  await learning.promote(lessonId);
  saveFile(own, 'Improved');
  await expect(learning.disable(lessonId)).rejects.toMatchObject(refusal('conflict', own));
  expect([readFileSync(own, 'utf8'), (await learning.get(lessonId)).state]).toEqual(['Improved', 'promoted']);
});

test('a file that cannot be written is said to be stuck, and a repeat tries again', async () => {
  const { learning, draft, trust, files, own, homeDir } = await open();
  const { lessonId } = await trust((await draft()).lessonId);
  saveFile(join(homeDir, 'skills'), 'A file in the way');
  await expect(learning.promote(lessonId)).rejects.toMatchObject(refusal('store_failed', 'stuck'));
  expect(await learning.get(lessonId)).toMatchObject({
    statePath: 'promoted.stuck',
    error: expect.any(String),
  });
  rmSync(join(homeDir, 'skills'));
  expect(await learning.promote(lessonId)).not.toHaveProperty('error');
  expect(files()).toEqual([own]);
});

test.each([
  ['trust', 1, 'ready'],
  ['trust', 2, 'active'],
  ['promote', 1, 'active'],
  ['promote', 2, 'promoted'],
  ['disable', 1, 'active'],
  ['disable', 2, 'disabled'],
  ['rollback', 2, 'ready'],
])('files and rows agree after %s is cut off at commit %i', async (method, commit, state) => {
  const { learning, draft, trust, disk, crash, restart, files, learned, own } = await open();
  const lesson = await draft();
  if (method !== 'trust') await trust(lesson.lessonId);
  disk.failsAt = disk.commits + commit;
  const seen = method === 'trust' ? { fingerprint: lesson.draft.fingerprint } : {};
  await expect(learning[method](lesson.lessonId, seen)).rejects.toMatchObject(refusal('store_failed'));
  await crash();
  disk.failsAt = Number.POSITIVE_INFINITY;
  // As if the crash had come a little sooner, before the new file.
  if (commit === 2) for (const path of files()) rmSync(path);
  await restart();
  expect(files()).toEqual({ active: [learned], promoted: [own] }[state] ?? []);
  expect((await learning.get(lesson.lessonId)).statePath).toBe(`${state}.settled`);
});

test('a crash at any commit of a review leaves no lesson, a failed one or the draft', async () => {
  const ends = new Set<string>();
  for (let commit = 1, isCut = true; isCut; commit++) {
    const { learning, draft, disk, crash, restart, close, model } = await open();
    disk.failsAt = disk.commits + commit;
    await draft().catch(() => {});
    isCut = disk.commits >= disk.failsAt;
    await crash();
    const sent = model.requests.length;
    disk.failsAt = Number.POSITIVE_INFINITY;
    await restart();
    ends.add((await learning.list())[0]?.state ?? 'none');
    expect(model.requests).toHaveLength(sent);
    await close();
  }
  expect([...ends]).toEqual(['none', 'failed', 'ready']);
});

test.each([
  [{ error: 'No such model.' }, /failed.*No such model/],
  [{ text: 'NOTHING.' }, /nothing worth/],
  [{ text: 'Sure! Tag it.' }, /not a skill/],
  [{ text: reply + 'x'.repeat(limits.lessonLength) }, /lessonLength/],
])('a draft that comes to nothing says why (%#)', async (answer, why) => {
  expect(await (await open()).draft(answer)).toMatchObject({
    state: 'failed',
    error: expect.stringMatching(why),
  });
});

test("drafting is authorized, and ended by its owner's Exit or by a rejection", async () => {
  const { client, connect, learning, review, model } = await open();
  const authorizeExecution = vi.fn();
  const leaver = await connect({
    clientInfo: { instanceId: 'a', instanceSecret: 's'.repeat(32) },
    authorizeExecution,
  });
  const [left, rejected] = [await review({ hold: true }, leaver), await review({ hold: true })];
  expect(authorizeExecution.mock.calls).toMatchObject([[{ kind: 'review', method: 'learning.review' }, {}]]);
  await model.request(3);

  await leaver.lifecycle.requestExit({ requestId: 'bye' });
  await client.runs.await(left.runId);
  expect(await learning.list()).toMatchObject([
    { state: 'failed', error: expect.stringContaining('interrupted') },
    { state: 'drafting' },
  ]);
  expect((await learning.reject(rejected.lessonId)).state).toBe('rejected');
  expect((await client.runs.await(rejected.runId)).phase).toBe('interrupted');
});

test('at the limit an ended lesson makes room, and no other does', async () => {
  const { lessonsPerProject } = limits;
  Object.assign(limits, { lessonsPerProject: 2 });
  onTestFinished(() => void Object.assign(limits, { lessonsPerProject }));
  const { learning, draft } = await open();
  const [kept, , newest] = [await draft(), await draft({ text: 'NOTHING' }), await draft()];
  expect((await learning.list()).map(({ lessonId }) => lessonId)).toEqual([kept.lessonId, newest.lessonId]);
  await expect(draft()).rejects.toMatchObject(refusal('overloaded', 'lessonsPerProject'));
});

test("the Session's model can't read a draft from its agent", async () => {
  const { draft, model, say } = await open();
  await draft();
  const actorPath = '/root/lesson';
  model.script(
    calling(
      call('agent_output', { actorPath }),
      call('agent_wait', { actorPaths: [actorPath] }),
      call('agent_tree'),
    ),
  );
  await say('Look');
  expect(resultsIn(model.requests.at(-1)!)).toHaveLength(3);
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('Tag, then push');
});

test('an empty Session is not reviewed', async () => {
  const { client, sessionId } = await openHost();
  const refused = client.learning.review({ sessionId, requestId: 'a' });
  await expect(refused).rejects.toMatchObject(refusal('conflict', 'nothing to learn'));
});

test('a subscription outlives Hosts, and closing it ends no drafting', async () => {
  const { client, learning, review, model, crash, restart } = await open();
  let seen: string[] = [];
  const subscription = learning.subscribe(async () => {
    seen = (await learning.list()).map(({ state }) => state);
  });
  await subscription.ready;
  for (let lives = 1; lives <= limits.readTries + 1; lives++) {
    await review({ hold: true });
    await model.request(lives + 1);
    await vi.waitFor(() => expect(seen[lives - 1]).toBe('drafting'));
    await crash();
    await restart();
    await vi.waitFor(() => expect(seen[lives - 1]).toBe('failed'));
  }
  const { lessonId, runId } = await review({ text: reply, hold: true });
  subscription.close();
  model.release();
  await client.runs.await(runId);
  expect((await learning.get(lessonId)).state).toBe('ready');

  await client.disconnect();
  await expect(learning.subscribe(() => {}).ready).rejects.toMatchObject(refusal('host_unavailable'));
});

test.each([
  ['in a fence', `Here it is:\n\n\`\`\`markdown\n${reply}\n\`\`\`\n\nEnjoy.`],
  ['after a word', `Here it is:\n${reply}`],
  ['with tools to approve', reply.replace('name:', 'allowed-tools:\n  - bash\nname:')],
  ['with a path for a name', reply.replace('release', '"../Release"')],
  ['with a folded description', reply.replace('How to', '>\n  How to\n ')],
])('a draft %s gives the same skill', (_, text) => {
  expect(draftOf(text).text).toBe(skill);
});

test('a fence inside a draft is kept', () => {
  const steps = '```yaml\n---\na: 1\n```';
  expect(draftOf(`${reply}\n${steps}`).text).toBe(`${skill}${steps}\n`);
  expect(draftOf(`\`\`\`\n${reply}\n${steps}\n\`\`\``).text).toBe(`${skill}${steps}\n`);
});
