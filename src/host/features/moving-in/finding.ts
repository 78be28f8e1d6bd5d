import { relative } from 'node:path';
import { limits } from '../../../contract/limits.ts';
import { oneLine } from '../../../contract/text.ts';
import { isInside } from '../../../tools/real-path.ts';

/** Something of another agent's that was found. It holds no secret. */
export interface Finding {
  /** The file or folder. */
  path: string;
  /** What in it, such as a key, a rule or a name. */
  subject: string;
  /** A sentence, where it is not in force. */
  why?: string;
}

/** A line for each file's things in force, and one for each reason for which others are not. */
export function describeFindings(
  findings: Finding[],
  { projectDir, userDir }: { projectDir: string; userDir?: string },
): { inForce: string[]; notInForce: string[] } {
  const shown = (path: string): string => {
    if (projectDir !== '/' && isInside(path, projectDir)) return relative(projectDir, path);
    return userDir && isInside(path, userDir) ? `~/${relative(userDir, path)}` : path;
  };
  const groups = new Map<string, Finding[]>();
  for (const finding of findings) {
    const key = JSON.stringify([finding.path, finding.why]);
    groups.set(key, [...(groups.get(key) ?? []), finding]);
  }
  const lines = { inForce: [] as string[], notInForce: [] as string[] };
  for (const group of groups.values()) {
    const { path, why } = group[0] as Finding;
    const subjects = [...new Set(group.map(({ subject }) => subject))].join(', ');
    const line = oneLine(`${shown(path)}: ${subjects}${why ? `. ${why}` : ''}`, limits.findingLength);
    lines[why ? 'notInForce' : 'inForce'].push(line);
  }
  return lines;
}
