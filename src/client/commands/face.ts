// What a slash command may ask of the terminal UI, the web UI or an editor. Each of them implements `Face`.

import type { FileIssue } from '../../contract/prompt.ts';
import type { Rights } from '../../contract/terms.ts';
import type { View } from '../../contract/view.ts';
import type { Choice } from '../prompts.ts';
import type { SessionHandle } from '../undo/restores.ts';
import type { CommandReport } from './reports.ts';

export interface Menu<Value> {
  title: string;
  choices: Choice<Value>[];
  /** The choice to start on. */
  current?: Value;
  /** Makes what is typed a choice too. */
  typed?(text: string): Choice<Value>;
}

/** One is made for each command that is run. Its three ways to ask reject if the person backs out. */
interface CommonFace extends SessionHandle {
  /** For the command's write. A face that runs the same line again after a failure may give the same id. */
  requestId: string;
  /** What the turns that this face starts may do unasked. */
  rights?: Rights;
  /** The Session as the face shows it now. */
  view(): View;
  /** Resolves once the face shows a view that `holds`. */
  until(holds: (view: View) => boolean): Promise<unknown>;
  /** Tells this person alone. The Session does not store it, and the model does not see it. */
  say(text: string): void;
  show(report: CommandReport): void;
  /** Names a wait, until it is called with no text. */
  showProgress(text: string): void;
  /** Names a wait that the person can cancel. It then rejects, as a menu that they backed out of does. */
  cancellable<Value>(text: string, work: (signal: AbortSignal) => Promise<Value>): Promise<Value>;
  choose<Value>(menu: Menu<Value>): Promise<Value>;
  chooseSome<Value>(menu: Menu<Value>): Promise<Value[]>;
  askText(title: string): Promise<string>;
  /** Gives the person text of theirs to send again. */
  putBack(text: string): void;
  /** By a command's name: what this face does in its place, where it has a richer view of its own. */
  overrides?: Record<string, (argument: string) => unknown>;
}

/** What the terminal UI and the web UI can do, and an editor can't. */
interface Navigation {
  /** `isNew` marks a Session that is not worth keeping if it stays unused. `draft` goes into its editor. */
  openSession(sessionId: string, options?: { isNew?: boolean; draft?: string }): Promise<void>;
  /** Shows the Sessions that wait, have ended unseen or work. */
  openInbox(): Promise<void>;
  openAgent(agent: { actorPath: string; sessionId: string }): Promise<void>;
  /** `offered` where it was handed to something that does not say whether it took it. */
  copy(text: string): Promise<'copied' | 'offered'>;
}

export interface TerminalFace extends CommonFace, Navigation {
  kind: 'terminal';
  leave(way: 'detach' | 'quit'): void;
  startHost(): Promise<void>;
  /** Needs the terminal's own directory, which a path may be relative to. */
  relocateProject(folder: string): Promise<void>;
}

export interface WebFace extends CommonFace, Navigation {
  kind: 'web';
}

export interface EditorFace extends CommonFace {
  kind: 'editor';
}

export type ScreenFace = TerminalFace | WebFace;
export type Face = ScreenFace | EditorFace;

export function projectOf(face: Face): string {
  return face.view().session.projectId;
}

export interface MenuAction {
  label: string;
  hint?: string;
  run(): unknown;
}

/** Goes first in a menu whose other actions can't be taken back, so that a second Enter decides nothing. */
export const leaveIt: MenuAction = { label: 'Leave it as it is', run: () => {} };

/** Offers these, and does the one that is chosen. */
export async function offer(
  face: Face,
  title: string,
  actions: (MenuAction | false | undefined)[],
): Promise<void> {
  const choices = actions.flatMap((action) => (action ? [{ ...action, value: action }] : []));
  await (await face.choose({ title, choices })).run();
}

/** Waits for a write of what a person typed. If the Host does not take it, they get `line` back. */
export async function keepOnFailure<Result>(
  face: Face,
  line: string,
  write: Promise<Result>,
): Promise<Result> {
  try {
    return await write;
  } catch (error) {
    face.putBack(line);
    throw error;
  }
}

export function showTable(face: Face, title: string, rows: [string, string][]): void {
  face.show({ type: 'table', title, rows });
}

export function showWhole(face: Face, title: string, text: string): void {
  face.show({ type: 'verbatim', title, text });
}

export function showIssues(face: Face, issues: FileIssue[]): void {
  if (issues.length === 0) return;
  face.show({
    type: 'problems',
    errors: issues.map(({ path, message }) => `${path}\n${message}`),
    warnings: [],
  });
}
