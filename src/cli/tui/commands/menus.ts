import type { FileIssue } from '../../../contract/prompt.ts';
import { safeLine } from '../../output.ts';
import type { App } from '../app.ts';
import { colors, hang, marked, plain, wrap } from '../draw/text.ts';

const { bold, red, yellow } = colors;

export interface Action {
  label: string;
  hint?: string;
  run(): unknown;
}

/** The first of a list whose others can't be taken back, so that a second Enter decides nothing. */
export const leaveIt: Action = { label: 'Leave it as it is', run: () => {} };

/** Offers these, and does the one that is chosen. */
export async function offer(app: App, title: string, actions: (Action | false | undefined)[]): Promise<void> {
  const choices = actions.flatMap((action) => (action ? [{ ...action, value: action }] : []));
  await (await app.pick({ title, choices })).run();
}

export function askText(app: App, title: string): Promise<string> {
  return app.pick({ title, choices: [], typed: (text) => ({ value: text, label: text }) });
}

/** Sends what a person wrote. If the Host does not take it, `line` is put in the editor. */
export async function keeping<Result>(app: App, line: string, sent: Promise<Result>): Promise<Result> {
  try {
    return await sent;
  } catch (error) {
    app.editor.restore(line);
    throw error;
  }
}

/** Text that a person is to judge. It is not drawn as Markdown, which would hide some of it. */
export function printWhole(app: App, title: string, text: string): void {
  app.print((width) => {
    const lines = [...wrap(bold(safeLine(title)), width - 2), '', ...wrap(plain(text.trimEnd()), width - 2)];
    return hang(yellow('┃ '), lines, yellow('┃ '));
  });
}

export function printIssues(app: App, issues: FileIssue[]): void {
  if (issues.length === 0) return;
  app.print((width) => issues.flatMap(({ path, message }) => marked(red('✗'), `${path}\n${message}`, width)));
}
