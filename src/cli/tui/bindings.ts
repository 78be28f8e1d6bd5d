import { slashLineOf } from '../../client/callable.ts';
import { followUp } from '../../client/commands/agents.ts';
import { keepOnFailure } from '../../client/commands/face.ts';
import { commandMeant, commandNamed, runCommand } from '../../client/commands/table.ts';
import { refuseUnknown } from '../../client/commands/unknown.ts';
import type { PermissionMode } from '../../contract/settings.ts';
import { safeLine } from '../output.ts';
import type { App } from './app.ts';
import { attachDropped, attachMentioned, pasteImage, whyNoImages } from './editor/attaching.ts';
import { searchHistory } from './editor/search.ts';
import { terminalFace } from './face.ts';
import { actionOf, isFor, keyFor } from './keymap.ts';
import type { Key } from './keys.ts';
import { Pager } from './pager.ts';

const againToQuit = (): string => `Press ${keyFor('clear')} again to quit, or ${keyFor('detach')} to detach.`;

/**
 * Gives a key to the first that wants it: a menu, the completions, a prompt, the App, the editor.
 * It gives a promise where the key has an image to read.
 */
export function onKey(app: App, key: Key): Promise<unknown> | undefined {
  if (app.pager) {
    if (!app.pager.press(key)) app.pager = undefined;
    return undefined;
  }
  if (!isFor('clear', key)) app.hint = '';
  if (app.editor.draft.text === '') app.outgoing.forgetCheck();
  if (app.menu?.press(key)) return undefined;
  const { draft } = app.editor;
  if (complete(app, key)) return app.editor.draft === draft ? undefined : attachMentioned(app);
  if (app.asking?.picker?.press(key, draft.text !== '')) return undefined;
  if (isFor('pasteImage', key)) return pasteImage(app);
  const dropping = key.name === 'paste' && attachDropped(app, key.text ?? '');
  if (dropping) return dropping;

  const goOn = (): void => {
    if (!act(app, key)) app.editor.press(key);
  };
  const sends = isFor('send', key) || isFor('steer', key);
  const endsWord = sends || key.text === ' ' || isFor('newLine', key);
  const attaching = endsWord && /\S/.test(draft.text[draft.cursor - 1] ?? '') && attachMentioned(app);
  if (!attaching) return void goOn();
  // An image is seen in the draft before it is sent.
  return attaching.then((isAttached) => {
    if (isAttached && sends)
      app.hint = `Press ${keyFor(isFor('send', key) ? 'send' : 'steer')} again to send it.`;
    else goOn();
  });
}

function complete(app: App, key: Key): boolean {
  const { name } = key;
  const { completion } = app;
  const chosen = completion.choices[completion.at];
  if (!chosen || app.asking?.picker?.offer.typed) return false;
  if (name === 'up' || name === 'down') completion.move(name === 'up' ? -1 : 1);
  else if (name === 'escape') completion.dismiss();
  else if (name === 'tab' || name === 'return') {
    completion.accept();
    if (chosen.isUnfinished) app.hint = safeLine(chosen.label);
    else if (isFor('send', key) && chosen.value.startsWith('/')) submit(app);
  } else return false;
  return true;
}

function act(app: App, key: Key): boolean {
  const { editor, outgoing, visit, onScreen: shown } = app;
  const isEmpty = editor.draft.text === '';
  switch (actionOf(key)) {
    case 'send':
      if (!editor.continueLine()) submit(app);
      return true;
    case 'steer':
      if (visit || commandNamed(slashLineOf(editor.draft.text)?.name ?? '')) submit(app);
      else if (editor.text.trim()) {
        const seen = editor.draft.text;
        editor.take();
        app.attempt(() => outgoing.steer(seen));
      }
      return true;
    case 'previous':
      return isEmpty && !visit && !editor.isJustCleared && outgoing.withdraw();
    case 'searchHistory':
      app.attempt(() => searchHistory(app));
      return true;
    case 'stop':
      return app.cancelWait() || app.endVisit() || outgoing.stop();
    case 'clear':
      if (!isEmpty) {
        editor.clear();
        app.hint = `${keyFor('previous')} brings that back.`;
      } else if (app.hint === againToQuit()) app.leave('quit');
      else if (!app.cancelWait() && !app.endVisit() && !outgoing.stop()) app.hint = againToQuit();
      return true;
    case 'detach':
      if (isEmpty) app.leave('detach');
      return isEmpty;
    case 'cycleMode':
      app.attempt(() => cycleMode(app));
      return true;
    case 'unfold':
      app.pager = new Pager();
      return true;
    case 'redraw':
      shown.scrollback.wipe();
      return true;
    default:
      return false;
  }
}

export function submit(app: App): void {
  // Judged by what the person sees, so a folded paste that starts with `!` or `/` is only text.
  const seen = app.editor.draft.text;
  if (!seen.trim()) return;
  const refusal = app.editor.marks.imagesIn(seen).length > 0 && whyNoImages(app);
  if (refusal) {
    app.complain(new Error(`Not sent. ${refusal}`));
    return;
  }
  const text = app.editor.take();
  const line = slashLineOf(seen) && slashLineOf(text);
  const isShell = /^!\s*\S/.test(seen);
  app.attempt(async () => {
    // Typing the slash reads the list again. Only its first read is waited for, so that lines keep their order.
    const named = line && commandNamed(line.name);
    if (named && !named.offline && app.callablesOf !== app.projectId) await app.readCallables();
    const command = line && commandMeant(line, app.callables);
    if (app.visit && !command && !isShell) {
      const [face, { actorPath }] = [terminalFace(app), app.visit];
      if (line) await keepOnFailure(face, text, refuseUnknown(app.client, app.projectId, line, 'terminal'));
      return followUp(face, actorPath, text, true);
    }
    // Commands act on the Session, so it is what they show.
    app.endVisit();
    if (!command) return isShell ? app.outgoing.runShellCommand(seen) : app.outgoing.submit(seen);
    // A read would wait unseen, and open its picker whenever the Host came back.
    if (!command.offline && !app.isConnected)
      throw new Error(`/${line.name} needs the Host. /reconnect starts it again.`);
    return app.drafts.during(async () => runCommand(command, terminalFace(app), line.args));
  });
}

/** One stray key must not give full access, so the wider modes are chosen by name. */
async function cycleMode({ client, shown }: App): Promise<void> {
  const cycle: PermissionMode[] = ['ask', 'accept-edits', 'plan'];
  const permissionMode = cycle[(cycle.indexOf(shown.view.settings.permissionMode) + 1) % cycle.length];
  await client.sessions.updateSettings(shown.id, { permissionMode });
}
