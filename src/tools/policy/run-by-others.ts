// The files of a Project that other programs run by themselves, with nobody having typed a command.

import { lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Env } from '../../contract/common.ts';
import { limits } from '../../contract/limits.ts';
import { statNow } from '../../system/stat.ts';
import { isInside } from '../real-path.ts';
import { findRepository } from '../sandbox/repository.ts';

/** Files, and folders with all that is in them. Each counts at any depth. */
const listed = Object.values({
  claudeCode: ['.claude/settings.json', '.claude/settings.local.json', '.claude/hooks', '.mcp.json'],
  codex: ['.codex/config.toml', '.codex/hooks.json', '.codex/hooks', '.codex/rules'],
  openCode: [
    ...['opencode.json', 'opencode.jsonc', '.opencode/opencode.json', '.opencode/opencode.jsonc'],
    ...[
      '.opencode/plugin',
      '.opencode/plugins',
      '.opencode/tool',
      '.opencode/tools',
      '.opencode/package.json',
    ],
  ],
  pi: ['.pi/settings.json', '.pi/extensions'],
  cursor: [
    '.cursor/mcp.json',
    '.cursor/hooks.json',
    '.cursor/hooks',
    '.cursor/cli.json',
    '.cursor/environment.json',
  ],
  gemini: ['.gemini/settings.json', '.gemini/hooks', '.gemini/extensions'],
  copilot: ['.github/hooks'],
  hookManagers: [
    ...['.husky', '.pre-commit-config.yaml', '.pre-commit-config.yml', '.lefthook', '.lefthook-local'],
    ...['lefthook', 'lefthook-local', '.lefthook', '.lefthook-local'].flatMap((name) =>
      ['yml', 'yaml', 'toml', 'json'].map((end) => `${name}.${end}`),
    ),
  ],
  vsCode: ['.vscode/tasks.json', '.vscode/settings.json', '.vscode/mcp.json'],
  jetBrains: ['.idea/startup.xml', '.idea/watcherTasks.xml', '.idea/runConfigurations'],
  zed: ['.zed/settings.json', '.zed/tasks.json'],
  shells: ['.envrc'],
  containers: ['.devcontainer', '.devcontainer.json'],
}).flat();

/** As githooks(5) has them. */
export const hookNames =
  `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
  commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
  post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`.split(/\s+/);

const topOf = (path: string): string => path.split('/', 1)[0] ?? path;
const topNames = new Set(listed.map(topOf));
const anyOf = (paths: string[]): string => paths.map((path) => path.replaceAll('.', '\\.')).join('|');
const inListed = new RegExp(`(^|/)(${anyOf(listed)})(/|$)`, 'i');
const aboveListed = new RegExp(`(^|/)(${anyOf(listed.filter((it) => it.includes('/')).map(dirname))})$`, 'i');

/** For a relative path. A link counts where it stands for a folder such as `.vscode`, too. */
export function isListed(path: string, isLink = false): boolean {
  return inListed.test(path) || (isLink && aboveListed.test(path));
}

/** Whether a real path is one that another program runs by itself. */
export function isRunByOthers(
  path: string,
  place: { workDir: string; hostEnv: Env; hookScripts?(): string[] },
): boolean {
  const { workDir, hostEnv } = place;
  const scripts = place.hookScripts?.().map((it) => targetOf(join(workDir, it)).toLowerCase());
  if (scripts?.some((it) => isInside(path.toLowerCase(), it))) return true;
  if (isListed(isInside(path, workDir) ? relative(workDir, path) : path)) return true;
  const found = findRepository(workDir);
  const repository = found && {
    top: found.root,
    gitDir: found.gitDir,
    commonDir: found.commonDir ?? found.gitDir,
  };
  return placesRunByOthers(workDir, repository, hostEnv).some((it) => isInside(path, join(workDir, it)));
}

/** Those at a Project's top, those that git's config names, and where links among them lead. All are relative. */
export function placesRunByOthers(
  workDir: string,
  repository: { top: string; gitDir: string; commonDir: string } | undefined,
  hostEnv: Env,
): string[] {
  const tops = new Map([...topNames].map((name) => [name, statNow(`${workDir}/${name}`, lstatSync)]));
  const linked = listed.flatMap((path) => {
    const [top, whole] = [tops.get(topOf(path)), `${workDir}/${path}`];
    return top && (top.isSymbolicLink() || statNow(whole, lstatSync)?.isSymbolicLink()) ? whole : [];
  });
  const named = repository ? namedByGit(repository, hostEnv) : [];
  const inProject = [...named, ...[...linked, ...named].map((path) => targetOf(path))].filter(
    (path) => path !== workDir && isInside(path, workDir),
  );
  const more = inProject.map((path) => path.slice(workDir.length).replace(/^\//, ''));
  return [...new Set([...listed, ...more.filter((path) => !/(^|\/)\.git(\/|$)/.test(path))])];
}

/** Where a path leads, whether or not anything is there yet. */
export function targetOf(path: string, linksLeft = 8): string {
  const stats = statNow(path, lstatSync);
  try {
    if (stats) return realpathSync.native(path);
  } catch {
    if (stats?.isSymbolicLink() && linksLeft > 0)
      return targetOf(resolve(targetOf(dirname(path)), readlinkSync(path)), linksLeft - 1);
  }
  return path === dirname(path) ? path : join(targetOf(dirname(path), linksLeft), basename(path));
}

/** Hooks and included config. A pattern finds them, since one too many does no harm and starting git takes long. */
function namedByGit(
  { top, gitDir, commonDir }: { top: string; gitDir: string; commonDir: string },
  { HOME = '/', XDG_CONFIG_HOME = join(HOME, '.config'), GIT_CONFIG_GLOBAL }: Env,
): string[] {
  const global = GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(HOME, '.gitconfig'), join(XDG_CONFIG_HOME, 'git/config')];
  const configs = new Set([join(commonDir, 'config'), join(gitDir, 'config.worktree'), ...global]);
  const named = linksIn(join(commonDir, 'hooks'));
  for (const file of configs) {
    const stats = statNow(file);
    if (!stats?.isFile() || stats.size > limits.guardedFileBytes || configs.size > limits.guardedFiles)
      continue;
    for (const [, key = '', raw = ''] of textOf(file).matchAll(
      /(?:^|\])[ \t]*(hookspath|path)[ \t]*=(.*)/gim,
    )) {
      const value = (/^\s*"(.*?)"/.exec(raw)?.[1] ?? raw.replace(/[#;].*/, '').trim()).replace(
        /^~(?=\/)/,
        HOME,
      );
      const path = resolve(key.length > 4 ? top : dirname(file), value);
      if (key.length > 4) named.push(...hookNames.map((name) => join(path, name)));
      else if (!statNow(path)?.isDirectory() && configs.add(path)) named.push(path);
    }
  }
  return named;
}

function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((it) => it.isSymbolicLink());
    return links.map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
