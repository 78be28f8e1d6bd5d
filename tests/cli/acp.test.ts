import { fileURLToPath } from 'node:url';
import { methods } from '@agentclientprotocol/sdk';
import { expect, test, vi } from 'vitest';
import { slashCommands } from '../../src/client/commands/table.ts';
import { useBuild } from '../support/built.ts';
import { outsideCommand } from '../support/changed-project.ts';
import { mockServer } from '../support/mcp.ts';
import { textOf } from '../support/mock-model.ts';
import { openEditor } from './editor.ts';
import { gate, never, useWorld } from './world.ts';

const built = useBuild();
const createWorld = useWorld(built);
const { session } = methods.agent;
const until = (check) => vi.waitFor(check, { timeout: 20_000 });

test('a turn shows its thoughts, tools, diff, plan and whole reply, and a load replays them', async () => {
  const { cli, model } = await createWorld({ permissionMode: 'ask' });
  const editor = await openEditor(cli, ({ options }) => options[0].optionId);
  const { agent, sessionId, place } = editor;
  const reply = 'long 🙂 '.repeat(20_000);
  const said = `${reply}\n\n> 1 file changed · no command ran\n\n`;
  cli.write('a.txt', 'one\n');
  model.script(
    {
      reasoning: 'hm',
      tools: [
        { name: 'read', input: { path: 'a.txt' } },
        { name: 'todo_write', input: { todos: [{ content: 'Edit', status: 'pending' }] } },
      ],
    },
    { tools: [{ name: 'edit', input: { path: 'a.txt', oldText: 'one', newText: 'two' } }] },
    {
      tools: [{ name: 'ask_user', input: { questions: [{ question: 'Which?', choices: ['red', 'blue'] }] } }],
    },
    { text: reply },
  );
  const resource = { type: 'resource', resource: { uri: 'file:///a%20b.txt', text: 'inside' } };
  expect(await editor.prompt('go', resource)).toEqual({ stopReason: 'end_turn' });
  expect(JSON.parse((await cli.run(['sessions', 'inbox', '--json'])).stdout).entries).toEqual([]);
  expect(textOf(model.requests[0].messages.at(-1))).toContain('"/a b.txt">\ninside');
  expect(textOf(model.requests[3].messages.at(-1))).toContain('red');
  expect([editor.text('agent_message'), editor.text('agent_thought'), editor.text('user_message')]).toEqual([
    said,
    'hm',
    '',
  ]);
  const diff = { type: 'diff', path: `${cli.workDir}/a.txt`, oldText: 'one\n', newText: 'two\n' };
  expect(editor.asked[0].toolCall.content).toContainEqual(diff);
  expect(editor.all('plan')[0].entries).toMatchObject([{ content: 'Edit' }]);

  editor.updates.length = 0;
  await agent.request(session.load, { sessionId, ...place });
  expect(editor.updates[0].content.text).toMatch(/^go/);
  expect(editor.text('agent_message')).toBe(said);
  expect(editor.all('tool_call')[2]).toMatchObject({ kind: 'edit', status: 'completed', content: [diff] });
  expect((await agent.request(session.list, { cwd: cli.workDir })).sessions).toMatchObject([{ sessionId }]);
}, 60_000);

test('other clients show in the editor and may answer first, and cancel ends only its own prompts', async () => {
  const { cli, model, connect } = await createWorld();
  const editor = await openEditor(cli);
  const { agent, sessionId } = editor;
  const other = await connect();
  let view;
  await other.sessions.observe(sessionId, (next) => (view = next));
  await agent.request(session.setMode, { sessionId, modeId: 'ask' });
  await until(() => expect(editor.all('current_mode_update')).toMatchObject([{ currentModeId: 'ask' }]));
  const write = (path) => ({ tools: [{ name: 'write', input: { path, content: 'x' } }] });
  model.script(write('a'), { text: 'theirs' }, write('b'));
  await other.inputs.submit({ sessionId, inputId: 'other', text: 'from afar' });
  await until(() => expect(editor.asked).toHaveLength(1));

  const queued = editor.prompt('queued');
  await until(() => expect(view.queue).toHaveLength(1));
  await agent.notify(session.cancel, { sessionId });
  expect(await queued).toEqual({ stopReason: 'cancelled' });
  await other.interactions.respond(view.interactions[0].requestId, {
    kind: 'permission',
    decision: { type: 'allow_once' },
  });
  await until(() => expect(editor.text('agent_message')).toMatch(/^theirs\s+> 1 file changed/));
  expect(editor.text('user_message')).toBe('from afar');
  expect(editor.asked[0].signal.aborted).toBe(true);

  const asking = editor.prompt('mine');
  await until(() => expect(editor.asked).toHaveLength(2));
  await agent.notify(session.cancel, { sessionId });
  expect(await asking).toEqual({ stopReason: 'cancelled' });
  expect([cli.has('a'), cli.has('b')]).toEqual([true, false]);
}, 60_000);

