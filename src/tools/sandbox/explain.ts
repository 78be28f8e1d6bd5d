import { oneLine } from '../../contract/text.ts';
import { isInside } from '../real-path.ts';
import type { HiddenPath } from '../secrets/hidden-paths.ts';
import { userHomes } from '../secrets/homes.ts';
import { accessAt, type Confinement, type Layout } from './layout.ts';
import type { Network } from './network/network.ts';
import { usesGit } from './repository.ts';

/** How one command was confined. */
export interface Surroundings extends Confinement {
  command: string;
  hidden: HiddenPath[];
  /** The variables that were left out. */
  withheld: string[];
  isGitReadOnly: boolean;
  layout: Layout;
  joined?: Network;
}

/** The words of an error, and the form that they take in a report of one, as against source code or a manual. */
interface Sign {
  words: RegExp;
  report: RegExp;
}

const noRoute: Sign = {
  words:
    /Network is unreachable|Could not resolve host|Temporary failure (in name resolution|resolving)|Name or service not known|nodename nor servname|no such host|\b(ENETUNREACH|EAI_AGAIN|ENOTFOUND|UnknownHostException)\b/i,
  report:
    /(: |\] |\) )(Network is unreachable|Could not resolve host|Temporary failure)|(connect ENETUNREACH|getaddrinfo E[A-Z_]+) \S/i,
};
const refused: Sign = {
  words: /Connection refused|Couldn't connect to server|Failed to connect to|\bECONNREFUSED\b/i,
  report: /(: |\] )Connection refused|\) Failed to connect to|connect ECONNREFUSED \S/i,
};
const readOnly: Sign = {
  words: /Read-only file system|Device or resource busy|Operation not permitted|\b(EROFS|EBUSY|EPERM)\b/i,
  report: /(: |\] )(Read-only file system|Device or resource busy)/i,
};
/** The last three are git's words for a denied file, which is a device in the sandbox. */
const unopened =
  /Permission denied|Operation not permitted|No such file|\b(EACCES|EPERM|ENOENT)\b|connect|unsupported file type|can only add regular files|cannot hash/i;
const taken = /\bEADDRINUSE\b|(address|port \d+ is) (already )?in use/i;
const replacedFolder = /(^|[\s'"‘]|:\/\/)\/(tmp|run|var\/run)\//;

/** Guesses from a command and its output what the sandbox denied it. */
export function explainDenials(output: string, hasFailed: boolean, around: Surroundings): string[] {
  const { homeDir, workDir, writable, network, command, joined, session } = around;
  const isPlanning = writable.length === 0;
  const lines = output.split('\n');
  const denials: string[] = [];
  const note = (isSign: (line: string) => boolean, denial: string): void => {
    const line = lines.find(isSign);
    if (line !== undefined) denials.push(`${denial} That may be why: "${oneLine(line, 200)}".`);
  };
  const shows = (sign: Sign) => (line: string) => (hasFailed ? sign.words : sign.report).test(line);
  const namesHiddenPath = (line: string): boolean =>
    line.includes(workDir)
      ? line.includes(homeDir) && isInside(homeDir, workDir)
      : !line.includes(session.cacheDir) && (line.includes(homeDir) || replacedFolder.test(line));

  if (joined) {
    note(
      // Node's fetch names its cause only where the whole error is printed.
      (line) => shows(noRoute)(line) || (/\bfetch failed\s*$/.test(line) && !refused.words.test(output)),
      'The sandbox reaches other hosts only through the proxy in HTTPS_PROXY, which ssh, DNS and some programs do not use. Node does with NODE_USE_ENV_PROXY=1, from 22.21.',
    );
  } else if (network !== 'open') {
    note((line) => shows(noRoute)(line) || shows(refused)(line), 'The sandbox has no network.');
  }
  note(
    (line) => shows(readOnly)(line) || hidesReadOnly(line, around),
    isPlanning ? 'The sandbox is read-only, but for $TMPDIR.' : whereItWrites(around),
  );
  if (hasFailed) {
    note(
      (line) => unopened.test(line) && namesHiddenPath(line),
      "The sandbox hides Troupe's home and /run, and its /tmp is this Session's own.",
    );
  }
  const denied = deniedPaths(lines, around);
  denials.push(...denied.filter(({ isUsersWish }) => !isUsersWish).map(({ text }) => text));
  const wayOut = isPlanning
    ? 'No command can leave it in plan mode.'
    : 'If the command needs more, call it again with unsandboxed: true, which asks for permission.';
  const notes = denials.length > 0 ? [[...denials, wayOut].join(' ')] : [];
  const covered = denied.filter(({ isUsersWish }) => isUsersWish).map(({ text }) => text);
  if (covered.length > 0) {
    const advice = usesGit(command)
      ? "Git can't add, stash or compare that here, so name the other paths, as in: git add -A -- . ':!PATH'."
      : "Don't try to read that another way.";
    notes.push([...covered, advice].join(' '));
  }

  const text = hasFailed ? `${command}\n${output}` : command;
  const missed = around.withheld.filter((name) => mentions(text, name));
  if (missed.length > 0) {
    notes.push(
      `The sandbox leaves out ${missed.join(', ')}. If the command needs that, name it in bash's secrets, which asks for permission.`,
    );
  }
  const port = taken.test(output) && joined?.userPorts.find((it) => mentions(output, String(it)));
  if (port) notes.push(`A program of the user's listens on port ${port}. Use another port.`);
  return notes;
}

/** A push to a folder and Node's recursive mkdir, as in a global install, both report another error than they met. */
function hidesReadOnly(line: string, { layout }: Surroundings): boolean {
  if (line.includes('remote unpack failed: unable to create temporary object directory')) return true;
  const [, path] = /ENOENT: no such file or directory, mkdir '(\/(?!tmp\/).*)'/.exec(line) ?? [];
  return path !== undefined && accessAt(path, layout.areas) !== 'write';
}

function whereItWrites({ isGitReadOnly }: Surroundings): string {
  const git = isGitReadOnly ? 'not .git, in a job whose command does not name git' : 'not .git/hooks';
  return `The sandbox can write only to the Project (but ${git}), $TMPDIR, its own caches and the folders in sandboxWritable.`;
}

/** A command that names one is told even if it hid its errors. */
function deniedPaths(
  lines: string[],
  { command, layout, hidden, workDir, hostEnv }: Surroundings,
): { text: string; isUsersWish: boolean }[] {
  const text = [command, ...lines.filter((line) => unopened.test(line))].join('\n');
  const homes = userHomes(hostEnv);
  const spellings = (path: string): string[] => [
    path,
    ...homes
      .filter((home) => isInside(path, home))
      .flatMap((home) => ['~', '$HOME'].map((start) => start + path.slice(home.length))),
    ...(isInside(path, workDir) ? [path.slice(workDir.length + 1)] : []),
  ];
  const named = layout.areas.filter(
    ({ path, access }) => access.startsWith('deny') && spellings(path).some((it) => mentions(text, it)),
  );
  const causes = { credentials: 'it holds credentials', denyRead: "the user's denyRead covers it" };
  return named.slice(0, 5).map(({ path }) => {
    const why = hidden.find((it) => it.path === path)?.why;
    const cause = why ? causes[why] : 'it is a socket outside the Project';
    return { text: `The sandbox denies ${path}: ${cause}.`, isUsersWish: why === 'denyRead' };
  });
}

function mentions(text: string, word: string): boolean {
  return new RegExp(`(?<!\\w)${word.replace(/\W/g, '\\$&')}(?!\\w)`).test(text);
}
