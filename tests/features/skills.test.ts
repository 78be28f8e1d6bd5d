import { existsSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { isSettled } from '../../src/system/stat.ts';
import { reject } from '../support/host.ts';
import { openProject, skill } from '../support/prompts.ts';
import { call, calling, resultsIn, saidIn } from '../support/requests.ts';

const ship = '.agents/skills/ship/SKILL.md';
const asking = { config: { permissionMode: 'ask', sandbox: 'off' } } as const;
const bash = (command: string) => calling(call('bash', { command }));
const bodyOf = (said: string) => said.replace(/<\/?skill.*>/g, '').trim();

test('the tool and the list come with the first skill, and the prefix stays the same between turns', async () => {
  const { say, last, write } = await openProject();
  const prefix = () => say('Hi').then(() => JSON.stringify([last().system, last().tools]));
  expect(await prefix()).not.toMatch(/# Skills|"name":"skill"/);
  write(ship, skill('Secret steps.'));
  const first = await prefix();
  expect(last().system).toContain('- ship: A test');
  expect(last().tools.map(({ name }) => name)).toContain('skill');
  expect(first).not.toContain('Secret steps');
  expect(await prefix()).toBe(first);
});

test('each kind of change shows in the next Run, also where the files had long been at rest', async () => {
  const { say, last, write, trust, workDir } = await openProject({
    [ship]: skill(''),
    'AGENTS.md': 'Be brief.',
    '../far/SKILL.md': skill(''),
  });
  const changes: [() => unknown, RegExp][] = [
    [() => write(ship, skill('').replace('A test', 'A boat')), /- ship: A boat$/m],
    [() => write('AGENTS.md', 'Be exact.'), /Be exact\./],
    [() => write('../.claude/skills/zip/SKILL.md', skill('')), /- zip: /],
    [() => rmSync(join(workDir, ship)), /^(?!.*- ship: )/s],
    [() => trust().then(() => symlinkSync('../../../far', join(workDir, '.agents/skills/far'))), /- far: /],
    [() => trust(false), /^(?!.*- far: )/s],
  ];
  for (const [change, shown] of changes) {
    write('mark', '');
    await expect.poll(() => isSettled(statSync(join(workDir, 'mark'))), { interval: 10 }).toBe(true);
    await say('Hi');
    expect(last().system).not.toMatch(shown);
    await change();
    await say('Hi');
    expect(last().system).toMatch(shown);
  }
});

test('long descriptions share the room, and every skill is still listed', async () => {
  const file = `---\ndescription: ${'word '.repeat(400)}\n---\n`;
  const { say, last } = await openProject(
    Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`.troupe/skills/s${n}/SKILL.md`, file])),
  );
  await say('Hi');
  const listed = last().system.match(/(?<=^- s\d+: ).*/gm);
  expect(listed).toHaveLength(100);
  expect(listed.join('').length).toBeLessThanOrEqual(limits.skillListLength);
});

test("the model loads a skill and reads its files, in Troupe's home too, and nothing beside them", async () => {
  const { say, last, model, write, projectId, homeDir } = await openProject({
    '../home/skills/own/SKILL.md': skill('Check $ARGUMENTS with $1.'),
    '../home/skills/own/refs/long.md': `${'x'.repeat(60_000)}end`,
    '../.claude/skills/other/SKILL.md': skill(''),
    '../.claude/skills/other/notes.md': 'Noted.',
  });
  write(`../home/profiles/default/learned/${projectId}/new/SKILL.md`, skill(''));
  write(`../home/profiles/default/learned/${projectId}/new/a.md`, 'Learned.');
  symlinkSync('../../config.json', join(homeDir, 'skills/own/link'));
  const cases: [object, RegExp][] = [
    [{ name: 'own', args: 'a.ts' }, /Check a\.ts with \$1\./],
    [{ name: 'own', file: 'refs' }, /^long\.md$/],
    [{ name: 'own', file: 'refs/long.md' }, /Go on with offset 47000/],
    [{ name: 'own', file: 'refs/long.md', offset: 47_000 }, /^x{13000}end$/],
    [{ name: 'new', file: 'a.md' }, /^Learned\.$/],
    [{ name: 'own', file: '../../config.json' }, /folder has no/],
    [{ name: 'own', file: 'link' }, /folder has no/],
    [{ name: 'none' }, /no skill named "none"/],
    [{ name: 'other' }, /<skill name="other"/],
  ];
  model.script(
    calling(
      ...cases.map(([input]) => call('skill', input)),
      call('read', { path: '../.claude/skills/other/notes.md' }),
    ),
  );
  await say('Go');
  expect(resultsIn(last()).map(({ text }) => text)).toEqual(
    [...cases.map(([, result]) => result), /Noted/].map((it) => expect.stringMatching(it)),
  );
});

test('a skill may be for people alone, or for the model alone', async () => {
  const { say, last, lastSaid, model } = await openProject({
    [ship]: skill('Ship.', 'disable-model-invocation: True'),
    '.agents/skills/lore/SKILL.md': skill('Lore.', 'user-invocable: false'),
  });
  model.script(calling(call('skill', { name: 'ship' })));
  await say('/lore');
  expect(lastSaid()).toBe('/lore');
  expect(last().system).not.toContain('- ship');
  expect(resultsIn(last())).toMatchObject([{ isError: true }]);
  await say('/ship');
  expect(bodyOf(lastSaid())).toBe('Ship.');
});

