import type { RestoreReport } from '../../contract/changes.ts';
import { counted } from '../../contract/text.ts';
import { folderOf, readAllChanges } from '../undo/changes.ts';
import {
  type Restore,
  redoFiles,
  redoTurn,
  requireIdle,
  returnWithFiles,
  typedCommand,
  undoFiles,
  undoTurn,
} from '../undo/restores.ts';
import { shownPath, unsurePaths } from '../undo/wording.ts';
import { makeWhole } from '../whole-item.ts';
import { dateAndTime } from '../wording.ts';
import { type Face, projectOf } from './face.ts';

/** A file as it was typed. `@` is how its name is completed. */
export function fileIn(argument: string): string {
  return argument.replace(/^@/, '').replace(/^"(.+)"$/, '$1');
}

export async function showDiff(face: Face, file: string): Promise<void> {
  const changes = await readAllChanges(face, projectOf(face), file ? fileIn(file) : undefined);
  if (file && changes.own.files.length + changes.others.length === 0)
    return face.say(`${fileIn(file)} has no change to show. /diff lists those that have.`);
  face.show({ type: 'changes', changes, isOneFile: Boolean(file) });
}

export async function undo(face: Face, file: string): Promise<void> {
  await requireIdle(face);
  if (file) {
    if (await confirmRestore(face, undoFiles(face, [fileIn(file)])))
      face.say(`/redo ${file} brings it back.`);
    return;
  }
  const restore = await undoTurn(face);
  const item = await makeWhole(face.client, face.sessionId, restore.item);
  if (!(await confirmRestore(face, restore))) return;
  face.putBack(item.tool ? (typedCommand(item) ?? '') : item.text);
  if (face.kind === 'terminal')
    face.say('What you sent is back in the editor. Clear it, and then /redo or /undo goes on.');
}

export async function redo(face: Face, file: string): Promise<void> {
  await requireIdle(face);
  await confirmRestore(face, file ? redoFiles(face, [fileIn(file)]) : await redoTurn(face));
}

export async function branches(face: Face): Promise<void> {
  const { client, sessionId } = face;
  await requireIdle(face);
  const lineage = await client.sessions.readLineage(sessionId);
  const choices = lineage.branches
    .filter(({ active }) => !active)
    .map((branch) => ({ value: branch, label: branchLabel(branch), hint: dateAndTime(branch.at) }));
  if (choices.length === 0) return face.say('No rewind has left a branch.');
  const branch = await face.choose({ title: 'Return to the branch that ends with which?', choices });
  if (await askAboutFiles(face, 'Return with its files'))
    return void (await confirmRestore(face, returnWithFiles(face, branch, lineage.head)));
  await client.sessions.selectBranch(sessionId, { leafId: branch.leafId, expectedHead: lineage.head });
  await face.until((view) => view.head === branch.leafId);
  face.say('Returned to that branch. No file was touched.');
}

/** Many branches end with the same words, so what was asked comes first. */
function branchLabel({ asked, text }: { asked: string; text: string }): string {
  return [...new Set([asked, text])].filter(Boolean).join(' → ');
}

/** Whether the files are to follow a move of the head. */
export function askAboutFiles(face: Face, label: string): Promise<boolean> {
  return face.choose({
    title: 'And the files?',
    choices: [
      { value: false, label: 'Leave them as they are' },
      { value: true, label, hint: 'edits and commands alike, after a preview' },
    ],
  });
}

/** Shows what it would do, asks, does it and shows what it did. False if the person says no. */
export async function confirmRestore(face: Face, restore: Restore): Promise<boolean> {
  const folder = await folderOf(face);
  const show = (title: string, report: RestoreReport, when: 'preview' | 'result'): void =>
    face.show({ type: 'restore', title, report, folder, when });
  let preview = await restore.preview();
  const unsure = unsurePaths(preview);
  let chosen: string[] = [];
  for (const caution of (await restore.cautions?.()) ?? []) face.say(caution);
  for (;;) {
    show(restore.subject, preview, 'preview');
    const answer = await ask(face, restore, unsure.length, chosen.length);
    if (answer === 'no') return false;
    if (answer === 'yes') break;
    chosen = answer === 'all' ? unsure : answer === 'none' ? [] : await chooseAmong(face, unsure, folder);
    preview = await restore.preview(chosen);
  }
  const { head, ...report } = await restore.apply(chosen);
  // The screen is drawn anew when the head moves, which would wipe the report.
  if (head !== undefined) await face.until((view) => view.head === head);
  show(restore.done, report, 'result');
  return true;
}

type RestoreAnswer = 'yes' | 'no' | 'all' | 'some' | 'none';

function ask(
  face: Face,
  { question, verb }: Restore,
  unsure: number,
  chosen: number,
): Promise<RestoreAnswer> {
  const all = unsure === 1 ? 'the unsure file' : `all ${counted(unsure, 'unsure file')}`;
  const offers: [RestoreAnswer, string, boolean][] = [
    ['yes', `${verb}, as shown`, true],
    ['all', `Choose ${all} too`, chosen < unsure],
    ['some', 'Choose among the unsure files', unsure > 1],
    ['none', 'Choose none after all', chosen > 0],
    ['no', 'Cancel', true],
  ];
  const choices = offers.filter(([, , isOffered]) => isOffered).map(([value, label]) => ({ value, label }));
  return face.choose({ title: question, choices });
}

function chooseAmong(face: Face, paths: string[], folder: string): Promise<string[]> {
  const choices = paths.map((path) => ({ value: path, label: shownPath(path, folder) }));
  return face.chooseSome({ title: 'Undo which of them too?', choices });
}
