import { whyNotContinue } from '../../contract/continuable.ts';
import { limits } from '../../contract/limits.ts';
import { withDistinctNames } from '../../contract/project-names.ts';
import type { Session } from '../../contract/session.ts';
import { counted, oneLine } from '../../contract/text.ts';
import { committedByMerge, describeMerge } from '../../contract/worktree.ts';
import type { Choice } from '../prompts.ts';
import { type PastItem, requireIdle, rewindWithFiles } from '../undo/restores.ts';
import { makeWhole } from '../whole-item.ts';
import { dateAndTime } from '../wording.ts';
import { type Face, leaveIt, offer, projectOf, type ScreenFace } from './face.ts';
import { askAboutFiles, confirmRestore } from './undo.ts';

const marks: Record<Session['status'], string> = {
  idle: '',
  working: '[working] ',
  waiting: '[waiting for you] ',
};

export async function switchSession(face: ScreenFace): Promise<void> {
  const { client, sessionId } = face;
  const [{ sessions }, projects] = await Promise.all([
    client.sessions.list({ limit: limits.pageRecords }),
    client.projects.list(),
  ]);
  const folders = new Map(
    withDistinctNames(projects).map(({ projectId, displayName }) => [projectId, displayName]),
  );
  const isAway = (session: Session): number => Number(session.projectId !== projectOf(face));
  const choices = sessions
    .toSorted((a, b) => isAway(a) - isAway(b))
    .map((session) => ({
      value: session.id,
      label: `${marks[session.status]}${isAway(session) ? `${folders.get(session.projectId)}: ` : ''}${session.title || 'Untitled'}${session.forkedFrom ? ' (a fork)' : ''}${session.worktree ? ` (${session.worktree.branch})` : ''}`,
      hint: session.id === sessionId ? 'this one' : dateAndTime(session.updatedAt),
    }));
  await face.openSession(await face.choose({ title: 'Switch to a Session', choices }));
}

/** It keeps the model and the mode of the one on the screen. */
export async function newSession(face: ScreenFace): Promise<void> {
  const { client, sessionId } = face;
  const settings = await client.sessions.getSettings(sessionId);
  const { id } = await client.sessions.create({ projectId: projectOf(face), settings });
  await face.openSession(id, { isNew: true });
}

/** As /new. What stays behind unseen is named first, since "clear" does not suggest that anything does. */
export async function clear(face: ScreenFace): Promise<void> {
  const { session, jobs } = face.view();
  const behind = [
    session.status !== 'idle' && 'its turn goes on',
    jobs && 'its jobs go on',
    session.worktree && "it keeps its worktree, and the new one works in the Project's own folder",
  ].filter(Boolean);
  const start = async (): Promise<void> => {
    await newSession(face);
    face.say('A fresh context, with the same settings. /sessions leads back.');
  };
  if (behind.length === 0) return start();
  face.say(`This Session is kept: ${behind.join('; ')}.`);
  await offer(face, 'Start afresh beside it?', [{ label: 'Start a new Session', run: start }, leaveIt]);
}

export async function chooseRewind(face: Face): Promise<{ input: PastItem; head: string | null }> {
  await requireIdle(face);
  const past = await readPast(face);
  const input = await face.choose({ title: 'Go back to before which message?', choices: inputsIn(past) });
  return { input, head: past.at(-1)?.id ?? null };
}

export async function rewind(face: Face): Promise<void> {
  const { client, sessionId } = face;
  const { input, head: expectedHead } = await chooseRewind(face);
  const { text } = await makeWhole(client, sessionId, input);
  const options = { before: true, expectedHead };
  if (await askAboutFiles(face, 'Undo what this Session changed since')) {
    if (!(await confirmRestore(face, rewindWithFiles(face, input, options)))) return;
  } else {
    const { historyBoundary } = input;
    const { head } = await client.sessions.rewindSession(sessionId, { historyBoundary, ...options });
    await face.until((view) => view.head === head);
    face.say('Rewound. No file was touched.');
  }
  face.putBack(text);
}

