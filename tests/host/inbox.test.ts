import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { followInbox, keepShown } from '../../src/client/index.ts';
import type { Inbox } from '../../src/contract/index.ts';
import { withDistinctNames } from '../../src/contract/project-names.ts';
import { allowOnce, openHost } from '../support/host.ts';

const write = (path: string) => ({ tools: [{ name: 'write', input: { path, content: 'a' } }] });
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 15_000 });

test('an end is unseen unless a screen shows it, for every client and across a restart', async () => {
  const host = await openHost({ script: ['One', 'Two', 'Three', 'Four', 'Five'].map((text) => ({ text })) });
  const { client, sessionId } = host;
  const { sessions } = client;
  const unseen = async () => (await sessions.inbox()).entries.map(({ ended }) => ended?.text);

  // Observing is not showing: a program or a hidden tab does that too.
  const first = await host.say('Go');
  // The mark is in the commit of the Run's end, and needs no later one.
  await host.crash();
  await host.restart();
  expect(await unseen()).toEqual(['One']);
  expect((await sessions.awaitChange()).unseenIds).toEqual([sessionId]);
  await sessions.archive(sessionId);
  expect(await unseen()).toEqual([]);
  await host.say('Go');
  await sessions.markSeen(sessionId, { runId: first.runId });
  expect(await unseen()).toEqual(['Two']);

  const { updatedAt } = await sessions.read(sessionId);
  await host.clock.advance(1000);
  const [hide, hideOther] = [keepShown(client, sessionId), keepShown(client, sessionId)];
  await eventually(async () => expect(await unseen()).toEqual([]));
  expect((await sessions.read(sessionId)).updatedAt).toBe(updatedAt);
  hideOther();
  await host.restart();
  await sessions.read(sessionId);
  await host.say('Go');
  expect(await unseen()).toEqual([]);
  hide();
  await host.say('Go');
  expect(await unseen()).toEqual(['Four']);

  const screen = await host.connect();
  await screen.sessions.setShown(sessionId, true);
  await screen.disconnect();
  await eventually(async () => expect((await client.host.status()).clients).toBe(1));
  await host.say('Go');
  expect(await unseen()).toEqual(['Five']);
  await sessions.delete(sessionId);
  expect(await unseen()).toEqual([]);
});

test("a follower gets each Session's prompts, a workflow's too, with its receipt so far and at the end", async () => {
  const script = [write('a'), write('b'), { text: 'Both written.' }, { text: 'Fixed' }, { text: 'Fixed' }];
  const host = await openHost({ script, config: { permissionMode: 'ask' } });
  const { client, workDir } = host;
  mkdirSync(join(workDir, 'inner/project'), { recursive: true });
  const { projectId } = await client.projects.register(join(workDir, 'inner/project'));
  const other = await client.sessions.create({ projectId });
  let inbox!: Inbox;
  const following = followInbox(client, (next) => (inbox = next));
  await following.ready;
  expect(inbox.entries).toEqual([]);
  const shows = (...entries: object[]) => eventually(() => expect(inbox.entries).toMatchObject(entries));
  const allow = (at: number) =>
    client.interactions.respond(inbox.entries[at].prompts[0].requestId, allowOnce);

  await host.submit('Write');
  await shows({ prompts: [{ options: { toolName: 'write' } }], receipt: { files: [] } });
  await allow(0);
  await shows({ prompts: [{ options: { input: { path: 'b' } } }], receipt: { files: [{ path: 'a' }] } });
  await host.clock.advance(1000);
  const steps = ['one', 'two'].map((id) => ({ id, prompt: 'Fix', approval: true }));
  const definition = { name: 'audit', steps };
  const { runId } = await client.workflows.start({ sessionId: other.id, requestId: 'w', definition });
  const step = { options: { subject: 'workflow_step' } };
  const flow = { session: { title: 'Workflow audit' }, project: { displayName: 'inner/project' } };
  await shows({ session: { title: 'Write' } }, { ...flow, prompts: [step, step] });

  await allow(0);
  const written = {
    ended: { phase: 'completed', text: 'Both written.' },
    receipt: { files: [{ path: 'a' }, { path: 'b' }] },
    cost: { unpricedRequests: 3 },
  };
  await shows(flow, written);
  await allow(0);
  await shows({ prompts: [step] }, written);
  await host.clock.advance(1000);
  await allow(0);
  await shows({ ...flow, ended: { runId, phase: 'completed' } }, written);
  following.close();
});

test('a Session is found once, by all the words of its title or of one item', async () => {
  const host = await openHost({ script: [{ text: 'The Quokka ate an old fig' }, { text: 'No' }] });
  const { client, projectId, sessionId } = host;
  const { sessions } = client;
  await host.say('Name an animal');
  const loud = await sessions.create({ projectId, title: 'Loud' });
  await Promise.all(Array.from({ length: 210 }, () => sessions.appendNotice(loud.id, { content: 'quokka' })));
  const old = await sessions.create({ projectId, title: 'Über the quokka' });
  await sessions.archive(old.id);
  const titles = async (query: string) =>
    (await sessions.find({ query })).found.map((it) => it.session.title);

  expect(await titles('quokka')).toEqual(['Über the quokka', 'Loud', 'Name an animal']);
  expect(await titles('QUOKKA üb')).toEqual(['Über the quokka']);
  for (const query of ['fig  quokka', 'an quokka', 'at ol'])
    expect(await titles(query)).toEqual(['Name an animal']);
  for (const query of ['quokka zz', 'fig "OR" loud']) expect(await titles(query)).toEqual([]);
  expect(await sessions.find({ query: 'quokka', limit: 2 })).toMatchObject({
    found: [{}, {}],
    hasMore: true,
  });
  expect((await sessions.find({ query: 'fig quokka' })).found).toMatchObject([
    { session: { id: sessionId }, hit: { snippet: 'The Quokka ate an old fig' } },
  ]);
  await expect(sessions.find({ query: ' ' })).rejects.toMatchObject({ code: 'invalid_params' });
});

test('Projects of one name get as much of their paths as tells them apart', () => {
  const projects = ['/a/x/app', '/b/x/app', '/c/app', '/app', '/c/lib'].map((workDir) => ({
    workDir,
    displayName: workDir.split('/').at(-1),
  }));
  expect(withDistinctNames(projects as never).map((it) => it.displayName)).toEqual([
    'a/x/app',
    'b/x/app',
    'c/app',
    '/app',
    'lib',
  ]);
});
