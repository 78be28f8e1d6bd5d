// The first format stored a whole copy of each file that `write` or `edit` replaced, and a hash of what it wrote.
import { type Entry, labelOf } from '../contract/entry.ts';
import type { FileState } from '../store/checkpoint-rows.ts';
import { hashOf } from '../tools/files/change.ts';
import { readState } from './disk.ts';
import { changePath } from './paths.ts';
import type { CheckpointHost, ProjectStore } from './project-store.ts';

interface Copy {
  entryId: string;
  path: string;
  /** In base64. */
  before: string | null;
  afterHash: string;
}

type Change = Parameters<CheckpointHost['record']>[1];

/** One file of one Session, followed back from the disk. */
interface Trail {
  /** What it held by then: `null` for no file, and `undefined` where that is not known. */
  hash: string | null | undefined;
  /** The edits since, on branches that were left, which it does not show. */
  left: Change[];
}

/**
 * Puts those copies in the private repositories, and then in one commit records them and drops their table. The
 * newest are read first, since what one edit wrote is what the next replaced, or what is on disk.
 */
export async function moveOldCopies(
  checkpoints: CheckpointHost & { projectOf(id: string): ProjectStore },
): Promise<void> {
  const { store } = checkpoints;
  const { read } = store;
  const all = await read.select<{ sessionId: string; seq: number; active: number }>(
    `SELECT v.session_id AS sessionId, v.seq, e.active
     FROM file_versions v JOIN entries e ON e.session_id = v.session_id AND e.id = v.entry_id
     ORDER BY e.data ->> 'at', v.seq`,
  );
  const written = new Map<string, FileState>();
  const trails = new Map<string, Trail>();
  const moves: (() => void)[] = [];
  for (const { sessionId, seq, active } of all.toReversed()) {
    const row = await read.get('sessions', sessionId);
    const project = row && (await read.get('projects', row.session.projectId));
    if (!row || !project) continue;
    const copy = (await read.first<Copy>(
      'SELECT data FROM file_versions WHERE session_id = ? AND seq = ?',
      sessionId,
      seq,
    )) as Copy;
    const entry = (await read.getFor(sessionId, 'entries', copy.entryId)) as Extract<Entry, { type: 'tool' }>;
    const { blobs } = checkpoints.projectOf(project.projectId);
    const keep = async (bytes: Buffer): Promise<FileState> => {
      const key = project.projectId + hashOf(bytes);
      written.set(key, written.get(key) ?? { kind: 'file', ...(await blobs.put(bytes)) });
      return written.get(key) as FileState;
    };

    const replaced = copy.before === null ? null : Buffer.from(copy.before, 'base64');
    const before = replaced && (await keep(replaced));
    const onDisk = readState(copy.path);
    const { content } = Object(entry.tool.input);
    const guesses = [typeof content === 'string' && Buffer.from(content), onDisk.bytes];
    const found = guesses.find((bytes) => bytes && hashOf(bytes) === copy.afterHash);
    const after = found ? await keep(found) : written.get(project.projectId + copy.afterHash);
    // A copy was stored before its write, which may then have failed.
    if (!after && (entry.tool.status !== 'completed' || entry.tool.isError)) continue;

    const { agentOf } = row.session;
    const sql =
      "SELECT id FROM entries WHERE session_id = ? AND active = 1 AND data ->> 'at' <= ? ORDER BY depth DESC LIMIT 1";
    const [anchor] = agentOf ? await read.select<{ id: string }>(sql, agentOf.sessionId, entry.at) : [];
    const author = {
      sessionId: agentOf?.sessionId ?? sessionId,
      entryId: entry.id,
      anchorId: anchor?.id ?? entry.id,
      runId: entry.runId ?? '',
      actorPath: agentOf?.actorPath,
      label: labelOf(entry.tool),
    };
    const path = changePath(project.workDir, copy.path);
    const change: Change = { path, before, after: after ?? { kind: 'unkept', why: 'expired' } };
    moves.push(() => checkpoints.record(author, change));

    const key = JSON.stringify([sessionId, path]);
    const trail = trails.get(key) ?? { hash: onDisk.state && onDisk.bytes && hashOf(onDisk.bytes), left: [] };
    trails.set(key, trail);
    const beforeHash = replaced && hashOf(replaced);
    if (active || trail.hash === copy.afterHash) trails.set(key, { hash: beforeHash, left: [] });
    else {
      trail.left.push(change);
      // That format did not note a restore. It shows in a file that went on from what a branch now left had replaced.
      if (trail.hash === beforeHash) for (const it of trail.left.splice(0)) it.undone = 'branch';
    }
  }
  for (const move of moves.reverse()) move();
  await store.batch.execute('DROP TABLE file_versions').done;
}
