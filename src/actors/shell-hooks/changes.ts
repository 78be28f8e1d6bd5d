// What hooks change in files: it is recorded for undo and the receipt, and the model is told.
import { readFileSync } from 'node:fs';
import { changePath } from '../../checkpoints/paths.ts';
import { limits } from '../../contract/limits.ts';
import type { Author, FileChangeRow } from '../../store/checkpoint-rows.ts';
import { statNow } from '../../system/stat.ts';
import { hashOf } from '../../tools/files/change.ts';
import { diffOfFile } from '../../tools/files/diff.ts';
import { allLines } from '../../tools/files/unread.ts';
import { type Intent, pathsOf } from '../../tools/tool.ts';
import type { RunParts } from '../run/run-parts.ts';
import { closeRecording, warnOfNoCheckpoint } from '../tool-call/checkpoint.ts';
import { runIdsOf } from '../tool-call/effects.ts';
import { fileMemory } from '../tool-call/execute.ts';
import { secretsOf } from '../tool-call/secrets.ts';

/** Does `work` between two looks. `changes` gains what the second finds, and `asked` names the files to expect. */
export async function recordChanges<Value>(
  run: RunParts,
  author: Author,
  asked: string,
  changes: FileChangeRow[],
  work: () => Promise<Value>,
): Promise<Value> {
  const { services, project, journal, receipts } = run.session;
  const markSeen = receipts.beginTurn(runIdsOf(run));
  const readiness = await services.checkpoints.prepare(project);
  if ('problem' in readiness) {
    warnOfNoCheckpoint(run, readiness.problem);
    return work();
  }
  journal.requireOpen();
  const recording = services.checkpoints.begin(project, author);
  recording.asked = { text: asked, isCommand: false };
  try {
    return await work();
  } finally {
    const found = await closeRecording(run, recording);
    if (!recording.doubt) {
      changes.push(...found);
      markSeen();
    }
  }
}

/** Call what it gives once the hooks have run, for each file that the call edited and that they have changed since. */
export function watchFiles(
  run: RunParts,
  author: Author,
  intent: Intent,
): (changes: FileChangeRow[]) => Promise<{ note: string; diff: string }[]> {
  const { session, authority } = run;
  const { workDir } = session.project;
  const edited = intent.kind === 'edit' ? pathsOf(intent).map((it) => [it, bytesAt(it)] as const) : [];
  return async (changes) => {
    const files = fileMemory(session, author, changes);
    const found: { note: string; diff: string }[] = [];
    for (const [target, before] of edited) {
      const [name, after] = [changePath(workDir, target), bytesAt(target)];
      if (!before || !after || before.equals(after)) continue;
      // A look passes over what git ignores, and what lies outside the Project.
      if (!changes.some(({ path }) => path === name))
        await files.change([{ target, before, after }], async () => {});
      const secrets = secretsOf(session.services.environment, workDir, authority.env);
      secrets.learn(target);
      const whole = await diffOfFile({ name, bytes: before }, { name, bytes: after }, limits.diffLength);
      const diff = secrets.strike(whole).toWellFormed();
      const isShown = diff.length <= limits.shellHookTextLength / edited.length;
      const seen = await files.seen(target);
      // What was stale before the hooks stays so.
      if (seen?.hash === hashOf(before)) {
        const unread = seen.unread || !isShown ? allLines(after.toString('latin1')) : undefined;
        files.noteSeen(target, { hash: hashOf(after), unread });
      }
      const how = isShown ? `Keep its form:]\n${diff}` : 'Read it again before you edit it.]';
      found.push({ note: `[A hook of the user's then changed ${name}. ${how}`, diff });
    }
    return found;
  };
}

function bytesAt(path: string): Buffer | undefined {
  const stats = statNow(path);
  return stats?.isFile() && stats.size <= limits.editFileBytes ? readFileSync(path) : undefined;
}
