/** Ends a file's diff that was cut. */
export const diffCutMark = '[… the rest of this diff is left out …]\n';

/** Git's diff, as one for each file. Git tells of a file that became a link twice, under one header. */
export function diffsByFile(diff: string): string[] {
  const parts = new Map<string, string>();
  for (const part of diff.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const header = part.slice(0, part.indexOf('\n'));
    parts.set(header, (parts.get(header) ?? '') + part);
  }
  return [...parts.values()];
}

/** One file's diff, less the lines that only name the file. A note in brackets before them stays. */
export function withoutHeader(diff: string): string {
  const start = diff.search(/^@@ /m);
  if (start < 0) return diff.replace(/^(diff --git|index) .*\n/gm, '');
  return (diff.slice(0, start).match(/^(\[.*\]|(old|new) mode \d+)\n/gm) ?? []).join('') + diff.slice(start);
}

/** Stands in a diff's header for the side on which a file is missing. */
export const noFile = '/dev/null';

export interface FileOfCall {
  /** Where it is now, or was until it was deleted. */
  path: string;
  /** The path, with what became of it if that is more than a change. */
  label: string;
  diff: string;
}

/** Each file of a call's diff. There are none where it only writes one, which the call's title names. */
export function filesOfCall(diff: string): FileOfCall[] {
  const files = diff.split(/(?<=\n)(?=--- [^\n]*\n\+\+\+ [^\n]*\n@@ )/).map((part) => {
    const [header = '', from = '', to = ''] = /^--- ([^\n]*)\n\+\+\+ ([^\n]*)\n/.exec(part) ?? [];
    const [path, hunks] = [to === noFile ? from : to, part.slice(header.length)];
    const fate = to === noFile ? ' (deleted)' : from === noFile ? ' (new)' : ` (moved from ${from})`;
    const isWritten = from === to || from === noFile;
    const label = from === to ? path : path + fate;
    return { isWritten, file: { path, label, diff: hunks === '@@ -0,0 +0,0 @@\n' ? '' : hunks } };
  });
  return files.length === 1 && files[0]?.isWritten ? [] : files.map(({ file }) => file);
}
