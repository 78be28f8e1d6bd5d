// The files that Changes lists, each with its diff read.
import type { AllChanges } from '../../../client/undo/changes.ts';
import type { ChangedFile } from '../../../contract/index.ts';
import { type ParsedDiff, parseDiff } from './parse.ts';

/** What a diff compares with: the file before this Session changed it, or the last commit. */
export type Scope = 'session' | 'git';

type Source = Omit<ChangedFile, 'calls'> &
  Partial<Pick<ChangedFile, 'calls'>> & { isShared?: boolean; version?: string };

export interface ReviewFile extends Source, ParsedDiff {
  key: string;
  scope: Scope;
  /** The file with the same content that was added where this was deleted, or the reverse. */
  twin?: string;
}

export interface Review {
  changes: AllChanges;
  own: ReviewFile[];
  others: ReviewFile[];
}

export function reviewFile(source: Source, scope: Scope): ReviewFile {
  const { path, diff, status, truncated = false } = source;
  const isCut = truncated || (scope === 'git' && diff === '');
  const parsed = parseDiff(diff, { isCut, endsAnywhere: scope === 'session' });
  if (parsed.lines.length === 0) {
    const text = status === 'modified' ? 'No line differs.' : 'It is empty.';
    parsed.lines.push({ kind: 'note', at: 0, text });
  }
  return { ...source, ...parsed, scope, key: `${scope} ${path}` };
}

/** A file that is as it was in `last` stays the same object, so that it is not drawn again. */
export async function reviewOf(changes: AllChanges, last?: Review): Promise<Review> {
  const known = new Map(last && [...last.own, ...last.others].map((file) => [file.key, file]));
  const about = (file: Source): string =>
    JSON.stringify([file.status, file.truncated, file.unsure, file.isShared, file.calls]);
  async function read(sources: Source[], scope: Scope): Promise<ReviewFile[]> {
    const files: ReviewFile[] = [];
    let since = performance.now();
    for (const source of sources) {
      const old = known.get(`${scope} ${source.path}`);
      files.push(old?.diff === source.diff && about(old) === about(source) ? old : reviewFile(source, scope));
      if (performance.now() - since < 8) continue;
      // Leaves the page its frames.
      await new Promise((resume) => setTimeout(resume));
      since = performance.now();
    }
    return withTwins(files);
  }
  return {
    changes,
    own: await read(changes.own.files, 'session'),
    others: await read(changes.others, 'git'),
  };
}

/** A renamed file comes as one that is deleted and one that is added. */
function withTwins(files: ReviewFile[]): ReviewFile[] {
  const twins = new Map<ReviewFile, string>();
  const deleted = new Map(
    files.flatMap((file) => (file.status === 'deleted' ? [[contentOf(file), file]] : [])),
  );
  deleted.delete(undefined);
  for (const file of deleted.size > 0 ? files : []) {
    const content = file.status === 'added' ? contentOf(file) : undefined;
    const from = deleted.get(content);
    if (from) twins.set(file, from.path).set(from, file.path);
    deleted.delete(content);
  }
  return files.map((file) => (file.twin === twins.get(file) ? file : { ...file, twin: twins.get(file) }));
}

/** Of a file that is added or deleted, where that is known for sure. */
function contentOf({ scope, diff, isCut, added, removed }: ReviewFile): string | undefined {
  if (scope === 'git') return /\nindex (?:0+\.\.(\w+)|(\w+)\.\.0+)\n/.exec(diff)?.slice(1).join('');
  if (isCut || added + removed === 0 || !diff.startsWith('--- ')) return undefined;
  return diff.slice(diff.indexOf('\n', diff.indexOf('\n@@ ') + 1)).replace(/\n[-+]/g, '\n ');
}
