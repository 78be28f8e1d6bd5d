import type { ProductClient } from '../../client/node.ts';
import { dateAndTime } from '../../client/wording.ts';
import { hasCode, messageOf } from '../../contract/errors.ts';
import type { DiskUse } from '../../contract/methods/disk.ts';
import { byteSize, counted } from '../../contract/text.ts';
import { type CommonOptions, projectHere, withReader } from '../connect.ts';
import { usageError } from '../exit.ts';
import { hint } from '../hosting/hint.ts';
import { note, safeLine, write, writeJson, writeTable } from '../output.ts';
import { keyboard } from '../terminal.ts';

type Sized = DiskUse['sessions'][number];

interface PruneOptions extends CommonOptions {
  olderThan?: string;
  archived?: boolean;
  here?: boolean;
  dryRun?: boolean;
  yes?: boolean;
}

export function prune(options: PruneOptions): Promise<void> {
  const { olderThan, archived, dryRun, yes, json } = options;
  if (olderThan !== undefined && !/^\d+d?$/i.test(olderThan))
    throw usageError('--older-than takes a number of days, such as 30.');
  const deletes = olderThan !== undefined || archived;
  if (yes && !deletes) throw usageError('Say which to delete, with --older-than DAYS or --archived.');
  if (deletes && !dryRun && !yes && (json || !keyboard()))
    throw usageError('This deletes Sessions for good. See which with --dry-run, and then add --yes.');
  const latest = Date.now() - Number.parseInt(olderThan ?? '0', 10) * 86_400_000;

  return withReader(options, async (client) => {
    const use = await client.host.readDiskUse();
    const projectId = options.here ? (await projectHere(client, options))?.projectId : undefined;
    const sessions = use.sessions.filter(
      (it) =>
        (!options.here || it.projectId === projectId) &&
        (!archived || it.archived) &&
        (olderThan === undefined || it.updatedAt <= latest),
    );
    if (!deletes) return json ? void (await writeJson({ ...use, sessions })) : showRoom(use, sessions);
    if (!json) await (sessions.length > 0 ? showSessions(sessions) : note('No Session is among those.'));
    const isAgreed = !dryRun && sessions.length > 0 && (yes || (await confirm(sessions)));
    const deleted: Sized[] = [];
    for (const session of isAgreed ? sessions : []) if (await remove(client, session)) deleted.push(session);
    if (json) await writeJson({ sessions, deleted: deleted.map(({ id }) => id) });
    else if (isAgreed) note(`Deleted ${sum(deleted)}.`);
  });
}

async function showRoom({ parts, freeBytes }: DiskUse, sessions: Sized[]): Promise<void> {
  await writeTable([
    ['SIZE', 'WHAT', 'WHERE'],
    ...parts.map(({ name, bytes, paths }) => [
      bytes === undefined ? 'not measured' : byteSize(bytes),
      name,
      paths[0] ?? '',
    ]),
  ]);
  await write(`${byteSize(freeBytes)} free\n\n`);
  if (sessions.length === 0) return;
  await showSessions(sessions.slice(0, 20));
  note(`\nIn all, ${sum(sessions)}. To delete old ones: ${hint('sessions prune --older-than DAYS')}`);
}

function showSessions(sessions: Sized[]): Promise<boolean> {
  const rows = sessions.map((it) => [byteSize(it.bytes), it.id, dateAndTime(it.updatedAt), it.title]);
  return writeTable([['SIZE', 'ID', 'UPDATED', 'TITLE'], ...rows]);
}

function sum(sessions: Sized[]): string {
  const bytes = sessions.reduce((total, it) => total + it.bytes, 0);
  return `${counted(sessions.length, 'Session')} of ${byteSize(bytes)}`;
}

async function confirm(sessions: Sized[]): Promise<boolean> {
  const { choose } = await import('../prompts.ts');
  return choose(`Delete ${sum(sessions)} for good?`, [
    { value: false, label: 'Keep them' },
    { value: true, label: 'Delete them' },
  ]);
}

/** One that is at work, has unmerged work, or was used since it was listed, is kept. */
async function remove({ sessions }: ProductClient, { id, title, updatedAt }: Sized): Promise<boolean> {
  let cause = 'It was used just now.';
  try {
    if ((await sessions.read(id)).updatedAt === updatedAt) return await sessions.delete(id).then(() => true);
  } catch (error) {
    if (hasCode(error, 'not_found')) return false;
    if (!hasCode(error, 'conflict')) throw error;
    cause = messageOf(error);
  }
  note(safeLine(`Kept ${id} ${title}: ${cause}`));
  return false;
}
