import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { useBuild } from '../support/built.ts';
import { textOf } from '../support/mock-model.ts';
import { needs } from '../support/needs.ts';
import { openTerminal, patiently } from './tmux.ts';
import { gate, useWorld } from './world.ts';

needs('tmux');
const built = useBuild();
const createWorld = useWorld(built);
const last = (model) => model.requests.at(-1).messages.at(-1);
const imagesOf = (model) => JSON.stringify(last(model)).match(/data:image\/\w+/g) ?? [];
const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);
const long = Array.from({ length: 60 }, (_, at) => `row ${at}`).join('\n');

function file(cli, name: string, content: string | Buffer): string {
  const path = join(cli.root, name);
  writeFileSync(path, content, { mode: 0o755 });
  return path;
}

function savedFiles(cli): string[] {
  const folder = join(cli.homeDir, 'profiles/default/drafts');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name));
}
const saved = (cli, text: string) =>
  patiently(() =>
    expect(
      savedFiles(cli)
        .map((path) => readFileSync(path, 'utf8'))
        .join(),
    ).toContain(text),
  );

test('the outside editor: arguments, a paste, output meanwhile, a failure, none, and a closed terminal', async () => {
  const { cli, model } = await createWorld();
  const reply = gate();
  model.script(
    { text: 'Said', hold: reply, tools: [{ name: 'bash', input: { command: 'echo > ran' } }] },
    { text: 'Said meanwhile' },
    { text: 'Got it' },
    { text: 'Yours' },
  );
  const script = `echo "$2" > ${cli.root}/where; stat -c %a "$2" "$(dirname "$2")" | xargs echo modes
    sed -i 's/row 7$/row seven/' "$2"; printf 'added\\r\\n' >> "$2"; echo "editing $1"; read code; exit $code`;
  const editor = file(cli, 'my editor', `#!/bin/sh\n${script}`);
  const where = () => readFileSync(join(cli.root, 'where'), 'utf8').trim();
  const terminal = await openTerminal(built, cli, [], { env: { VISUAL: `'${editor}' -w`, EDITOR: 'false' } });
  terminal.send('go');
  await patiently(() => expect(model.requests).toHaveLength(1));
  terminal.paste(long);
  await terminal.shows(/\[Paste 1: 60 lines\]\n.*Ctrl-X opens the paste/);
  terminal.press('C-g');
  await terminal.shows(/modes 600 700\nediting -w/);
  reply.open();
  await patiently(() => expect(model.requests).toHaveLength(2));
  expect(terminal.screen()).not.toContain('Said meanwhile');
  terminal.send('0');
  await terminal.shows(/Said meanwhile.*row 59\n {2}added\n─/s);
  expect(existsSync(dirname(where()))).toBe(false);
  terminal.press('Enter');
  await terminal.shows('Got it');
  expect(textOf(last(model))).toBe(`${long.replace('row 7\n', 'row seven\n')}\nadded`);

  // Bracketed paste is on again, and a paste opens in place.
  terminal.paste(long);
  await terminal.shows('[Paste 2: 60 lines]');
  terminal.press('C-x', 'BSpace', 'x');
  await terminal.shows(/row 58\n {2}row 5x\n─/);
  terminal.press('C-c');
  terminal.type('mine\x07');
  await terminal.shows(/editing -w\n+$/);
  terminal.send('3');
  await terminal.shows(/ended with code 3.*› mine\n {2}added\n─/s);
  terminal.press('Up', 'Up');
  await terminal.shows(/› mine\n─/);
  terminal.press('Enter', 'C-c');
  await patiently(() => expect(textOf(last(model))).toBe('mine'));
  terminal.type('mine\x07');
  await terminal.shows(/editing -w\n+$/);
  terminal.close();
  await patiently(() => expect(savedFiles(cli).join()).toContain('/left '));
  expect(existsSync(dirname(where()))).toBe(false);

  const next = await openTerminal(built, cli, ['-c'], { env: { EDITOR: 'no-such-editor' } });
  await next.shows(/› mine\n {2}added\n─/);
  next.press('C-g');
  await next.shows(/no-such-editor\) was not found.*› mine\n {2}added/s);
  next.press('C-c', 'C-d');
  await next.shows('[ended 0, restored]');
  expect(savedFiles(cli)).toEqual([]);
});

