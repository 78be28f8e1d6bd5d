import { counted } from '../../contract/text.ts';
import { readAllChanges } from '../undo/changes.ts';
import { requireIdle } from '../undo/restores.ts';
import { shownPath } from '../undo/wording.ts';
import { type Face, keepOnFailure, projectOf } from './face.ts';

export async function commit(face: Face, typed: string): Promise<void> {
  const line = (message: string): string => `/commit ${message}`;
  const choosing = chooseFiles(face);
  const files = await (typed ? keepOnFailure(face, line(typed), choosing) : choosing);
  const message = typed || (await face.askText('Commit message'));
  const { client, sessionId, requestId } = face;
  const { id, subject } = await keepOnFailure(
    face,
    line(message),
    client.sessions.commit(sessionId, { requestId, message, files }),
  );
  face.say(`Committed ${counted(files.length, 'file')} as ${id.slice(0, 7)}: ${subject}`);
}

async function chooseFiles(face: Face): Promise<{ path: string; version: string }[]> {
  await requireIdle(face);
  const { own, others, othersNote, uncommitted } = await readAllChanges(face, projectOf(face));
  if (!uncommitted) throw new Error(othersNote);
  const hintOf = (path: string): string => {
    if (!own.files.some((file) => file.path === path)) return 'not by this Session';
    return others.some((file) => file.path === path) ? 'by this Session and others' : 'by this Session';
  };
  const choices = uncommitted.flatMap(({ path, status, version }) =>
    version ? { value: { path, version }, label: shownPath(path), hint: `${status} ${hintOf(path)}` } : [],
  );
  if (choices.length === 0) throw new Error('Nothing has changed since the last commit.');
  const left = uncommitted.length - choices.length;
  if (left > 0) face.say(`${counted(left, 'file')} can't be offered, since the diff is too large to read.`);
  const files = await face.chooseSome({ title: 'Commit which files?', choices });
  if (files.length === 0) throw new Error('No file was chosen, so nothing was committed.');
  return files;
}
