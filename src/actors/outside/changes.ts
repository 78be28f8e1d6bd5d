import { resolve } from 'node:path';
import type { Recording } from '../../checkpoints/recording.ts';
import type { RunParts } from '../run/run-parts.ts';
import { authorOf, cardOf, closeRecording, warnOfNoCheckpoint } from '../tool-call/checkpoint.ts';
import type { OutsideCall } from './call.ts';

/** The kinds of call that change no file, and those that say which they change. */
const boundedKinds = new Set(['read', 'search', 'think', 'fetch', 'switch_mode', 'edit', 'delete', 'move']);

/**
 * An outside agent asks nobody before it writes, so its whole turn is one recording. A change goes under the last
 * call that names its file, or else under the last command. A turn that reports no calls is taken for one command.
 */
export async function recordTurn(
  run: RunParts,
  name: string,
  calls: readonly OutsideCall[],
): Promise<Recording | undefined> {
  const { project, services, journal } = run.session;
  const readiness = await services.checkpoints.prepare(project);
  if ('problem' in readiness) return void warnOfNoCheckpoint(run, readiness.problem);
  const turn = authorOf(run, journal.row.head?.id ?? '', name);
  const recording = services.checkpoints.begin(project, turn);
  recording.authorOf = (path) => {
    if (calls.length === 0) return turn;
    const whole = resolve(project.workDir, path);
    const call =
      calls.findLast(
        (it) =>
          it.reported.kind !== 'read' && it.paths.some((named) => resolve(project.workDir, named) === whole),
      ) ?? calls.findLast(({ reported }) => !boundedKinds.has(reported.kind ?? 'other'));
    return call?.id
      ? authorOf(run, call.id, `${call.name} ${call.reported.title ?? ''}`.slice(0, 200))
      : undefined;
  };
  return recording;
}

export async function endTurn(
  run: RunParts,
  recording: Recording,
  calls: readonly OutsideCall[],
): Promise<void> {
  const rows = await closeRecording(run, recording);
  for (const call of calls) call.showFiles(await cardOf(rows.filter(({ entryId }) => entryId === call.id)));
}