test('images: by flag, by @, dragged and pasted, but never by a mention', async () => {
  const { cli, model } = await createWorld();
  const held = gate();
  model.script({ text: 'One' }, { text: 'Two' }, { text: 'Three', hold: held }, { text: 'Four' });
  const shot = file(cli, 'my shot.dat', png);
  writeFileSync(join(cli.workDir, 'logo.png'), png);
  const tool = `#!/bin/sh\n[ -e ${cli.root}/copied ] || { echo Nothing is copied >&2; exit 1; }
    if [ "$1" = --list-types ]; then echo text/html; echo image/png; else cat ${cli.root}/copied; fi`;
  file(cli, 'wl-paste', tool);
  const env = { WAYLAND_DISPLAY: 'none', PATH: `${cli.root}:${cli.env.PATH}` };
  const terminal = await openTerminal(built, cli, ['--image', shot, 'look at it'], { env });
  await terminal.shows('One');
  expect(imagesOf(model)).toEqual(['data:image/png']);

  terminal.paste(`the log says ${shot} and @logo.png failed `);
  terminal.paste(file(cli, 'text.png', 'not an image'));
  terminal.press('Enter');
  await terminal.shows('Two');
  expect(imagesOf(model)).toEqual([]);
  terminal.send('hold');

  for (const form of [`'${shot}' `, shot.replaceAll(' ', '\\ '), pathToFileURL(shot).href])
    terminal.paste(form);
  await terminal.shows(/\[Image 4: my shot.dat\]\n {2}3 images attached/);
  terminal.press('C-w', 'BSpace', 'BSpace', 'C-v');
  await terminal.shows(/holds no image.*› \[Image 2: my shot.dat\]\n {2}1 image attached/s);
  file(cli, 'copied', png);
  terminal.type('\x16@logo.png\r');
  await terminal.shows(/\[Image 5: pasted\] \[Image 6: logo.png\]\n {2}3 images attached/);
  terminal.press('Enter');
  await terminal.shows('queued [image: my shot.dat]');
  terminal.press('Up');
  await terminal.shows(/\[Image 9: logo.png\]\n {2}3 images attached/);
  terminal.press('Enter');
  await terminal.shows('queued');
  held.open();
  await terminal.shows('Four');
  expect(imagesOf(model)).toHaveLength(3);

  terminal.paste(file(cli, 'old.bmp', Buffer.from(`BM${'\0'.repeat(60)}`)));
  await terminal.shows(/is image\/bmp.*› \/.*old.bmp/s);
  terminal.press('C-c');
  terminal.type('!wc -c ');
  terminal.paste(`'${shot}'`);
  await terminal.shows(`› !wc -c '${shot}'`);
});

test('a draft outlives a kill and a switch, stays private, and goes with its sending or its Session', async () => {
  const { cli, model, connect } = await createWorld();
  model.script({ text: 'Thanks' });
  const first = await openTerminal(built, cli);
  first.paste(long);
  first.paste(file(cli, 'a.png', png));
  first.type('unsent');
  await saved(cli, 'unsent');
  expect(savedFiles(cli).map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  const shell = first.flag('pane_pid');
  process.kill(Number(readFileSync(`/proc/${shell}/task/${shell}/children`, 'utf8')), 'SIGKILL');

  const second = await openTerminal(built, cli);
  await second.shows('› [Paste 1: 60 lines][Image 1: a.png] unsent');
  const client = await connect();
  await patiently(async () => expect((await client.sessions.list({})).sessions).toHaveLength(1));
  second.press('Enter');
  await second.shows('Thanks');
  expect([textOf(last(model)), imagesOf(model)]).toEqual([
    expect.stringContaining(`${long}[image: a.png] unsent`),
    ['data:image/png'],
  ]);
  await patiently(() => expect(savedFiles(cli)).toEqual([]));

  second.type('/new\rtyped ahead');
  await second.shows(/Say what you want done[^●]*› typed ahead/);
  await patiently(async () => expect((await client.sessions.list({})).sessions).toHaveLength(2));
  await saved(cli, '"isUnused": true');
  process.kill(
    Number(readFileSync(`/proc/${second.flag('pane_pid')}/task/${second.flag('pane_pid')}/children`, 'utf8')),
  );
  await second.shows(/draft is kept.*--session/s);
  const id = /--session (\S+)/.exec(second.screen())[1];
  const third = await openTerminal(built, cli, ['--session', id]);
  await third.shows('› typed ahead');
  await client.sessions.delete(id);
  expect(savedFiles(cli)).toEqual([]);
});

test('rebound keys, the search over earlier Sessions, and rights by flag', async () => {
  const keybindings = { 'Search-History': 'Alt-R', send: 'ctrl+enter', newLine: 'ENTER', unfold: ['f2'] };
  const { cli, model, connect } = await createWorld({ permissionMode: 'ask', keybindings });
  await cli.run(['daemon', 'start']);
  const client = await connect();
  const { projectId } = await client.projects.register(cli.workDir);
  for (const text of ['first line\nthe Oldest needle', 'b', 'c', 'd', 'e', 'f', 'a newer needle']) {
    model.script({ text: 'ok' });
    const { id: sessionId } = await client.sessions.create({ projectId });
    const { runId } = await client.inputs.submit({ sessionId, inputId: 'one', text });
    await client.runs.await(runId);
  }
  model.script({ tools: [{ name: 'write', input: { path: '../made', content: 'x' } }] }, { text: 'Written' });
  const terminal = await openTerminal(built, cli, ['--allow', `Edit(/${cli.root}/made)`], { rows: 70 });
  const send = () => terminal.type('\x1b[13;5u');
  terminal.type('my draft\x1brNEEDLE');
  await terminal.shows(/❯ a newer needle *\n.*the Oldest needle/);
  terminal.press('M-r', 'Enter');
  await terminal.shows('› first line\n  the Oldest needle');
  terminal.type('\rmore');
  send();
  await terminal.shows(/Written.*› my draft/s);
  expect(existsSync(join(cli.root, 'made'))).toBe(true);

  terminal.type('\x03/help');
  send();
  await patiently(() => expect(terminal.all()).toMatch(/Ctrl-Enter +Send.*Alt-R +Search.*F2 +Page through/s));
  cli.configure({ keybindings: { steer: 'ctrl+r' } });
  await terminal.shows(/ctrl\+r is also\s+the\s+key\s+of\s+"searchHistory"/);
});
