import { dirname, join, relative, sep } from 'node:path';
import { messageOf } from '../../contract/errors.ts';
import { nameInRules } from '../../contract/patch.ts';
import { statNow } from '../../system/stat.ts';
import { worktreeAround } from '../project-folder.ts';
import { isInside, realTarget } from '../real-path.ts';
import { pathMatcher } from '../secrets/deny-read.ts';
import { deniedMessage, whyHidden } from '../secrets/hidden-paths.ts';
import { holdsHome, isDotfile, userHomes } from '../secrets/homes.ts';
import { isEnvFile } from '../secrets/secret-files.ts';
import { type Intent, type Preview, pathsOf, type Workspace } from '../tool.ts';
import { isRunByOthers } from './run-by-others.ts';
import { suggestFolder } from './suggestions.ts';
import {
  allow,
  ask,
  granted,
  type JudgedCall,
  type Policy,
  refuse,
  type Suggestion,
  type Verdict,
} from './verdict.ts';

/** Where a real path lies: in the profile folder, in the Session's temp folder, elsewhere in Troupe's home, in the Project, or outside. */
export type Zone = 'profiles' | 'temp' | 'home' | 'project' | 'outside';

export async function zoneOf(path: string, { workDir, homeDir, tempDir }: Workspace): Promise<Zone> {
  if (mayBeInside(path, await linkTarget('profiles', homeDir))) return 'profiles';
  const temp = isInside(path, join(homeDir, 'tmp')) && (await tempDir?.());
  if (temp && isInside(path, temp)) return 'temp';
  const inProject = isInside(path, workDir);
  const worktree = worktreeAround(path, homeDir);
  if (worktree) return inProject && isInside(workDir, worktree) ? 'project' : 'outside';
  // Where one holds the other, the inner one counts.
  if (mayBeInside(path, homeDir) && !(inProject && !isInside(homeDir, workDir))) return 'home';
  return inProject ? 'project' : 'outside';
}

/** Whether a real path is among the Session's own long results. */
export function isKeptOutput(path: string, { outputDirs = [] }: Workspace): boolean {
  return outputDirs.some((folder) => isInside(path, folder));
}

export function refuseProfiles(path: string): Verdict {
  return refuse(`${path} is in Troupe's profile folder, which no tool may open in any mode.`);
}

export async function judgeRead(call: JudgedCall, path: string, policy: Policy): Promise<Verdict> {
  if (isKeptOutput(path, policy)) return allow();
  const zone = await zoneOf(path, policy);
  if (zone === 'profiles') return refuseProfiles(path);
  const hidden = await whyHidden(path, policy);
  if (hidden === 'denyRead') return refuse(deniedMessage(path));
  if (policy.mode === 'full-access' || zone === 'temp') return allow();
  if (hidden || zone === 'home' || /^\/proc(\/|$)/.test(path)) {
    return ask(call, policy, { reason: `${path} may hold keys.`, path, needsPerson: true });
  }
  const guarded = whyGuarded(path, policy);
  if (guarded) {
    if (guarded.isGrantedBy([...granted(policy, 'read'), ...granted(policy, 'edit')])) return allow();
    const suggestions: Suggestion[] = [{ kind: 'read', value: path, label: `Read ${path}` }];
    return ask(call, policy, { reason: guarded.reason, path, suggestions, needsPerson: true });
  }
  if (zone === 'project') return allow();
  // Whoever may edit a file may read it.
  if (isGranted(call, 'read', path, policy) || isGranted(call, 'edit', path, policy)) return allow();
  const suggestions = await suggestFolder('read', path, policy.workDir);
  return ask(call, policy, { reason: `${path} is outside the Project.`, path, suggestions });
}

/** Whether a real path may be read unasked in every mode, with no grant. */
export async function isOpenToAll(path: string, place: Workspace): Promise<boolean> {
  const { workDir, hostEnv = {} } = place;
  return (
    (await zoneOf(path, place)) === 'project' &&
    !whyGuarded(path, { workDir, hostEnv }) &&
    !(await whyHidden(path, place)) &&
    !(await pathMatcher(place.unsearched ?? [], place))(path)
  );
}

/** Every path of a change is judged alone, and a person is asked once, about the whole diff. A rule may give one more reason. */
export async function judgeEdit(
  call: JudgedCall,
  intent: Extract<Intent, { kind: 'edit' }>,
  policy: Policy,
  byRule?: string,
): Promise<Verdict> {
  const judged = await Promise.all(pathsOf(intent).map((path) => judgeEditOf(path, call, policy)));
  for (const { refusal } of judged) if (refusal) return refusal;
  const doubts = judged.flatMap(({ doubt }) => doubt ?? []);
  if (byRule) doubts.unshift({ reason: byRule, needsPerson: true, mayBePrivate: true });
  if (doubts.length === 0) return allow();

  // Where no diff can be shown, an approval covers none.
  let preview: Preview = { fingerprint: '' };
  try {
    preview = await intent.preview();
  } catch (error) {
    // Nobody need approve an edit that must fail. But why it fails tells of a file that may be private.
    if (!doubts.some(({ mayBePrivate }) => mayBePrivate))
      return { decision: 'refuse', reason: messageOf(error), isFaulty: true };
  }
  const suggestions = doubts.flatMap((it) => it.suggestions ?? []);
  return ask(call, policy, {
    ...(!intent.morePaths && { path: intent.path }),
    ...preview,
    ...(byRule && { inEveryMode: true }),
    reason: [...new Set(doubts.map(({ reason }) => reason))].join('\n'),
    suggestions: [...new Map(suggestions.map((it) => [it.value, it])).values()].slice(0, 3),
    needsPerson: doubts.some(({ needsPerson }) => needsPerson),
  });
}

