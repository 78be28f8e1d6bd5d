// What a series of changes comes to, file by file.
import type { FileStatus } from '../contract/changes.ts';
import { limits } from '../contract/limits.ts';
import type { FileChangeRow, FileState } from '../store/checkpoint-rows.ts';
import { isFolderChange, isSameState, type Span } from './known-files.ts';

export interface NetChange {
  path: string;
  status: FileStatus;
  rows: FileChangeRow[];
  spans: Span[];
}

/** Changes that follow each other with nothing in between are one. */
export function joined(spans: Span[]): Span[] {
  const whole: Span[] = [];
  for (const span of spans) {
    const last = whole.at(-1);
    if (last && isSameState(last.to, span.from)) last.to = span.to;
    else whole.push({ ...span });
  }
  return whole.filter(({ from, to }) => !isSameState(from, to) || from?.kind === 'unkept');
}

/** One for each file that ended up changed, in the order of their paths. */
export function netChanges(all: FileChangeRow[]): NetChange[] {
  const byPath = new Map<string, FileChangeRow[]>();
  for (const row of all) {
    if (row.since !== undefined || isFolderChange(row)) continue;
    byPath
      .set(row.path, byPath.get(row.path) ?? [])
      .get(row.path)
      ?.push(row);
  }
  const asFile = (state: FileState | null): FileState | null => (state?.kind === 'folder' ? null : state);
  return [...byPath.keys()].sort().flatMap((path) => {
    const rows = byPath.get(path) ?? [];
    const spans = joined(rows.map(({ before, after }) => ({ from: asFile(before), to: asFile(after) })));
    const [first, last] = [spans[0], spans.at(-1)];
    if (!first || !last || (!first.from && !last.to)) return [];
    return { path, status: !first.from ? 'added' : last.to ? 'modified' : 'deleted', rows, spans };
  });
}

/** The last file to change nearly always settles it, which saves going through all of an install. */
export function anyNetChange(all: FileChangeRow[]): boolean {
  const last = all.findLast((row) => row.since === undefined && !isFolderChange(row))?.path;
  return netChanges(all.filter(({ path }) => path === last)).length > 0 || netChanges(all).length > 0;
}

/** As many as one answer holds. Those of the calls that changed fewest go first, so an install hides no edit. */
export function mostTelling(changes: NetChange[], room: number = limits.changedFiles): NetChange[] {
  if (changes.length <= room) return changes;
  const counts = new Map<string, number>();
  for (const { entryId } of changes.flatMap(({ rows }) => rows))
    counts.set(entryId, (counts.get(entryId) ?? 0) + 1);
  const rank = ({ rows, status }: NetChange): number =>
    rows.reduce((least, { entryId }) => Math.min(least, Number(counts.get(entryId))), changes.length) +
    (status === 'added' ? 0.5 : 0);
  const kept = new Set(changes.toSorted((a, b) => rank(a) - rank(b)).slice(0, room));
  return changes.filter((it) => kept.has(it));
}
