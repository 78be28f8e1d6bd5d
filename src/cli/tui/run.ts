import type { ProductClient } from '../../client/node.ts';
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

/** Holds the terminal for as long as the App runs, and gives it back on every way out. */
export async function run(
  client: ProductClient,
  options: CommonOptions & SessionOptions,
  sessionId: string,
  prompt: string,
): Promise<void> {
  const app = new App(client, options, () => screen.invalidate(), completeCommand);
  const screen = openScreen((size, isLast) => frameOf(app, size, isLast));
  const keyboard = new Keyboard((key) => {
    if (isFor('suspend', key)) {
      screen.close();
      keyboard.suspend();
      screen.start();
    } else onKey(app, key);
    screen.invalidate();
  });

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
  if (prompt.trim()) {
    app.editor.restore(prompt);
    submit(app);
  }
  const way = await app.left.finally(() => {
    clearInterval(ticking);
    ended.abort();
    screen.close();
    keyboard.release();
    // Whoever won't wait for the Exit's report can press Ctrl-C.
    process.off('SIGINT', detach);
  });
  await leave(app, way);
}
