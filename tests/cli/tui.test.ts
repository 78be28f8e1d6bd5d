import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { chunk, textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { openTerminal, patiently } from './tmux.ts';
import { gate, never, useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);
const said = (model, request = -1) => textOf(model.requests.at(request).messages.at(-1));
const count = (text: string, part: string) => text.split(part).length - 1;

test('a turn with an approval: the bell, the diff, typing ahead, a reason, and another client', async () => {
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask' });
  const write = (path, content = 'new line\n') => ({ tools: [{ name: 'write', input: { path, content } }] });
  const tall = Array.from({ length: 80 }, (_, at) => `row ${at};\n`).join('');
  model.script({ reasoning: 'Pondering', ...write('allowed') }, write('refused', tall), write('elsewhere'), {
    text: '**All** set',
  });
  const terminal = await openTerminal(built, cli);
  expect(terminal.flag('window_bell_flag')).toBe('0');
  terminal.send('go');
  await terminal.shows('Enter answers');
  expect(terminal.screen()).toMatch(/Thought: Pondering.*\+new line.*Allow for this Session/s);
  expect(terminal.flag('window_bell_flag')).toBe('1');

  terminal.type('\ryes 1');
  await terminal.shows(/Tab chooses.*› yes 1/s);
  expect(cli.has('allowed')).toBe(false);
  terminal.press('Tab', 'Enter', 'C-u');
  await terminal.shows('+row 79;');
  expect(count(terminal.all(), '+row ')).toBe(80);
  await terminal.answer(3);
  await terminal.shows('What instead?');
  terminal.send('Too long');
  await terminal.shows(/elsewhere.*Allow once/s);
  expect(said(model)).toContain('Too long');

  const client = await connect();
  const [{ requestId }] = await client.interactions.list({});
  await client.interactions.respond(requestId, { kind: 'permission', decision: { type: 'allow_once' } });
  await terminal.shows(/● All set\s+✓ Done in [1-9]/);
  expect(terminal.screen()).not.toContain('Allow once');
  expect(['allowed', 'refused', 'elsewhere'].map(cli.has)).toEqual([true, false, true]);
});

test("a Project's trust, questions and a plan are asked", async () => {
  const { cli, model } = await createWorld();
  cli.write('.troupe/config.json', '{"effort": "high"}');
  const questions = [
    { question: 'Which?', choices: ['tea', 'cocoa', 'milk'], multiple: true },
    { question: 'Why?' },
  ];
  model.script(
    { tools: [{ name: 'ask_user', input: { questions } }] },
    { tools: [{ name: 'exit_plan_mode', input: { plan: '# Steps\n- boil' } }] },
  );
  const terminal = await openTerminal(built, cli, ['--permission-mode', 'plan']);
  terminal.send('go');
  await terminal.shows(/config.json:\n┃ +effort: high.*Trust this Project/s);
  await terminal.answer(1);
  await terminal.shows('Space marks');
  terminal.press('Down', 'Space', 'Down', 'Down', 'Space', 'Enter');
  await terminal.shows('Why?');
  await terminal.answer(1);
  await terminal.shows('Your answer');
  terminal.send('Thirst');
  await terminal.shows(/• boil.*Approve the plan/s);
  expect(said(model)).toMatch(/tea; milk.*Thirst/s);
  await terminal.answer(1);
  await terminal.shows(/✓ Done.*high effort · full-access/s);
});

test('a change to a trusted Project is shown file by file, in the terminal UI and by `trust`', async () => {
  const { cli } = await createWorld();
  cli.write('.troupe/config.json', '{"effort": "high"}');
  expect((await cli.run(['trust'])).stderr).toMatch(/agreed to this.*config.json.*\+effort: high/s);
  cli.write('.troupe/config.json', '{"effort": "low"}');
  cli.write('.mcp.json', '{"db": {"command": "db", "disabled": true, "env": {"PASS": "hush"}}}');
  expect((await cli.run(['-p', '--permission-mode', 'ask', 'go'])).stderr).toContain('.mcp.json is ignored');
  const terminal = await openTerminal(built, cli, ['--permission-mode', 'ask']);
  terminal.send('go');
  await terminal.shows('Ignore the change');
  expect(terminal.all()).toMatch(/Accept this change.*config.json.*-.*high.*\+.*low.*\.mcp\.json.*redacted/s);
  await terminal.answer(1);
  await terminal.shows(/✓ Done.*low effort/s);
});

test('pastes, new lines, @file, !command, an unknown slash word, and history across runs', async () => {
  const { cli, model } = await createWorld();
  cli.write('src/my parser.ts', '');
  const terminal = await openTerminal(built, cli, [], { env: { CI: 'true' } });
  async function sends(text: string) {
    const before = model.requests.length;
    terminal.press('Enter');
    await patiently(() => expect(model.requests).toHaveLength(before + 1));
    expect(said(model) === text, said(model).slice(0, 200)).toBe(true);
    await terminal.shows('Ready');
  }
  terminal.paste('one\r\ntwo\r\n');
  terminal.type('three\\\rfour');
  await terminal.shows('› one\n  two\n  three\n  four');
  await sends('one\ntwo\nthree\nfour');

  const huge = 'a line of a log\n'.repeat(60_000);
  terminal.paste(huge);
  await terminal.shows('[Paste 1: 60,001 lines]');
  await sends(huge);

  terminal.type('/etc/hosts and @pars');
  await terminal.shows('❯ src/my parser.ts');
  terminal.press('Tab');
  await sends('/etc/hosts and @"src/my parser.ts" ');

  terminal.send('!echo "env=$NODE_ENV,$CI"; until [ -e go ]; do sleep 0.05; done');
  await terminal.shows(/◐ bash.*│ env=,true/s);
  terminal.send('!echo busy');
  await terminal.shows(/Not sent.*› !echo busy/s);
  cli.write('go', '');
  await terminal.shows('● bash');

  const next = await openTerminal(built, cli);
  await patiently(() => {
    next.press('Down', 'Up');
    expect(next.screen()).toContain('› /etc/hosts and');
  });
});

test('a prompt among the arguments is sent, and an Input that is taken back keeps its check', async () => {
  const { cli, model, connect } = await createWorld();
  const hold = gate();
  model.script({ text: 'Working', hold });
  const terminal = await openTerminal(built, cli, ['fix the bug', '--model', 'other']);
  await terminal.shows('● Working');
  expect([said(model), model.requests[0].model]).toEqual(['fix the bug', 'other']);

  const client = await connect();
  const sessionId = (await client.sessions.list({})).sessions[0]!.id;
  await client.inputs.submit({ sessionId, inputId: 'next', text: 'next', until: 'touch checked' });
  await terminal.shows('queued next');
  terminal.press('Up');
  await terminal.shows('─\n› next');
  terminal.send(' one');
  await terminal.shows('queued next one');
  hold.open();
  await patiently(() => expect(cli.has('checked')).toBe(true));

  const again = await openTerminal(built, cli, ['-c', '--', 'thanks']);
  await again.shows(/next one.*thanks/s);
  await patiently(() => expect(said(model)).toBe('thanks'));
});

test('queue, withdraw, steer, Esc and resume', async () => {
  const { cli, model } = await createWorld();
  const first = gate();
  model.script({ text: 'Working', hold: first }, { text: 'Still working', hold: never });
  const terminal = await openTerminal(built, cli);
  terminal.send('go');
  await terminal.shows('● Working');
  terminal.send('turn left');
  await terminal.shows('queued turn left');
  terminal.press('Up');
  await terminal.shows('─\n› turn left');
  terminal.press('C-s');
  await terminal.shows('steer  turn left');
  first.open();
  await terminal.shows('● Still working');
  expect(said(model)).toBe('turn left');

  terminal.type('later\rtoo late\x13');
  await terminal.shows(/queued later.*steer {2}too late/s);
  terminal.press('Escape');
  await terminal.shows(/■ Stopped.*parked later.*─\n› too late/s);
  terminal.type('\x15/resume\r');
  await terminal.shows('✓ Done');
  expect(said(model)).toBe('later');
});

test('a long reply goes to the scrollback as it streams, once, whatever a resize does', async () => {
  const { cli, model } = await createWorld();
  const end = gate();
  const rows = Array.from({ length: 900 }, (_, at) => `row ${at}; ${'of a long reply '.repeat(2)}`);
  const pieces = [
    ...rows.slice(0, 450).map((row) => `${row}\n\n`),
    '```\n',
    ...rows.slice(450).map((row) => `${row}\n`),
  ];
  const chunks = pieces.map((content) => chunk({ content }));
  model.script({ reasoning: 'First', chunks, hold: end, cut: true }, { text: 'Second try' });
  const terminal = await openTerminal(built, cli, [], { columns: 60, rows: 20 });
  const printed = () => terminal.all().match(/row \d+;/g);
  const expected = rows.map((_, at) => `row ${at};`);
  terminal.send('go');
  await terminal.shows('row 899;');
  expect(printed()).toEqual(expected);

  terminal.type('a draft');
  terminal.tmux('resize-window', '-x', '50', '-y', '12');
  await terminal.shows(/^─{49}\n› a draft/m);
  await patiently(() => expect([printed(), count(terminal.all(), 'a draft')]).toEqual([expected, 1]));
  end.open();
  await terminal.shows('✓ Done');
  expect(terminal.all()).toMatch(/row 899;.*does not count.*● Second try/s);
});

test('escape codes from a model, a tool and a file name stay text', async () => {
  const { cli, model } = await createWorld({ permissionMode: 'ask' });
  const code = '\x1b]2;taken\x07\x1b[2J';
  const shown = '\\u001b]2;taken\\u0007\\u001b[2J';
  cli.write(`bad${code}`, code);
  const tools = [
    { name: 'read', input: { path: `bad${code}` } },
    { name: 'bash', input: { command: `touch x # ${code}` } },
  ];
  model.script(
    { reasoning: code, text: `Text ${code}`, tools },
    { status: 400, body: { error: { message: code } } },
  );
  const terminal = await openTerminal(built, cli);
  terminal.type('@bad');
  await terminal.shows(`❯ bad${shown}`);
  terminal.press('Tab');
  terminal.paste(code);
  terminal.press('Enter');
  await terminal.shows(`┃ touch x # ${shown}`);
  await terminal.answer(2);
  await terminal.shows('✗ Failed');
  for (const before of ['› @bad', '[2J ', 'Thought: ', 'Text ', 'read bad'])
    expect(terminal.all()).toContain(before + shown);
  expect(terminal.flag('pane_title')).not.toContain('taken');
});

test('long reasoning and a long reply go on streaming, and steers come back in order', async () => {
  const { cli, model } = await createWorld();
  const long = (field: string) =>
    Array.from({ length: 40 }, (_, at) => chunk({ [field]: `${'word '.repeat(200)}${field}-${at}.\n\n` }));
  model.script({ chunks: long('reasoning_content'), hold: never }, { chunks: long('content'), hold: never });
  const terminal = await openTerminal(built, cli);
  terminal.send('think');
  await terminal.shows(/Thinking: .*reasoning_content-39/);
  terminal.press('Escape');
  await terminal.shows('Stopped after');
  terminal.send('write');
  await terminal.shows(/\scontent-39/);
  for (const text of ['one', 'two']) {
    terminal.type(text);
    terminal.press('C-s');
    await terminal.shows(`steer  ${text}`);
  }
  terminal.press('Escape');
  await terminal.shows(/› one\n +two/);
});
