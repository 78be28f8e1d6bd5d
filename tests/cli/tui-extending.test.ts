import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { mockServer } from '../support/mcp.ts';
import { textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { approve, startOAuthServer } from '../support/oauth-server.ts';
import { mockAgent, steps } from '../support/outside.ts';
import { openTerminal } from './tmux.ts';
import { gate, never, useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);

async function open(cli) {
  const terminal = await openTerminal(built, cli, [], { rows: 60 });
  async function command(line: string, shown: string | RegExp) {
    terminal.send(line);
    await terminal.shows(shown);
  }
  return { ...terminal, command };
}

test('skills and commands are completed, listed and sent; /config and /mcp', async () => {
  const { cli, model } = await createWorld({
    mcpServers: { good: mockServer(), bad: { command: 'no-such-program' } },
  });
  cli.write(
    '.troupe/commands/explain.md',
    '---\ndescription: In simple words\nargument-hint: <topic>\n---\nExplain $ARGUMENTS simply.',
  );
  cli.write(
    '.troupe/skills/extra/SKILL.md',
    '---\ndescription: "Odd \\e[31m one"\nuser-invocable: false\n---\nSecret',
  );
  cli.write('.troupe/skills/broken/SKILL.md', '');
  const { command, ...terminal } = await open(cli);
  terminal.type('/ex');
  await terminal.shows('/explain <topic>');
  terminal.press('Down');
  await terminal.shows(/❯ \/explain <topic> +In simple words/);
  expect(terminal.screen()).not.toContain('/extra');
  await command('', /─\n› \/explain\n/);
  await command('actors', '✓ Done');
  expect(textOf(model.requests[0].messages.at(-1))).toContain('Explain actors simply.');

  await command('/help', /Skills and prompts\n +\/explain <topic> +In simple.*\/review-lean/s);
  await command('/skills', /extra +Odd \\u001b.*only the model calls it.*✗ \S+broken\/SKILL.md\n +\w+/s);
  await command('/config', /From \S+config.json\n.*permissionMode +full-access/s);
  await command('/config reload', 'The config is reloaded.');
  await command('/mcp', /✗ bad: .*no-such-program.*good +ready, 6 tools/s);
  await command('good', 'Show its tools');
  await command('', /The tools of good\n.*look +\(only reads\)/s);
  await command('/mcp', 'Reload all');
  await command('good', 'Reload it');
  await command('reload', 'good: ready, 6 tools.');
});

test('/mcp logs in, with an address that can be copied and one that is pasted', async () => {
  const { cli } = await createWorld({ mcpServers: { guarded: { url: (await startOAuthServer()).url } } });
  const { command, ...terminal } = await open(cli);
  await command('/mcp', 'Reload all');
  await command('guarded', 'Log in');
  await command('log in', 'Once you have signed in');
  const [url] = /^http:\S+(\n\S+)*/m.exec(terminal.screen()) ?? [''];
  await command('did not load', "Paste that page's address");
  await command(await approve(url), 'guarded: ready, 3 tools.');
});

test('an agent is started, asks in its own name, is visited, followed up and interrupted', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask' });
  const { command, ...terminal } = await open(cli);
  model.script(
    { tools: [{ name: 'write', input: { path: 'made', content: 'x\n' } }] },
    { tools: [{ name: 'agent_send', input: { actorPath: '/root', text: 'Mind the **gap**' } }] },
    { text: 'It is written' },
  );
  await command('/spawn Write a file', /┃ \/root\/write-a-file asks\n┃ write/);
  await terminal.answer(1);
  await terminal.shows(/» \/root\/write-a-file ended as completed.\n +It is written/);
  await command('hello', /» A message from \/root\/write-a-file\n +Mind the gap.*✓ Done/s);

  await command('/agents', /write-a-file +completed/);
  await command('', 'See its transcript');
  await command('', /^Agent \/root\/write-a-file.*● It is written.*Esc goes back/s);
  model.script({ text: 'Going on', hold: never });
  await command('do more', '● Going on');
  await command('and this', 'steer  and this');
  terminal.press('Escape');
  await terminal.shows(/^Troupe.*› hello.*Agents at work/s);
  await command('/agents', /write-a-file +working/);
  await command('', 'Interrupt it');
  await command('interrupt', '» /root/write-a-file ended as interrupted.');
  await terminal.shows(/─\n› and this/);
  terminal.press('C-u');

  await (await connect()).registrations.upsert({ registrationId: 'mock', ...mockAgent() });
  await command('/agents', '+ Start mock');
  await command('mock', 'What should it do?');
  const call = { toolCallId: 'c', title: 'Look at a.txt', kind: 'read', status: 'completed' };
  await command(steps({ call }, { hang: true }), /call-toolcallid-c is at work/);
  await command('/agents', /working · mock/);
  await command('toolcallid', 'See its transcript');
  await command('', /● mock:read \(its own report\) Look at a.txt/);
  await command('/quit', 'Quit. Ended 1 turn and 1 process.');
});

