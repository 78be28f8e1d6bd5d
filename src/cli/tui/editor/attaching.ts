// Puts images into the draft, as marks. Sending reads no file, so only what the draft shows is sent.
import { basename } from 'node:path';
import { quote } from 'shlex';
import { slashLineOf } from '../../../client/callable.ts';
import { commandMeant } from '../../../client/commands/table.ts';
import type { App } from '../app.ts';
import { replace } from './draft.ts';
import { droppedFiles, imageOf, mentionedFile, type NamedFile, readImage } from './images.ts';

/** Why the draft can't have an image. A path in it is then only a path. */
export function whyNoImages({ editor, visit, callables }: App): string | undefined {
  const { text } = editor.draft;
  const line = slashLineOf(text);
  if (/^!/.test(text) || (line && commandMeant(line, callables))) return 'This command takes no image.';
  return visit && 'A message to an agent takes no image.';
}

export async function pasteImage(app: App): Promise<void> {
  const refusal = whyNoImages(app);
  if (refusal) throw new Error(refusal);
  const { clipboardImage } = await import('./clipboard.ts');
  const image = await imageOf(await clipboardImage(), "The clipboard's image");
  app.editor.insert(`${app.editor.marks.add({ image, name: 'pasted' })} `);
}

/** Takes over a paste that is the paths of files. */
export function attachDropped(app: App, pasted: string): Promise<void> | undefined {
  const files = whyNoImages(app) ? [] : droppedFiles(pasted);
  if (files.length === 0) return undefined;
  return Promise.all(files.map((file) => markFor(app, file))).then((marks) => {
    const words = files.map(({ path }, at) => `${marks[at] ?? quote(path)} `);
    app.editor.insert(marks.some(Boolean) ? words.join('') : pasted);
  });
}

/** Where an `@path` of a file stands before the cursor: whether that was an image, and is now a mark. */
export function attachMentioned(app: App): Promise<boolean> | undefined {
  const { editor, shown, options } = app;
  // With `--ssh`, `@` names the other machine's files.
  if (options.ssh !== undefined || whyNoImages(app)) return undefined;
  const { draft } = editor;
  const folder = shown.view.session.worktree?.workDir ?? shown.workDir;
  const file = mentionedFile(draft.text.slice(0, draft.cursor), folder);
  if (!file) return undefined;
  // Turned back into text it has no `@`, or the next key would attach it again.
  const typed = file.typed.slice(1);
  return markFor(app, { ...file, typed }, typed).then((mark) => {
    if (!mark || editor.draft !== draft) return false;
    const after = draft.text.slice(file.at + file.typed.length, draft.cursor);
    editor.draft = replace(draft, file.at, draft.cursor, mark + after);
    return true;
  });
}

async function markFor(
  app: App,
  { path, typed }: NamedFile,
  name = basename(path),
): Promise<string | undefined> {
  const image = await readImage(path).catch((error) => app.complain(error));
  return image ? app.editor.marks.add({ image, name, typed }) : undefined;
}
