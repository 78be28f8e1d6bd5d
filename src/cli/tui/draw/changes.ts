// Changed files, and the preview and result of an undo.

import {
  type AllChanges,
  commitsTitle,
  othersTitle,
  ownTitle,
  sharedNote,
} from '../../../client/undo/changes.ts';
import { commitLine, firstOf, madeBy, shownPath } from '../../../client/undo/wording.ts';
import type { ChangedFile } from '../../../contract/changes.ts';
import { withoutHeader } from '../../../contract/diffs.ts';
import { limits } from '../../../contract/limits.ts';
import { counted, head } from '../../../contract/text.ts';
import { paintFile, paintReport, type ShownReport } from '../../changes.ts';
import { safeLine } from '../../output.ts';
import { keyFor } from '../keymap.ts';
import { clip, colors, hang, wrap } from './text.ts';
import { diffLines } from './tool.ts';

const { bold, dim, yellow } = colors;

export function restoreLines(
  { title, ...shown }: ShownReport & { title: string },
  width: number,
  unfolded: boolean,
): string[] {
  const lines = paintReport(shown, colors, listLength(unfolded), unfolded ? '' : ` (${keyFor('unfold')})`);
  const bar = shown.when === 'preview' ? yellow('┃ ') : dim('┃ ');
  return hang(bar, wrap([safeLine(title), ...lines].join('\n'), width - 2), bar);
}

/** Each file has the same room, so that a huge one pushes no other out of what a redraw keeps. */
export function changeDiffs({ own, others }: AllChanges, width: number, isOneFile: boolean): string[] {
  const files = [
    ...own.files.map((file) => ({ ...file, notes: [dim(safeLine(`by ${madeBy(file)}`)), ...doubtOf(file)] })),
    ...others.map((file) => ({ ...file, notes: [dim(file.isShared ? sharedNote : 'not by this Session')] })),
  ];
  const shown = files.slice(0, limits.diffFiles);
  const share = Math.floor(limits.redrawLines / 2 / shown.length);
  const room = isOneFile ? share : Math.min(share, limits.diffFileLines);
  const lines = shown.flatMap((file) => {
    const whole = withoutHeader(file.diff);
    const start = head(whole, room * width);
    const all = start.trim() ? diffLines(start, width) : [];
    const isCut = all.length > room || start !== whole;
    const more = isOneFile ? '… the rest is left out' : `… /diff ${shownPath(file.path)} has more`;
    return [
      '',
      ...wrap([bold(paintFile(file, colors)), ...file.notes].join('\n'), width),
      ...all.slice(0, room),
      ...(isCut ? wrap(dim(safeLine(more)), width) : []),
    ];
  });
  const rest = `… /diff FILE shows any of the other ${counted(files.length - shown.length, 'file')}`;
  return [...lines.slice(1), ...(shown.length < files.length ? ['', ...wrap(dim(rest), width)] : [])];
}

export function changeList(
  { own, others, othersNote }: AllChanges,
  width: number,
  unfolded: boolean,
): string[] {
  const list = (title: string, rows: string[]): string[] => [
    ...wrap(bold(title), width),
    ...firstOf(rows, listLength(unfolded), unfolded ? '' : ` (${keyFor('unfold')})`).map((row) =>
      clip(`  ${row}`, width),
    ),
  ];
  const rows = own.files.map(
    (file) =>
      `${paintFile(file, colors)}${file.unsure ? yellow(' (unsure)') : ''}  ${dim(safeLine(madeBy(file)))}`,
  );
  const undone = own.undone.map((path) => safeLine(shownPath(path)));
  const commits = own.commits.map((commit) => safeLine(commitLine(commit)));
  const otherRows = others.map((file) => paintFile(file, colors));
  const notes = [othersNote, rows.length > 0 && '/undo FILE undoes one file, and /undo the last turn.'];
  return [
    ...list(ownTitle(own), rows),
    ...(undone.length > 0 ? list('Undone, until /redo FILE brings it back', undone) : []),
    ...(commits.length > 0 ? list(commitsTitle(own), commits) : []),
    ...(others.length > 0 || !othersNote ? list(othersTitle(others), otherRows) : []),
    ...notes.flatMap((note) => (note ? wrap(dim(safeLine(note)), width) : [])),
  ];
}

function doubtOf({ unsure }: ChangedFile): string[] {
  return unsure ? [yellow(`Unsure: ${safeLine(unsure)}`)] : [];
}

function listLength(unfolded: boolean): number {
  return unfolded ? limits.redrawLines / 4 : limits.listedFiles;
}
