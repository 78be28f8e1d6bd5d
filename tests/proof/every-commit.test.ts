import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { limits } from '../../src/contract/limits.ts';
import { saveFile } from '../support/files.ts';
import { keepCommitsApart } from './each-commit.ts';
import { type CommitFault, Embedded, useMemoryDisk } from './embedded.ts';
import { checkInvariants } from './invariants.ts';
import { settle, until } from './settle.ts';
import { User } from './user.ts';

keepCommitsApart();

/** Counts fetches, which are the calls that run side by side and have an effect that can be seen. */
async function startSite(onFetch: (path: string) => void) {
  const server = createServer((request, response) => {
    onFetch(request.url!.slice(1));
    response.writeHead(200, { 'content-type': 'text/plain', connection: 'close' }).end('A page.');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** A queue, permissions, parallel tools, a compaction and an Exit. Each step acts, then waits. */
function conversation(world: Embedded, [first, second]: User[], site: string) {
  const effect = () => world.evidence.mark('effect');
  const fetch = () => ({ name: 'web_fetch', input: { url: `${site}/${effect()}` } });
  const edit = () => ({ name: 'edit', input: { path: 'one', oldText: 'END', newText: `${effect()}\nEND` } });
  const answer = () => ({});
  world.replies = [
    () => ({ hold: true, tools: [fetch(), fetch(), edit()] }),
    answer,
    answer,
    answer,
    () => ({ tools: [{ name: 'act', input: { effect: effect(), pace: 'slow' } }] }),
  ];
  const view = () => second.views.get('one')!;
  const asks = (count: number, toolName: string) => () =>
    view().interactions.filter(({ options }: any) => options.toolName === toolName).length === count;
  const hasCompleted = (count: number) => () =>
    view().runs.filter(({ phase }) => phase === 'completed').length === count;
  return [
    { act: () => first.submit('one'), until: () => world.evidence.requests.length === 1 },
    { act: () => first.submit('one', 'after_turn') },
    { act: () => second.submit('one', 'after_run') },
    { act: () => world.release(), until: asks(2, 'web_fetch') },
    { act: () => second.answer('one'), until: asks(1, 'web_fetch') },
    { act: () => second.answer('one'), until: asks(1, 'edit') },
    { act: () => second.answer('one'), until: hasCompleted(2) },
    { act: () => second.compact('one'), until: hasCompleted(3) },
    { act: () => first.submit('one'), until: () => world.executing().length === 1 },
    { act: () => first.submit('one', 'after_run') },
    { act: () => second.submit('one', 'after_run') },
    { act: () => first.exit(), until: hasCompleted(4) },
    { until: () => world.evidence.exits.some(({ receipt }) => receipt.cleanup.state === 'succeeded') },
  ];
}

/** A model's agent that asks, then a workflow that is paused, ended by an Exit, and carried on by someone else. */
function delegation(world: Embedded, [first, second]: User[]) {
  const effect = () => world.evidence.mark('effect');
  const answer = () => ({});
  world.replies = [
    () => ({ tools: [{ name: 'agent_spawn', input: { taskName: 'own', objective: 'Help.' } }] }),
    () => ({
      tools: [{ name: 'edit', input: { path: 'one', oldText: 'END', newText: `${effect()}\nEND` } }],
    }),
    answer,
    answer,
    answer,
    () => ({ tools: [{ name: 'act', input: { effect: effect(), pace: 'slow' } }] }),
  ];
  const view = () => second.views.get('one')!;
  const workflow = () => view().agents.find((it) => it.workflow)?.workflow;
  const asks = () => view().interactions.length === 1;
  const isHalfDone = () =>
    workflow()?.steps.some(({ state }) => state === 'completed') && world.executing().length === 1;
  return [
    { act: () => first.submit('one'), until: asks },
    { act: () => second.answer('one'), until: () => view().session.status === 'idle' },
    { act: () => first.startWorkflow('one'), until: isHalfDone },
    { act: () => second.pauseWorkflow('one') },
    { act: () => first.exit(), until: () => workflow()?.state === 'interrupted' },
    { act: () => second.resumeWorkflow('one'), until: asks },
    { act: () => second.answer('one'), until: () => workflow()?.state === 'completed' },
  ];
}

/** A check that fails, a loop that a person lets go on, and the same check as it passes. */
function persistence(world: Embedded, [first, second]: User[]) {
  const answer = () => ({});
  const read = () => ({ tools: [{ name: 'read', input: { path: 'missing' } }] });
  world.replies = [answer, ...Array(limits.loopRepeats).fill(read), answer];
  const view = () => second.views.get('one')!;
  const asks = (kind: string) => () => view().interactions[0]?.kind === kind;
  return [
    {
      act: () => first.submit('one', 'after_turn', 'test -e tried || ! touch tried'),
      until: asks('permission'),
    },
    { act: () => second.answer('one'), until: asks('question') },
    { act: () => second.answer('one'), until: asks('permission') },
    { act: () => second.answer('one'), until: () => view().runs[0].phase === 'completed' },
  ];
}

/** A guard that asks, a formatter, and a Stop hook that sends the model back once. */
function hooked(world: Embedded, [first, second]: User[]) {
  const answer = () => ({});
  const edit = () => ({ path: 'one', oldText: 'END', newText: `${world.evidence.mark('effect')}\nEND` });
  world.replies = [() => ({ tools: [{ name: 'edit', input: edit() }] }), answer, answer];
  const run = (command: string) => [{ hooks: [{ command }] }];
  const hooks = {
    UserPromptSubmit: run('echo Context'),
    PreToolUse: run(`echo '{"decision": "ask"}'`),
    PostToolUse: run('touch formatted'),
    Stop: run(`grep -q 'active":true' || exit 2`),
  };
  const view = () => second.views.get('one')!;
  return [
    { act: () => first.client.config.patch({ hooks }) },
    { act: () => first.submit('one'), until: () => view().interactions.length === 1 },
    { act: () => second.answer('one'), until: () => view().runs[0].phase === 'completed' },
  ];
}

/** A command whose file runs two shell commands before the model is asked. */
function command(world: Embedded, [first, second]: User[]) {
  const effect = () => `!\`echo ${world.evidence.mark('effect')} >> one\``;
  saveFile(`${world.host.workDir}/.troupe/commands/work.md`, `${effect()} ${effect()}`);
  const view = () => second.views.get('one')!;
  const asks = (status: string) => () =>
    view().interactions.length === 1 && view().items.find(({ tool }) => tool)?.tool?.status === status;
  return [
    { act: () => first.callCommand('one', 'work'), until: asks('prepared') },
    { act: () => second.answer('one'), until: asks('completed') },
    { act: () => second.answer('one'), until: () => view().runs[0].phase === 'completed' },
  ];
}

type Script = (world: Embedded, users: User[], site: string) => { act?(): unknown; until?(): unknown }[];
type Site = { url: string; world?: Embedded };

/** Plays until the fault strikes, and checks what is left. It gives the store only if no fault struck. */
async function play(script: Script, fault: CommitFault, commit: number, site: Site) {
  const world = await Embedded.start(['one']);
  site.world = world;
  const users = await Promise.all([User.arrive(world), User.arrive(world)]);
  const hasStruck = () => world.tally.crashes + world.tally.failedCommits > 0;
  try {
    world.arm(fault, commit);
    for (const [index, step] of script(world, users, site.url).entries()) {
      if (hasStruck()) break;
      await step.act?.();
      await until(`step ${index + 1}`, () => hasStruck() || (step.until?.() ?? true));
    }
    await checkInvariants(world.homeDir, world.evidence);
    await world.calm();
    const stored = await settle(world, users);
    return hasStruck() ? undefined : { stored, effects: world.evidence.soFar().effects };
  } catch (error) {
    throw new Error(`With "${fault}" at commit ${commit}: ${error.message}`, { cause: error });
  } finally {
    await Promise.all(users.map(({ client }) => client.disconnect()));
    await world.close();
  }
}

const faults: [string, CommitFault][] = [
  ['the Host is lost just before', 'crash before'],
  ['the Host is lost just after', 'crash after'],
  ['the disk fails at', 'fail'],
];

/** Strikes commit 1, then 2, and so on. The play that met no fault shows that the script held all that it was meant to. */
async function sweep(script: Script, fault: CommitFault) {
  useMemoryDisk();
  const site: Site = { url: await startSite((effect) => site.world?.evidence.effects.push(effect)) };
  let commit = 0;
  let whole: Awaited<ReturnType<typeof play>>;
  while (!whole) whole = await play(script, fault, ++commit, site);
  expect(commit).toBeGreaterThan(script === command ? 6 : 15);
  return whole;
}

test.for(faults)('no invariant breaks when %s any commit', { timeout: 240_000 }, async ([, fault]) => {
  const { stored, effects } = await sweep(conversation, fault);
  expect(effects).toHaveLength(4);
  expect(stored.interactions.map(({ state }) => state)).toEqual(['answered', 'answered', 'answered']);
  expect(stored.entries.filter(({ type }) => type === 'summary')).toHaveLength(1);
  expect(stored.exits).toMatchObject([{ receipt: { runIds: [expect.anything()], withdrawnInputs: [{}] } }]);
});

test.for(faults)(
  'nor when %s any commit of agents and workflows',
  { timeout: 240_000 },
  async ([, fault]) => {
    const { stored, effects } = await sweep(delegation, fault);
    expect(effects).toHaveLength(2);
    expect(stored.workflows.map(({ workflow }) => workflow.state).sort()).toEqual([
      'completed',
      'interrupted',
    ]);
    expect(stored.agents).toHaveLength(6);
    expect(stored.exits).toMatchObject([{ receipt: { actorTurns: [{}, {}] } }]);
  },
);

test.for(faults)('nor when %s any commit of checks and loops', { timeout: 240_000 }, async ([, fault]) => {
  const { stored } = await sweep(persistence, fault);
  const checked = stored.runs.filter(({ run }) => run.until);
  expect(checked).toMatchObject([{ run: { phase: 'completed', failedChecks: 1 } }]);
  expect(stored.interactions.map(({ state }) => state)).toEqual(['answered', 'answered', 'answered']);
});

test.for(faults)('nor when %s any commit of shell hooks', { timeout: 240_000 }, async ([, fault]) => {
  const { stored, effects } = await sweep(hooked, fault);
  expect(effects).toHaveLength(1);
  expect(stored.runs.filter(({ run }) => run.receipt.files.length === 2)).toMatchObject([
    { run: { phase: 'completed', sentBack: 1 } },
  ]);
});

test.for(faults)(
  "nor when %s any commit of a command's own calls",
  { timeout: 240_000 },
  async ([, fault]) => {
    expect((await sweep(command, fault)).effects).toHaveLength(2);
  },
);