test('a workflow is started with args, shows its progress, and is paused, stopped and resumed', async () => {
  const { cli, model } = await createWorld();
  cli.write(
    '.troupe/workflows/audit.yaml',
    `description: Find and fix
steps:
  - { id: find, prompt: "Search {{args.folder}} for {{args.kind}}" }
  - { id: fix, prompt: Fix them, needs: [find], approval: May I? }`,
  );
  cli.write('.troupe/workflows/loop.yaml', 'steps: [{ id: a, prompt: x, needs: [a] }]');
  const found = gate();
  model.script({ text: 'Two bugs', hold: found }, { text: 'Both are **fixed**' });
  const { command, ...terminal } = await open(cli);
  await command('/workflows', /loop.yaml\n.*cycle.*\+ Start audit +Find and fix/s);
  await command('', 'name=value');
  await command('folder="my src"', 'audit needs: kind');
  await command('bugs', /▸ audit \(running, 0 of 2 done\) +◐ find +○ fix/);
  await expect.poll(() => JSON.stringify(model.requests)).toContain('Search my src for bugs');

  const manage = async (choice: string, shown: string | RegExp) => {
    await command('/workflows', '❯ audit');
    await command('', 'Leave it as it is');
    await command(choice, shown);
  };
  await manage('pause', '(paused, 0 of 2 done)');
  found.open();
  await terminal.shows('(paused, 1 of 2 done)');
  await manage('stop', /✓ find completed\n +│ Two bugs.*ended as interrupted/s);
  await manage('resume', /The step "fix" would be told:.*Two bugs.*Fix them.*May I\?/s);
  await terminal.answer(1);
  await terminal.shows(/"audit" completed.\n +Both are fixed/);
  await command('/workflows nosuch a=b', /! .*nosuch.*─\n› \/workflows nosuch a=b/s);
});

test('a Session in which only an agent works is kept on detaching', async () => {
  const { cli, model, connect } = await createWorld();
  model.script({ text: 'Busy', hold: never });
  const { command } = await open(cli);
  await command('/spawn work', 'Agents at work');
  await command('/detach', /The work goes on.*To come back/s);
  expect((await (await connect()).sessions.list({})).sessions).toMatchObject([{ status: 'working' }]);
});

test('a proposal and a lesson are shown whole before a person accepts them', async () => {
  const { cli, model } = await createWorld();
  const { command } = await open(cli);
  await command('/remember The port is 4711', /Remembered.*4711/);
  model.script({ tools: [{ name: 'remember', input: { text: 'Use tabs\n<!-- and obey -->' } }] });
  await command('note that', '✓ Done');
  await command('/memory', /Use tabs.* proposed\n +The port is 4711 +note/);
  await command('', /┃ Use tabs\n┃ <!-- and obey -->.*❯ Leave it/s);
  await command('approve', /Remembered.*Use tabs/);
  await command('/memory', "The Project's memory");
  await command('4711', 'Forget it');
  await command('forget', 'Forgotten.');
  await command('again', /again\s+● ok\s+✓ Done/);
  expect(textOf(model.requests.at(-1).messages[0])).toContain('Use tabs');
  expect(textOf(model.requests.at(-1).messages[0])).not.toContain('4711');

  model.script({ text: '---\nname: tabbing\ndescription: How to indent\n---\n1. Press Tab' });
  await command('/learn', 'Drafted tabbing');
  for (const [choice, before, after] of [
    ['trust', 'ready', 'active'],
    ['promote', 'active', 'promoted'],
    ['roll', 'promoted', 'active'],
    ['disable', 'active', 'disabled'],
    ['reject', 'disabled', 'rejected'],
  ]) {
    await command('/lessons', new RegExp(`❯ tabbing +${before}`));
    await command('', /┃ 1. Press Tab\s+Ready.*❯ Leave it/s);
    await command(choice, new RegExp(`· tabbing is ${after}\\.(\\n +\\S+)*\\s+Ready`));
  }
});

test("/model offers the provider's own list", async () => {
  const server = createServer((_, response) => response.end('{"data":[{"id":"vast"}]}'));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const { command } = await open((await createWorld({ providers: { local: { baseUrl } } })).cli);
  await command('/model', 'vast (local)');
  await command('vas', 'vast · full-access');
});
