import { oneLine } from '../../contract/text.ts';
import { isInside } from '../real-path.ts';
import type { Confinement } from './layout.ts';

const networkFailure =
  /Network is unreachable|Could not resolve (host|proxy)|Temporary failure (in name resolution|resolving)|Name or service not known|nodename nor servname|no such host|Connection refused|Couldn't connect to server|Failed to connect to|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND|ECONNREFUSED)\b/i;
const writeFailure =
  /Read-only file system|Device or resource busy|Operation not permitted|\b(EROFS|EBUSY|EPERM)\b/i;
const missing = /No such file or directory|\bENOENT\b|Cannot connect to/i;
const emptiedFolder = /(^|[\s'"‘]|:\/\/)\/(tmp|run|var\/run)\//;

/** Guesses from a failed command's output what the sandbox denied it. */
export function explainDenial(output: string, confinement: Confinement): string | undefined {
  const { homeDir, workDir, writable, network } = confinement;
  const lines = output.split('\n');
  const notes: string[] = [];
  const note = (isSign: (line: string) => boolean, denial: string): void => {
    const line = lines.find(isSign);
    if (line !== undefined) notes.push(`${denial} That may be why: "${oneLine(line, 200)}".`);
  };
  const namesHiddenPath = (line: string): boolean =>
    line.includes(workDir)
      ? line.includes(homeDir) && isInside(homeDir, workDir)
      : line.includes(homeDir) || emptiedFolder.test(line);

  if (!network) {
    note(
      (line) => networkFailure.test(line),
      'The sandbox has no network beyond what the command itself starts.',
    );
  }
  note(
    (line) => writeFailure.test(line),
    writable.length === 0
      ? 'The sandbox is read-only, but for $TMPDIR.'
      : 'The sandbox can write only to the Project (but not .git/hooks, .git/config, .troupe, .agents, .claude or .mcp.json), $TMPDIR and the folders in sandboxWritable.',
  );
  note(
    (line) => missing.test(line) && namesHiddenPath(line),
    "The sandbox hides Troupe's home and /run, and each command gets an empty /tmp of its own.",
  );
  if (notes.length === 0) return undefined;
  const wayOut =
    writable.length === 0
      ? 'No command can leave it in plan mode.'
      : 'If the command needs more, call it again with unsandboxed: true, which asks for permission.';
  return [...notes, wayOut].join(' ');
}