/** Why an edit of one path must be asked about. */
interface Doubt {
  reason: string;
  suggestions?: Suggestion[];
  needsPerson?: boolean;
  mayBePrivate: boolean;
}

/** With neither a refusal nor a doubt, it is allowed. */
async function judgeEditOf(
  path: string,
  call: JudgedCall,
  policy: Policy,
): Promise<{ refusal?: Verdict; doubt?: Doubt }> {
  const zone = await zoneOf(path, policy);
  if (zone === 'profiles') return { refusal: refuseProfiles(path) };
  const hidden = await whyHidden(path, policy);
  if (hidden === 'denyRead') return { refusal: refuse(deniedMessage(path)) };
  if (policy.mode === 'full-access') return {};
  if (policy.mode === 'plan') {
    return {
      refusal: refuse('Nothing can be edited in plan mode. Present your plan with exit_plan_mode first.'),
    };
  }
  if (zone === 'temp' && policy.mode !== 'ask') return {};
  const isGuarded = zone === 'home' || (await runsLater(path, policy.workDir)) || isRunByOthers(path, policy);
  const isAmongOwnFiles = zone === 'project' && holdsHome(policy);
  const isPrivate = hidden !== undefined || (isAmongOwnFiles && isDotfile(path, policy.hostEnv));
  const isAllowed = isPrivate
    ? !hidden && coversDotfile(granted(policy, 'edit'), path, policy)
    : (zone === 'project' && policy.mode !== 'ask' && !isAmongOwnFiles) ||
      isGranted(call, 'edit', path, policy);
  if (isAllowed && !isGuarded) return {};

  const mayBePrivate = zone !== 'project' || isPrivate;
  if (hidden) return { doubt: { reason: `${path} may hold keys.`, needsPerson: true, mayBePrivate } };
  if (isGuarded) {
    const reason = `${path} belongs to git, an agent or an editor, and a change there can make code run later.`;
    return { doubt: { reason, needsPerson: true, mayBePrivate } };
  }
  if (isAmongOwnFiles) {
    const reason = 'This Project holds your home folder, so every edit asks.';
    const isWide = isPrivate || userHomes(policy.hostEnv).some((home) => isInside(home, dirname(path)));
    const value = isWide ? path : dirname(path);
    const suggestions: Suggestion[] = [
      { kind: 'edit', value, label: `Edit ${isWide ? '' : 'files in '}${value}` },
    ];
    return { doubt: { reason, suggestions, needsPerson: isPrivate, mayBePrivate } };
  }
  const reason = zone === 'outside' ? `${path} is outside the Project.` : 'In ask mode every edit asks.';
  return { doubt: { reason, suggestions: await suggestFolder('edit', path, policy.workDir), mayBePrivate } };
}

/** Why a person must allow a read of this path, which a grant for a wide folder does not stand in for. */
function whyGuarded(
  path: string,
  policy: Pick<Policy, 'workDir' | 'hostEnv'>,
): { reason: string; isGrantedBy(values: string[]): boolean } | undefined {
  // A Python environment is often a folder of that name.
  if (isEnvFile(path) && !statNow(path)?.isDirectory()) {
    return {
      reason: `${path} may hold secrets. The values that look like secrets will be struck out.`,
      isGrantedBy: (values) => values.includes(path),
    };
  }
  if (!holdsHome(policy) || !isDotfile(path, policy.hostEnv)) return undefined;
  return {
    reason: `${path} is among your home folder's dotfiles, which may hold keys.`,
    isGrantedBy: (values) => coversDotfile(values, path, policy),
  };
}

function coversDotfile(values: string[], path: string, { hostEnv }: Pick<Policy, 'hostEnv'>): boolean {
  return values.some((value) => isInside(path, value) && isDotfile(value, hostEnv));
}

function isGranted(call: JudgedCall, kind: 'read' | 'edit', path: string, policy: Policy): boolean {
  return (
    granted(policy, 'tool').map(nameInRules).includes(nameInRules(call.name)) ||
    granted(policy, kind).some((folder) => isInside(path, folder))
  );
}

const skillFolders = [
  ...['.agents/skills', '.claude/skills', '.claude/commands', '.codex/skills'],
  ...['skill', 'skills', 'command', 'commands'].map((name) => `.opencode/${name}`),
];

async function runsLater(path: string, workDir: string): Promise<boolean> {
  const names = fold(isInside(path, workDir) ? relative(workDir, path) : path).split(sep);
  // On a Windows drive, `.git.` and `git~1` name `.git` too.
  if (names.some((name) => /^\.(git|troupe|mcp\.json)[. ]*$|^(git|troupe)~\d$/.test(name))) return true;
  // A skill or command can approve tools, with `allowed-tools`.
  if (
    /(^|\/)(\.(agents|claude|codex|opencode)|\.config\/opencode)\/(skills?|commands?|prompts)\//.test(
      names.join('/'),
    )
  )
    return true;
  // Where one of these is a link, its real target has another name.
  const links = ['.git', '.git/hooks', '.git/config', '.troupe', '.mcp.json', ...skillFolders];
  const targets = await Promise.all(links.map((link) => linkTarget(link, workDir)));
  return targets.some((target) => mayBeInside(path, target));
}

/** A path that can't be resolved, such as one under a `.git` file, leads nowhere else. */
function linkTarget(name: string, folder: string): Promise<string> {
  return realTarget(name, folder).catch(() => join(folder, name));
}

/** As `isInside`, on a file system that ignores case and invisible characters. */
function mayBeInside(path: string, folder: string): boolean {
  return isInside(fold(path), fold(folder));
}

function fold(path: string): string {
  return path
    .normalize('NFKC')
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();
}
