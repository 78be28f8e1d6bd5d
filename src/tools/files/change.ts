import { createHash } from 'node:crypto';
import { access, constants } from 'node:fs/promises';
import { limits } from '../../contract/limits.ts';
import { statOf } from '../../system/stat.ts';
import { TaskQueue } from '../../system/task-queue.ts';
import { missing } from '../near-paths.ts';
import { requireFolder } from '../project-folder.ts';
import { realTarget } from '../real-path.ts';
import { ProjectSecrets } from '../secrets/project-secrets.ts';
import { type Secret, strike } from '../secrets/strike.ts';
import type { FileWrite, Intent, LineRange, ToolContext, ToolResult, Workspace } from '../tool.ts';
import { diffOfFile } from './diff.ts';
import { judgedTarget, openableTarget, shownPath, statIfPresent, targetOf, withFile } from './target.ts';
import { allLines } from './unread.ts';
import { writeAll } from './write-all.ts';

/** A file as a change finds it. */
export interface FileBeforeChange {
  target: string;
  /** Its path as the model should write it. */
  name: string;
  /** `null` where there is no file yet. */
  bytes: Buffer | null;
  /** It differs from what the Session last read or wrote. */
  stale: boolean;
  /** The lines that the model has not been shown. */
  unread: LineRange[];
  /** What the model is shown placeholders for. */
  secrets: readonly Secret[];
  /** The error for a change that needs the file to exist. It has `advice` where no other path is near. */
  notFound(advice: string): Promise<Error>;
}

export interface ChangedFile {
  found: FileBeforeChange;
  /** `null` to delete it. */
  content: Buffer | null;
  /** The part of the old file that its diff shows. While that is the same, so is the diff. */
  replaced: Buffer | string | null;
  unread: LineRange[];
  /** The file that it was, whose mode it takes. */
  movedFrom?: FileBeforeChange;
}

/** It is given a file for each of its paths, the same one for two that lead to one place. It throws to refuse. */
export type Change = (
  ...found: FileBeforeChange[]
) => Promise<{ files: ChangedFile[] /** What to tell the model. */; summary: string }>;

export type Paths = [string, ...string[]];

/** One queue for each file that is being changed, shared by all Sessions, so that no update is lost. */
const queues = new Map<string, TaskQueue>();

export function hashOf(bytes: Buffer | string): string {
  return createHash('sha256').update(bytes).digest('hex');
}

export async function changeIntent(paths: Paths, change: Change, place: Workspace): Promise<Intent> {
  const [path = '', ...morePaths] = new Set(await Promise.all(paths.map((it) => targetOf(it, place))));
  return {
    kind: 'edit',
    path,
    ...(morePaths.length > 0 && { morePaths }),
    async preview() {
      const targets = await Promise.all(paths.map((it) => openableTarget(it, place)));
      const inFiles = ProjectSecrets.of(place.workDir);
      if (place.hostEnv) inFiles.glance(place.hostEnv);
      for (const target of targets) inFiles.learn(target);
      const secrets = inFiles.all;
      const { files } = await change(...(await loadAll(targets, { ...place, secrets })));
      return { diff: strike(await diffOf(files), secrets), fingerprint: fingerprintOf(files) };
    },
  };
}

/** Changes all the files or none. */
export async function applyChange(paths: Paths, change: Change, context: ToolContext): Promise<ToolResult> {
  const targets = await Promise.all(paths.map((it) => judgedTarget(it, context)));
  // Always in one order, so that two calls never wait for each other.
  const holding = ([first, ...rest]: string[]): Promise<ToolResult> =>
    first ? changing(first, () => holding(rest)) : commit(targets, change, context);
  return holding([...new Set(targets)].sort());
}

/** Runs `task` while nothing else in this Host changes that file. */
export function changing<Result>(target: string, task: () => Promise<Result>): Promise<Result> {
  const queue = queues.get(target) ?? new TaskQueue().on('idle', () => queues.delete(target));
  queues.set(target, queue);
  return queue.add(task);
}