test('people see what was typed and the model its expansion, after a restart too', async () => {
  const { say, last, view, client, sessionId, restart, write } = await openProject({
    [ship]: skill('Tag $ARGUMENTS.'),
  });
  await say('/Ship  $& $ARGUMENTS\n2');
  const [item] = view().items;
  expect(item).toMatchObject({ text: '/Ship  $& $ARGUMENTS\n2', expanded: true });
  expect(bodyOf((await client.sessions.readItem(sessionId, item.id, { part: 'input' })).text)).toBe(
    'Tag $& $ARGUMENTS\n2.',
  );
  write(ship, skill('Changed.'));
  await restart();
  const plain = ['/shipping now', '/ship/docs is a path', 'say /ship'];
  for (const text of plain) await say(text);
  expect(saidIn(last()).map(bodyOf)).toEqual(['Tag $& $ARGUMENTS\n2.', ...plain]);
});

test('it expands on delivery, in order, and shares its Run with nothing', async () => {
  const { submit, model, write, until, last, view, workDir } = await openProject({
    [ship]: skill('Old.'),
    '.agents/skills/gone/SKILL.md': skill('Kept.'),
  });
  const reading = calling(call('glob', { pattern: '*' }));
  model.script({ ...reading, hold: true }, { text: 'One' }, reading);
  await submit('first');
  await model.request(1);
  for (const text of ['joins', '/ship', 'a', 'b', '/gone']) await submit(text);
  write(ship, skill('New.'));
  rmSync(join(workDir, '.agents/skills/gone'), { recursive: true });
  model.release();
  await until(({ runs }) => runs.filter(({ phase }) => phase === 'completed').length === 4);
  expect(saidIn(last()).map(bodyOf)).toEqual(['first', 'joins', 'New.', 'a', 'b', 'Kept.']);
  const runIds = view().items.flatMap(({ type, runId }) => (type === 'user' ? [runId] : []));
  expect(runIds.map((id) => runIds.indexOf(id))).toEqual([0, 0, 2, 3, 3, 5]);
});

test('a parked skill outlives a crash, with what it allows', async () => {
  const host = await openProject({ [`../${ship}`]: skill('Ship.', 'allowed-tools: Bash(touch:*)') }, asking);
  const { submit, model, client, sessionId } = host;
  model.script({ hold: true }, bash('touch a'));
  await submit('first');
  await model.request(1);
  await submit('/ship');
  await host.crash();
  await host.restart();
  await client.runs.await((await client.inputs.resume(sessionId)).inputs[0].runId);
  expect([bodyOf(host.lastSaid()), existsSync(join(host.workDir, 'a'))]).toEqual(['Ship.', true]);
});

test.each(['typed', 'loaded', 'steered'])(
  'allowed-tools of a %s skill hold under trust, for that Run',
  async (how) => {
    const host = await openProject({ [ship]: skill('Ship.', 'allowed-tools: Bash(echo hi:*)') }, asking);
    const { client, model, submit } = host;
    async function isAsked(command: string, way?: string) {
      if (way === 'loaded') model.script(calling(call('skill', { name: 'ship' })));
      if (way === 'steered') model.script({ text: 'Wait', hold: true });
      model.script(bash(command));
      const next = model.requests.length + 1;
      const { runId } = await submit(way === 'typed' ? '/ship' : 'Go');
      if (way === 'steered') {
        await model.request(next);
        await submit('/ship', { delivery: 'steer', targetRunId: runId });
        model.release();
      }
      const asked = host.until(({ interactions }) => interactions.find((it) => it.runId === runId));
      const first = await Promise.race([asked, client.runs.await(runId)]);
      if ('requestId' in first) await client.interactions.respond(first.requestId, reject);
      await client.runs.await(runId);
      return 'requestId' in first;
    }
    expect(await isAsked('echo hi', how)).toBe(true);
    await host.trust();
    expect(await isAsked('echo hi there', how)).toBe(false);
    expect(await isAsked('echo hi && touch x', how)).toBe(true);
    expect(await isAsked('echo hi')).toBe(true);
  },
);

test('allowed-tools loosen neither a forbid rule nor plan mode', async () => {
  const { say, model, last, client, sessionId } = await openProject(
    { [`../${ship}`]: skill('Ship.', 'allowed-tools: Bash Write') },
    { config: { ...asking.config, execPolicy: { forbid: ['touch'] } } },
  );
  model.script(bash('touch a'));
  await say('/ship');
  await client.sessions.updateSettings(sessionId, { permissionMode: 'plan' });
  model.script(calling(call('write', { path: 'a', content: '' })));
  await say('/ship');
  expect(resultsIn(last())).toMatchObject([{ isError: true }, { isError: true }]);
});

test('the model must ask before it edits a skill, which could allow it more', async () => {
  const { submit, model, pending } = await openProject();
  model.script(calling(call('write', { path: ship, content: skill('', 'allowed-tools: Bash') })));
  await submit('Go');
  expect((await pending()).options).toMatchObject({ toolName: 'write', grantSuggestions: [] });
});