test('a failed or lost Run is an error, and closing stdin leaves the work running', async () => {
  const { cli, model, connect } = await createWorld();
  const editor = await openEditor(cli);
  model.script({ status: 401, body: { error: { message: 'bad key' } } }, { text: 'doomed', hold: never });
  await expect(editor.prompt('one')).rejects.toThrow('troupe auth login');
  const lost = editor.prompt('two').catch((error) => error);
  await until(() => expect(editor.text('agent_message')).toContain('doomed'));
  await cli.killHost();
  await cli.run(['daemon', 'start']);
  expect((await lost).message).toContain('unknown');

  const hold = gate();
  model.script({ text: 'goes on', hold });
  editor.prompt('three').catch(() => {});
  await until(() => expect(editor.text('agent_message')).toContain('goes on'));
  editor.child.stdin.end();
  expect((await editor.done).code).toBe(0);
  const other = await connect();
  const { runId } = await other.sessions.read(editor.sessionId);
  hold.open();
  expect((await other.runs.await(runId)).phase).toBe('completed');
}, 60_000);

test('a plan, live output, an image and a broken MCP server all reach the other side', async () => {
  const { cli, model } = await createWorld();
  const editor = await openEditor(cli, ({ options }) => options[0].optionId);
  const { agent, sessionId, place } = editor;
  await agent.request(session.load, {
    ...place,
    sessionId,
    mcpServers: [{ name: 'notes', command: 'false', args: [], env: [] }],
  });
  await agent.request(session.setMode, { sessionId, modeId: 'plan' });
  model.script(
    { tools: [{ name: 'exit_plan_mode', input: { plan: 'Do it' } }] },
    {
      tools: [{ name: 'bash', input: { command: 'echo $((6 * 7)); until [ -e go ]; do sleep 0.05; done' } }],
    },
  );
  const data =
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
  const ending = editor.prompt('plan', { type: 'image', mimeType: 'image/png', data });
  const live = { status: 'in_progress', content: [{ content: { text: '```\n42\n```' } }] };
  await until(() => expect(editor.all('tool_call_update').at(-1)).toMatchObject(live));
  cli.write('go', '');
  expect(await ending).toEqual({ stopReason: 'end_turn' });
  expect(editor.asked[0].toolCall.content[0].content.text).toBe('Do it');
  expect(editor.all('current_mode_update').map((update) => update.currentModeId === 'plan')).toEqual([
    true,
    false,
  ]);
  expect(editor.text('agent_message')).toContain('The MCP server "notes" is not available');
  expect(JSON.stringify(model.requests[0].messages)).toContain(data);
}, 60_000);

test('a check shows in the editor as a call, and in the receipt', async () => {
  const { cli, model } = await createWorld({ check: 'test -e b' });
  const editor = await openEditor(cli);
  const write = (path) => ({ tools: [{ name: 'write', input: { path, content: 'x' } }] });
  model.script(write('a'), { text: 'Done.' }, write('b'), { text: 'Mended.' });
  expect(await editor.prompt('go')).toEqual({ stopReason: 'end_turn' });
  expect(editor.all('tool_call').filter(({ title }) => title.includes('test -e b'))).toHaveLength(2);
  expect(editor.text('agent_message')).toContain('2 files changed · test -e b passed');
}, 60_000);

test('with no provider, the error says what to run', async () => {
  const { cli } = await createWorld({ provider: undefined, model: undefined });
  const editor = await openEditor(cli);
  await expect(editor.prompt('hi')).rejects.toThrow('troupe doctor');
  await expect(
    editor.agent.request(session.load, { ...editor.place, sessionId: 'gone' }),
  ).rejects.toMatchObject({ code: -32002 });
}, 60_000);

