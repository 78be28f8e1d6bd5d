import type { DraftPart } from '../../client/draft-files.ts';
import type { ProductClient } from '../../client/node.ts';
import { limits } from '../../contract/limits.ts';
import type { Rights } from '../../contract/terms.ts';
import type { CommonOptions } from '../connect.ts';
import { onConfigEdit, readKeymap } from '../hosting/keybindings.ts';
import type { SessionOptions } from '../print/session.ts';
import { App } from './app.ts';
import { onKey, submit } from './bindings.ts';
import { frameOf } from './draw/frame.ts';
import { completeCommand } from './face.ts';
import { Keyboard } from './keyboard.ts';
import { isFor, setKeymap } from './keymap.ts';
import { leave } from './leaving.ts';
import { openScreen } from './screen.ts';

/** For the spinner and the clock. A frame that is the same as the last costs nothing. */
const tickMs = 120;

/** What the command line gives the first message, and every later one. */
interface Opening {
  prompt: string;
  images: DraftPart[];
  rights: Rights;
}

/** Holds the terminal for as long as the App runs, and gives it back on every way out. */
export async function run(
  client: ProductClient,
  options: CommonOptions & SessionOptions,
  sessionId: string,
  opening: Opening,
): Promise<void> {
  const app = new App(client, options, () => screen.invalidate(), completeCommand);
  const screen = openScreen((size, isLast) => frameOf(app, size, isLast));
  const keyboard = new Keyboard((key) => {
    const picker = app.menu ?? app.asking?.picker;
    let work: Promise<unknown> | undefined;
    if (isFor('suspend', key)) {
      screen.close();
      keyboard.suspend();
      screen.start();
    } else if (isFor('externalEditor', key) && !app.pager && (!picker || picker.offer.isUnasked)) {
      work = lent = lendToEditor();
    } else work = onKey(app, key);
    const show = (): void => {
      app.completion.update();
      screen.invalidate();
    };
    show();
    return work?.catch((error) => app.complain(error)).then(show);
  });

  let lent: Promise<void> | undefined;
  /** The Session is still followed meanwhile, and what it said is drawn afterwards. */
  async function lendToEditor(): Promise<void> {
    const { editOutside } = await import('./editor/outside.ts');
    screen.close();
    keyboard.release();
    // Ctrl-C is the editor's now.
    const ignore = (): void => {};
    process.on('SIGINT', ignore).off('SIGINT', detach);
    try {
      const advice = await editOutside(app.editor, app.left);
      if (advice) app.say(advice);
    } finally {
      process.on('SIGINT', detach).off('SIGINT', ignore);
      keyboard.take();
      screen.start();
    }
  }

  const detach = (): void => app.leave('detach');
  for (const signal of ['SIGHUP', 'SIGTERM', 'SIGINT']) process.on(signal, detach);
  process.stdin.on('end', detach).on('error', detach);

  await app.open(sessionId, { isNew: options.session === undefined && !options.continue });
  const ticking = setInterval(screen.invalidate, tickMs);
  onConfigEdit(() => app.attempt(() => setKeymap(readKeymap())));
  const ended = new AbortController();
  void app.inboxMark.follow(client, ended.signal);
  keyboard.take();
  screen.start();
  app.attempt(() => begin(app, opening));
  const saving = setInterval(() => app.drafts.save(), limits.typedSaveMs);
  const way = await app.left.finally(async () => {
    // The editor is ended first, and what it had saved joins the draft.
    await lent?.catch(() => {});
    clearInterval(saving);
    clearInterval(ticking);
    ended.abort();
    screen.close();
    keyboard.release();
    // Whoever won't wait for the Exit's report can press Ctrl-C.
    process.off('SIGINT', detach);
  });
  await leave(app, way);
}

/** The prompt is sent as if it were typed. Without one, the images wait in the draft. */
async function begin(app: App, { prompt, images, rights }: Opening): Promise<void> {
  const { editor, drafts, shown } = app;
  app.outgoing.granted = { projectId: app.projectId, rights };
  const { allow = [], addDirs = [] } = rights;
  if (allow.length + addDirs.length > 0)
    app.say(`Allowed for the messages that you send from here: ${[...allow, ...addDirs].join(', ')}`);
  if (prompt.trim()) editor.restore(`${prompt}${images.length > 0 ? ' ' : ''}`);
  editor.insert(images.map((image) => `${editor.marks.add(image)} `).join(''));
  if (prompt.trim()) submit(app);
  await drafts.enter(shown);
  await drafts.tidy(app.isUnused(shown) && !prompt.trim() && !shown.view.session.worktree);
}
