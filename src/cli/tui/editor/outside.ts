// The draft in the person's own editor.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quote } from 'shlex';
import { keyFor } from '../keymap.ts';
import type { Editor } from './editor.ts';

/** Nobody opens and closes an editor this fast. */
const instantMs = 1500;
const notFound = 127;

/** Needs the terminal to itself. `leaving` ends the editor, and what it had saved is kept. Gives what to tell. */
export async function editOutside(editor: Editor, leaving: Promise<unknown>): Promise<string | undefined> {
  const { marks } = editor;
  const before = editor.draft.text;
  const given = marks.unfold(before);
  const chosen = process.env.VISUAL?.trim() || process.env.EDITOR?.trim();
  const folder = await mkdtemp(join(tmpdir(), 'troupe-draft-'));
  try {
    const file = join(folder, 'message.md');
    await writeFile(file, given && `${given}\n`, { mode: 0o600 });
    const startedAt = performance.now();
    const code = await runEditor(chosen, file, leaving);
    const isInstant = performance.now() - startedAt < instantMs;
    const saved = new TextDecoder().decode(await readFile(file).catch(() => Buffer.from(`${given}\n`)));
    const edited = saved.replace(/\r\n?/g, '\n').replace(/\n$/, '');

    const name = chosen ? `Your editor (${chosen})` : 'An editor';
    if (code === notFound) throw new Error(`${name} was not found. Name one in VISUAL or EDITOR.`);
    const failure = `${name} ended with ${code === null ? 'a signal' : `code ${code}`}`;
    if (code !== 0 && (edited === given || !edited.trim()))
      throw new Error(`${failure}, so the draft is as it was.`);
    if (edited === given)
      return isInstant && chosen && !/\b(n?vim?|nano)$/.test(chosen)
        ? `${name} came back at once. If it opens a window, give it its flag to wait, as in "code -w".`
        : undefined;

    // A paste that was not touched is folded again.
    const text = marks
      .in(before)
      .reduce((all, { mark, part }) => ('paste' in part ? all.replace(part.paste, () => mark) : all), edited);
    if (code !== 0 || !text.trim()) editor.remember(before);
    // A message may have come back meanwhile, above the draft.
    const now = editor.draft.text;
    editor.set(text);
    editor.putAbove(now.endsWith(before) ? now.slice(0, now.length - before.length).trimEnd() : now);
    // An editor also fails when its terminal is closed, so what it had saved is kept.
    if (code !== 0)
      throw new Error(
        `${failure}. This is what it had saved, and ${keyFor('previous')} has the draft from before.`,
      );
    return undefined;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Through the shell, as git does, so that the variable may hold arguments. There is no code after a signal. */
async function runEditor(
  chosen: string | undefined,
  file: string,
  leaving: Promise<unknown>,
): Promise<number | null> {
  const isPath = chosen?.startsWith('/') && existsSync(chosen);
  const command = chosen && isPath ? quote(chosen) : (chosen ?? '"$(command -v nano || echo vi)"');
  // With `exec` a signal reaches the editor itself, but it can't stand before a variable's value.
  const script = `${/^\w+=/.test(command) ? '' : 'exec '}${command} "$@"`;
  const child = spawn('/bin/sh', ['-c', script, 'sh', file], { stdio: 'inherit' });
  void leaving.then(() => child.kill('SIGHUP'));
  return (await once(child, 'exit'))[0];
}