test('acpx 0.19 runs a turn with an approval', async () => {
  const { cli, model } = await createWorld({ permissionMode: 'ask' });
  model.script({ tools: [{ name: 'write', input: { path: 'a', content: 'x' } }] }, { text: 'to acpx' });
  const acpx = fileURLToPath(new URL('../../node_modules/.bin/acpx', import.meta.url));
  const agent = `"${process.execPath}" "${built.cli}" acp`;
  const { code, stdout } = await cli.launch(process.execPath, [
    acpx,
    '--agent',
    agent,
    '--approve-all',
    'exec',
    'hi',
  ]).done;
  expect(stdout).toMatch(/request_permission.*write a \(completed\).*to acpx.*end_turn/s);
  expect([code, cli.read('a')]).toEqual([0, 'x']);
}, 60_000);

test("the editor's MCP server serves its Session, also after a restart, and its secrets are not stored", async () => {
  const { cli, model } = await createWorld();
  const editor = await openEditor(cli);
  const { agent, sessionId, place } = editor;
  const mcpServers = [{ name: 'notes', ...mockServer(), env: [{ name: 'TOKEN', value: 'hunter2-token' }] }];
  await agent.request(session.load, { ...place, sessionId, mcpServers });
  for (const isRestart of [false, true]) {
    if (isRestart) await cli.run(['daemon', 'restart']);
    model.script({ tools: [{ name: 'mcp__notes__look', input: {} }] }, { text: 'Seen.' });
    expect(await editor.prompt('look')).toEqual({ stopReason: 'end_turn' });
    expect(textOf(model.requests.at(-1).messages.at(-1))).toContain('"TOKEN":"[redacted]"');
  }
  expect(await cli.launch('grep', ['-r', 'hunter2', cli.homeDir]).done).toMatchObject({ code: 1 });
}, 60_000);

test('skills and commands are announced, again when they change, and a prompt calls one', async () => {
  const { cli, model } = await createWorld();
  cli.write('.troupe/commands/explain.md', '---\nargument-hint: <topic>\n---\nExplain $ARGUMENTS simply.');
  cli.write('.troupe/skills/inner/SKILL.md', '---\ndescription: Hidden\nuser-invocable: false\n---\nSteps');
  const editor = await openEditor(cli);
  const builtIns = slashCommands.filter(({ only }) => !only).map(({ name }) => name);
  const announced = () => editor.all('available_commands_update').at(-1).availableCommands;
  await until(() =>
    expect(announced().map(({ name }) => name)).toEqual([
      'explain',
      'init',
      'review',
      'review-lean',
      ...builtIns,
    ]),
  );
  expect(announced()[0].input).toEqual({ hint: '<topic>' });

  cli.write('.troupe/skills/deploy/SKILL.md', '---\ndescription: Ships it\n---\nSteps');
  await editor.prompt('/explain actors');
  expect(textOf(model.requests[0].messages.at(-1))).toContain('Explain actors simply.');
  await until(() => expect(announced()[0]).toEqual({ name: 'deploy', description: 'Ships it' }));
});

test('questions are one form, where the editor has forms, and declining it does not end the turn', async () => {
  const { cli, model } = await createWorld();
  const forms = [];
  const replies = [
    { action: 'accept', content: { q0: 'Ada', q1: 'red', q2: ['a', 'c'] } },
    { action: 'decline' },
  ];
  const editor = await openEditor(cli, undefined, (form) => replies[forms.push(form) - 1]);
  const questions = [
    { question: 'Name?' },
    { question: 'Colour?', choices: ['red', 'blue'] },
    { question: 'Parts?', choices: ['a', 'b', 'c'], multiple: true },
  ];
  const asking = { tools: [{ name: 'ask_user', input: { questions } }] };
  model.script(asking, asking);
  expect(await editor.prompt('go')).toEqual({ stopReason: 'end_turn' });
  expect(forms[0]).toMatchObject({ sessionId: editor.sessionId, mode: 'form' });
  expect(Object.values(forms[0].requestedSchema.properties)).toMatchObject([
    { type: 'string', title: 'Name?' },
    { type: 'string', enum: ['red', 'blue'] },
    { type: 'array', items: { enum: ['a', 'b', 'c'] } },
  ]);
  expect(textOf(model.requests[1].messages.at(-1))).toMatch(/Answer: Ada.*Answer: red.*Answer: a\W+c/s);
  expect(textOf(model.requests[2].messages.at(-1))).toMatch(/declined/);
}, 60_000);

