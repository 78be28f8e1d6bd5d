// A tool call's part in checkpoints: what it would lose, and whose its changes are.
import type { Readiness } from '../../checkpoints/checkpoints.ts';
import type { Recording } from '../../checkpoints/recording.ts';
import type { ToolUse } from '../../contract/entry.ts';
import { type Interaction, nobodyThere } from '../../contract/interaction.ts';
import { counted, redact } from '../../contract/text.ts';
import type { ToolCallMachineEvent } from '../../machines/tool-call.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import { granted, type Policy, type Suggestion } from '../../tools/policy/verdict.ts';
import type { Outcome } from '../../tools/processes/managed-process.ts';
import type { Intent, ToolResult } from '../../tools/tool.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';

/** A grant of this value covers the whole Project. */
const everything = '.';

export function authorOf(
  { session, runId }: RunIdentity<SessionParts>,
  entryId: string,
  label: string,
): Author {
  const { root, agents, actorPath } = session;
  const own = { sessionId: root.id, entryId, anchorId: entryId, runId, label };
  if (session === root) return own;
  const { head, session: info } = root.journal.row;
  const { parentRunIds } = agents.find(actorPath)?.turn ?? {};
  return {
    ...own,
    anchorId: head?.id ?? '',
    isAfterAnchor: info.runId === undefined,
    actorPath,
    parentRunIds,
  };
}

/** Why a call could lose something for good, unless a person has said that it may. */
export async function lossOf(
  readiness: Readiness,
  intent: Intent,
  policy: Policy,
): Promise<{ reason: string; suggestions: Suggestion[] } | undefined> {
  const allowed = granted(policy, 'unkept');
  if (allowed.includes(everything)) return undefined;
  if ('problem' in readiness) {
    return {
      reason: `What it changes can't be undone, since no checkpoint could be made: ${readiness.problem}.`,
      suggestions: [{ kind: 'unkept', value: everything, label: 'Go on where there is no checkpoint' }],
    };
  }
  if (intent.kind !== 'shell' || readiness.unkept.length === 0) return undefined;
  const { destroyedBy } = await import('../../checkpoints/destroys.ts');
  const paths = await destroyedBy(
    intent.command,
    policy.workDir,
    readiness.unkept.filter((path) => !allowed.includes(path)),
    intent.folder,
  );
  if (paths.length === 0) return undefined;
  const more = paths.length > 5 ? ` and ${counted(paths.length - 5, 'other')}` : '';
  return {
    reason: `It would destroy files in ${paths.slice(0, 5).join(', ')}${more} for good: checkpoints leave out ignored folders and large files.`,
    suggestions: paths
      .slice(0, 3)
      .map((value) => ({ kind: 'unkept', value, label: `Let commands delete ${value}` })),
  };
}

/** `left` aborts when the call is over, or is given up on. */
export function beginRecording(
  { session }: RunIdentity<SessionParts>,
  author: Author,
  { intent, input }: { intent: Intent; input: unknown },
  left: AbortSignal,
): Recording {
  const recording = session.services.checkpoints.begin(session.project, author);
  const isCommand = intent.kind === 'shell';
  recording.asked = { text: isCommand ? intent.command : (JSON.stringify(input) ?? ''), isCommand };
  // A call that was given up on may never end, so what changes from then on can be anybody's.
  left.addEventListener('abort', () => (recording.doubt ??= 'unwatched'));
  return recording;
}

/** Ends a call's recording, or hands it to the job that the call began. Gives what the call has changed so far. */
export async function closeRecording(
  run: RunIdentity<SessionParts>,
  recording: Recording,
  job?: ToolResult['job'],
): Promise<FileChangeRow[]> {
  const { checkpoints } = run.session.services;
  if (job) {
    recording.doubt = 'job';
    void job.then((outcome) => checkpoints.endJob(recording, wasLikeCommand(run, outcome)));
    return [];
  }
  const problem = await checkpoints.end(recording);
  if (problem && !checkpoints.signal.aborted) warnOfNoCheckpoint(run, problem);
  return recording.changes;
}

/** A job that came to its own end while its Run went on. */
export function wasLikeCommand({ session, runId }: RunIdentity<SessionParts>, { cause }: Outcome): boolean {
  return cause === 'exited' && session.journal.row.session.runId === runId;
}

/** What the end of the question whether to keep a command's changes means for its call. */
export function keepAnswerToEvent({ state, response }: Interaction): ToolCallMachineEvent {
  const decision = response?.kind === 'permission' ? response.decision : undefined;
  if (decision && decision.type !== 'reject')
    return { type: 'changes.answered', isKept: true, note: 'The user kept it.' };
  if (decision?.reason?.startsWith(nobodyThere))
    return { type: 'changes.answered', isKept: false, note: `It was undone. ${decision.reason}` };
  const cause = state === 'expired' ? 'Nobody answered in time' : 'The user did not keep it';
  const advice = decision?.reason
    ? `They say: ${decision.reason}`
    : 'Do not try to get the same done another way.';
  return { type: 'changes.answered', isKept: false, note: `${cause}, so it was undone. ${advice}` };
}

export function hide({ session, authority }: RunIdentity<SessionParts>, text: string): string {
  return redact(text, session.services.environment.secrets(authority.env).values);
}

/** Shows what the guards of a Session's commands have to say. What can't be shown now waits for its next Run. */
export function showNotes(run: RunIdentity<SessionParts>): void {
  const { id, journal, transcript, services } = run.session.root;
  const { state, runId } = journal.row.session;
  if (journal.isClosed || state === 'restoring' || state === 'deleted') return;
  services.checkpoints.guards?.tell(
    id,
    ({ text, toModel }) =>
      transcript.append({
        type: 'notice',
        text: hide(run, text),
        toModel: hide(run, toModel) || undefined,
        runId,
      }),
    () => journal.stored(),
  );
}

const warned = new WeakSet<RunIdentity<SessionParts>>();

/** Once a Run, for where nobody was asked. */
export function warnOfNoCheckpoint(run: RunIdentity<SessionParts>, problem: string): void {
  if (warned.has(run)) return;
  warned.add(run);
  const text = `What this turn changes may not be undone, since no checkpoint could be made: ${problem}.`;
  run.session.transcript.append({ type: 'notice', text, runId: run.runId });
}

export async function cardOf(rows: FileChangeRow[]): Promise<Pick<ToolUse, 'files' | 'fileCount'>> {
  return rows.length > 0 ? (await import('../../checkpoints/changed-files.ts')).cardOf(rows) : {};
}