async function commit(targets: string[], change: Change, context: ToolContext): Promise<ToolResult> {
  const { files: memory, signal, shownDiff } = context;
  const { files, summary } = await change(...(await loadAll(targets, context, memory)));
  const refuseAsChanged = (suspects: FileBeforeChange[], message: string): never => {
    // No file has this hash, so a `write` that is only sent again is refused too.
    for (const { target } of suspects) memory.noteSeen(target, { hash: '' });
    throw new Error(message);
  };
  if (shownDiff !== undefined && shownDiff !== fingerprintOf(files)) {
    const prints = shownDiff.split(' ');
    const suspects = files.filter((it) => !prints.includes(fingerprintOf([it]))).map(({ found }) => found);
    refuseAsChanged(
      suspects,
      `${suspects.map(({ name }) => name).join(', ') || 'A file'} changed while this call waited for approval, which covers only the diff that was shown. Nothing was written. Read it again, and keep what is new in it.`,
    );
  }
  for (const { found, content } of files) {
    requireEditableSize(`The new ${found.name}`, content?.length ?? 0);
    if (!found.bytes) continue;
    // A rename would get past the file's own permissions.
    await access(found.target, constants.W_OK).catch(() => {
      throw new Error(`${found.name} is read-only, so it was not changed.`);
    });
  }
  const diff = await diffOf(files);
  const writes = files.map(({ found, content, movedFrom }): FileWrite => {
    const mode = movedFrom && statOf(movedFrom.target)?.mode;
    return { target: found.target, before: found.bytes, after: content, mode: mode && mode & 0o7777 };
  });

  signal.throwIfAborted();
  await memory.change(writes, async () => {
    // The queue holds back other Sessions, but not an editor or a command.
    for (const { found } of files) {
      const { target, name, bytes } = found;
      const now = (await realTarget(target, '/')) === target ? await load(target) : undefined;
      requireFolder(context.workDir);
      if (!(now && bytes ? now.equals(bytes) : now === bytes)) {
        const message = `Something else has just changed ${name}, so nothing was written. Read it again.`;
        refuseAsChanged([found], message);
      }
    }
    await writeAll(writes);
  });
  for (const { found, content, unread, movedFrom = found } of files) {
    if (!content) continue;
    // An edit does not show the model what somebody else has changed, so such a file stays stale.
    const hash = movedFrom.stale ? '' : hashOf(content);
    memory.noteSeen(found.target, { hash, ...(unread.length > 0 && { unread }) });
  }
  return { text: summary, diff };
}

async function loadAll(
  targets: string[],
  place: Workspace & Pick<ToolContext, 'secrets'>,
  memory?: ToolContext['files'],
): Promise<FileBeforeChange[]> {
  const { secrets = [] } = place;
  const loaded = new Map<string, FileBeforeChange>();
  let size = 0;
  for (const target of new Set(targets)) {
    const [bytes, seen] = await Promise.all([load(target), memory?.seen(target)]);
    size += bytes?.length ?? 0;
    if (size > limits.patchBytes)
      throw new Error(`These files have over ${limits.patchBytes} bytes together. Change fewer at a time.`);
    const stale = bytes !== null && seen !== undefined && seen.hash !== hashOf(bytes);
    const unread = seen?.unread ?? (memory && bytes && !seen ? allLines(bytes.toString('latin1')) : []);
    const notFound = (advice: string): Promise<Error> => missing(target, place, 'file', advice);
    loaded.set(target, { target, name: shownPath(target, place), bytes, stale, unread, secrets, notFound });
  }
  return targets.flatMap((target) => loaded.get(target) ?? []);
}

/** A file that moves to a new name is shown once, under both names. */
async function diffOf(files: ChangedFile[]): Promise<string> {
  const isRenamed = ({ found, movedFrom }: ChangedFile): boolean =>
    !found.bytes && files.some((it) => it.found === movedFrom && !it.content);
  const sources = files.filter(isRenamed).map(({ movedFrom }) => movedFrom);
  const shown = files.filter(({ found }) => !sources.includes(found));
  let diff = '';
  for (const file of shown) {
    const { found, content, movedFrom = found } = file;
    const before = isRenamed(file) ? movedFrom : found;
    // Each has its share, so that a huge one can't push another out of sight.
    const room = Math.floor(limits.diffLength / shown.length);
    diff += await diffOfFile(before, { name: found.name, bytes: content }, room);
  }
  return diff;
}

function fingerprintOf(files: ChangedFile[]): string {
  const printOf = ({ found, replaced }: ChangedFile): string =>
    hashOf(`${found.name}\n${replaced === null ? 'new' : hashOf(replaced)}`);
  return files.map(printOf).join(' ');
}

async function load(target: string): Promise<Buffer | null> {
  const stats = await statIfPresent(target);
  if (!stats) return null;
  requireEditableSize(target, stats.size);
  return withFile(target, stats, (file) => file.readFile());
}

export function requireEditableSize(name: string, size: number): void {
  if (size <= limits.editFileBytes) return;
  throw new Error(`${name} is over the ${limits.editFileBytes} bytes that write and edit handle. Use bash.`);
}