test('a link to a file becomes its path, any other stays as it is, and a bad prompt is invalid', async () => {
  const { cli, model } = await createWorld();
  const editor = await openEditor(cli);
  const others = ['https://example.com/a', 'file:///100%.txt', 'file://elsewhere/a'];
  const links = ['file:///a%20b.ts#L2:4', 'file://localhost/c', ...others];
  await editor.prompt('see', ...links.map((uri) => ({ type: 'resource_link', uri, name: 'link' })));
  expect(textOf(model.requests[0].messages.at(-1)).split('\n')).toEqual([
    'see',
    '/a b.ts#L2:4',
    '/c',
    ...others,
  ]);
  await expect(editor.prompt(' ')).rejects.toMatchObject({ code: -32602 });
}, 60_000);

test('a grant holds as long as its option says, and an option that was not offered allows nothing', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask', sandbox: 'off' });
  const picks = [/this Session/, /always/];
  const editor = await openEditor(cli, ({ options }) => {
    const pick = picks.shift();
    return pick ? options.find(({ name }) => pick.test(name)).optionId : '';
  });
  const running = (command) => ({ tools: [{ name: 'bash', input: { command } }] });
  model.script(...['touch a', 'touch b', 'mkdir c', 'mkdir d', 'cp a e'].map(running));
  expect(await editor.prompt('go')).toEqual({ stopReason: 'cancelled' });
  expect(editor.asked.map(({ toolCall }) => toolCall.rawInput.command)).toEqual([
    'touch a',
    'mkdir c',
    'cp a e',
  ]);
  expect([...'abcde'].filter(cli.has)).toEqual([...'abcd']);
  expect(await (await connect()).permissions.listGrants()).toMatchObject([
    { kind: 'command', value: 'mkdir' },
  ]);
}, 60_000);

test('a wait for a usage limit is told and can be cancelled, and /continue goes on', async () => {
  const { cli, model } = await createWorld();
  const editor = await openEditor(cli);
  await expect(editor.prompt('/continue')).rejects.toThrow('no turn to continue');
  model.script({ status: 429, headers: { 'retry-after': '3600' } }, { status: 400 }, { text: 'Done.' });
  const waiting = editor.prompt('work');
  await until(() =>
    expect(editor.text('agent_message')).toMatch(/Waiting until .* for a usage limit to reset/),
  );
  await editor.agent.notify(session.cancel, { sessionId: editor.sessionId });
  expect(await waiting).toEqual({ stopReason: 'cancelled' });
  await expect(editor.prompt('/continue')).rejects.toThrow('Send /continue');
  expect(await editor.prompt('/continue')).toEqual({ stopReason: 'end_turn' });
  expect(editor.text('agent_message')).toMatch(/Done\.$/);
  expect(JSON.stringify(model.requests.at(-1).messages)).not.toContain('/continue');
  expect(editor.all('available_commands_update')[0].availableCommands).toContainEqual(
    expect.objectContaining({ name: 'continue' }),
  );
});

test("a command's call has the files that it changed as its locations, and /undo asks and undoes them", async () => {
  const { cli, model } = await createWorld();
  const editor = await openEditor(cli, ({ options }) => options[0].optionId);
  model.script({ tools: [{ name: 'bash', input: { command: 'touch made' } }] });
  await editor.prompt('go');
  const call = editor.updates.findLast(({ toolCallId }) => toolCallId);
  expect(call.locations).toEqual([{ path: `${cli.workDir}/made` }]);
  expect(call.content.at(-1).content.text).toContain('added made');
  await editor.prompt('/diff');
  expect(editor.text('agent_message')).toMatch(/This Session changed 1 file.*added made/s);
  expect(await editor.prompt('/undo')).toEqual({ stopReason: 'end_turn' });
  expect(editor.asked[0].toolCall.title).toBe('Undo the last turn?');
  expect(editor.text('agent_message')).toMatch(/Will remove 1 file.*Removed 1 file.*to send again.*go/s);
  expect(cli.has('made')).toBe(false);
  expect(model.requests).toHaveLength(2);
});

test("an outside agent's command gets its locations when the turn ends", async () => {
  const { cli } = await createWorld();
  cli.configure(outsideCommand.config);
  const editor = await openEditor(cli);
  await editor.prompt(outsideCommand.prompt);
  const { locations } = editor.updates.findLast(({ toolCallId }) => toolCallId);
  expect(locations).toContainEqual({ path: `${cli.workDir}/made` });
});