export async function fork(face: ScreenFace): Promise<void> {
  const { client, sessionId } = face;
  const past = await readPast(face);
  const retries = inputsIn(past).map((choice) => ({ ...choice, label: `Before: ${choice.label}` }));
  const input = await face.choose<PastItem | undefined>({
    title: 'Fork from where?',
    choices: [{ value: undefined, label: 'From here, with all that was said' }, ...retries],
  });
  const { historyBoundary } = input ?? (past.at(-1) as PastItem);
  const { id } = await client.sessions.forkSession(sessionId, {
    historyBoundary,
    before: input !== undefined,
  });
  await face.openSession(id, { draft: input && (await makeWhole(client, sessionId, input)).text });
  face.say('This is the fork. /sessions leads back to the original.');
}

export async function compact(face: Face, instructions: string): Promise<void> {
  const { compacted, tokensBefore, tokensAfter } = await face.client.sessions.compact(face.sessionId, {
    instructions: instructions || undefined,
  });
  face.say(
    compacted
      ? `The context went from about ${counted(tokensBefore, 'token')} to ${tokensAfter.toLocaleString('en')}.`
      : 'The context is as it was: a summary would not be shorter.',
  );
}

export async function continueRun(face: Face): Promise<void> {
  const { client, sessionId } = face;
  const runId = face.view().runs.at(-1)?.runId;
  if (!runId) throw new Error(whyNotContinue(face.view(), runId));
  await client.runs.continue({ sessionId, runId, requestId: face.requestId, ...face.rights });
}

export async function resume(face: Face): Promise<void> {
  const { inputs } = await face.client.inputs.resume(face.sessionId);
  if (inputs.length === 0)
    face.say(`Nothing is parked.${face.kind === 'editor' ? '' : ' /sessions switches to another Session.'}`);
}

async function readPast({ client, sessionId }: Face): Promise<PastItem[]> {
  const past: PastItem[] = [];
  let cursor: string | undefined;
  // One long Run can fill pages, so this reads on until it has some Inputs to offer.
  do {
    const page = await client.sessions.readHistory(sessionId, { cursor, limit: limits.pageRecords });
    past.unshift(...page.items);
    cursor = page.nextCursor;
  } while (cursor && inputsIn(past).length < 20);
  if (inputsIn(past).length === 0) throw new Error('Nothing has been said in this Session yet.');
  return past;
}

/** The newest first. */
function inputsIn(past: PastItem[]): Choice<PastItem>[] {
  return past
    .filter(({ type, from }) => type === 'user' && !from)
    .map((item) => ({ value: item, label: oneLine(item.text, 200), hint: dateAndTime(item.at) }))
    .reverse();
}

/** As with /new, it keeps the model and the mode of the one on the screen. */
export async function newInWorktree(face: ScreenFace): Promise<void> {
  const { client, sessionId } = face;
  const projectId = projectOf(face);
  const settings = await client.sessions.getSettings(sessionId);
  face.showProgress('Making a worktree…');
  const { id } = await client.sessions.create({ projectId, settings, worktree: true }).finally(() => {
    face.showProgress('');
  });
  await face.openSession(id, { isNew: true });
}

export async function mergeWorktree(face: Face): Promise<void> {
  const { client, sessionId } = face;
  if (!face.view().session.worktree)
    throw new Error(
      "This Session works in the Project's own folder, so there is nothing to merge. /worktree starts one in a worktree.",
    );
  const merge = async (): Promise<void> =>
    face.say(describeMerge(await client.sessions.mergeWorktree(sessionId)).join('\n'));
  await requireIdle(face);
  const warning = committedByMerge(await client.sessions.readWorktree(sessionId));
  if (!warning) return merge();
  face.say(warning);
  await offer(face, 'Commit all of it, and merge?', [leaveIt, { label: 'Commit and merge', run: merge }]);
}
