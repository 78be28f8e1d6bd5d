import { dirname, join } from 'node:path';
import type { Env } from '../../../contract/common.ts';
import { mayExist, statOf } from '../../../system/stat.ts';
import { worktreeAround } from '../../../tools/project-folder.ts';
import { isInside } from '../../../tools/real-path.ts';
import { isEnvFile } from '../../../tools/secrets/secret-files.ts';

/** Where a Project's prompt files may be. */
export interface PromptFolders {
  workDir: string;
  /** The Project's own folder, which has its skills and commands. For a Session in a worktree, `workDir` is another. */
  projectDir: string;
  isTrusted: boolean;
  /** Those of the `allowed-tools` of one of the Project's files that were agreed to. Without it, none were. */
  agreedTools?(path: string, listed: string[]): string[];
  /** Troupe's home. It is a real path, as `workDir` and `learnedDir` are. */
  homeDir: string;
  learnedDir: string;
  /** The user's home folder. */
  userDir: string | undefined;
  /** It may name other folders for the user's other agents. */
  hostEnv?: Env;
  /** Whether a rule of Claude Code's denies reading a real path, or asks first. */
  isGuarded?(real: string): boolean;
  /** Whether a real path is a store of credentials, or is covered by `denyRead`. */
  isHidden?(real: string): boolean;
}

export type Source = 'project' | 'user' | 'learned';

/** A folder of skills or of commands. */
export interface PromptFolder {
  folder: string;
  source: Source;
}

/** The user's folders for the agents whose files are read. */
export function otherAgentsOf({
  userDir,
  hostEnv = {},
}: PromptFolders): Record<'claude' | 'codex' | 'openCode', string | undefined> {
  const inHome = (name: string): string | undefined => userDir && join(userDir, name);
  const config = hostEnv.XDG_CONFIG_HOME || inHome('.config');
  return {
    claude: hostEnv.CLAUDE_CONFIG_DIR || inHome('.claude'),
    codex: hostEnv.CODEX_HOME || inHome('.codex'),
    openCode: config && join(config, 'opencode'),
  };
}

/** Where two have one name, the earlier counts. */
export function promptFoldersOf(kind: 'skills' | 'commands', where: PromptFolders): PromptFolder[] {
  const { projectDir, homeDir, userDir, learnedDir } = where;
  const { claude, codex, openCode } = otherAgentsOf(where);
  const isSkills = kind === 'skills';
  const under = (folder: string | undefined, ...names: string[]): string[] =>
    // One stat of an agent's folder answers for all that would be in it.
    folder && mayExist(folder) ? names.map((name) => join(folder, name)) : [];
  const ofOpenCode = [kind, kind.slice(0, -1)];
  const own = [
    `${homeDir}/${kind}`,
    ...(isSkills ? under(userDir && `${userDir}/.agents`, kind) : []),
    ...under(claude, kind),
    ...under(codex, isSkills ? kind : 'prompts'),
    ...under(openCode, ...ofOpenCode),
  ];
  // A Project that is the user's home folder has none of its own.
  const project = [
    ...(isSkills ? ['.troupe', '.agents', '.claude', '.codex'] : ['.troupe', '.claude']).flatMap((name) =>
      under(join(projectDir, name), kind),
    ),
    ...under(join(projectDir, '.opencode'), ...ofOpenCode),
  ].filter((it) => !own.includes(it));
  return [
    ...project.map((folder): PromptFolder => ({ folder, source: 'project' })),
    ...own.map((folder): PromptFolder => ({ folder, source: 'user' })),
    ...(isSkills ? [{ folder: learnedDir, source: 'learned' } as const] : []),
  ];
}

/** From the repository's root down to the Project. Outside a repository, the Project alone. */
export function foldersDownTo(workDir: string): string[] {
  const folders: string[] = [];
  for (let folder = workDir; folder !== folders[0]; folder = dirname(folder)) {
    folders.unshift(folder);
    if (statOf(`${folder}/.git`)) return folders;
  }
  return [workDir];
}

/** Throws for a real path that a file of that source may not lead to. Anyone can put a link in a repository. */
export function admitter(source: Source, where: PromptFolders): (real: string) => void {
  const { workDir, projectDir, isTrusted, homeDir, learnedDir } = where;
  const profiles = `${homeDir}/profiles`;
  return (real) => {
    if (source === 'learned' && isInside(real, learnedDir)) return;
    if (isInside(real, profiles))
      throw new Error("It leads into Troupe's profile folder, which is never read.");
    if (isEnvFile(real) && !statOf(real)?.isDirectory())
      throw new Error('It leads to a file of variables, which may hold secrets.');
    if (isInside(real, '/proc') || where.isHidden?.(real))
      throw new Error('It leads to what may hold keys, or to what "denyRead" covers.');
    if (source !== 'project' || isInside(real, projectDir)) return;
    if (isInside(real, worktreeAround(workDir, homeDir) ?? workDir)) return;
    if (isInside(real, homeDir)) throw new Error("It leads into Troupe's home, which may hold keys.");
    if (isTrusted || isInside(real, foldersDownTo(projectDir)[0] ?? projectDir)) return;
    throw new Error('It leads out of the repository. Run `troupe trust` in the Project to follow it.');
  };
}
