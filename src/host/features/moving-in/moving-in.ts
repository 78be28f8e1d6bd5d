import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limits } from '../../../contract/limits.ts';
import type { Project } from '../../../contract/session.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { exists } from '../../../system/stat.ts';
import type { Contribution, RunFacts } from '../../../tools/contribution.ts';
import type { HostCore } from '../../core.ts';
import type { Feature } from '../feature.ts';
import { hashOf } from '../trust/parts.ts';
import { describeFindings, type Finding } from './finding.ts';
import { claudeFolderOf } from './settings.ts';

const noSuchThing = 'Troupe does not read this.';

/** Tells people what was found of their set-up for other agents, and what of that is in force. */
export class MovingIn implements Feature {
  /** The Projects that this Host has looked at. */
  readonly #seen = new Set<string>();

  constructor(
    private readonly host: HostCore,
    private readonly features: () => readonly Feature[],
  ) {}

  /** One notice, at the first Run in a Project that has anything to tell of. */
  async contribute({ project }: RunFacts): Promise<Contribution | undefined> {
    if (this.#seen.has(project.projectId)) return undefined;
    this.#seen.add(project.projectId);
    const folder = join(this.host.paths.profileDir, 'moved-in');
    const mark = join(folder, hashOf(project.projectId));
    if (exists(mark)) return undefined;
    const { inForce, notInForce } = await this.report(project);
    if (inForce.length + notInForce.length === 0) return undefined;
    mkdirSync(folder, { recursive: true });
    writeFileSync(mark, '');
    const section = (title: string, lines: string[]): string[] => {
      const more = lines.length - limits.findingsInNotice;
      const shown = [...lines.slice(0, limits.findingsInNotice), ...(more > 0 ? [`and ${more} more`] : [])];
      return lines.length > 0 ? [title, ...shown.map((line) => `- ${line}`)] : [];
    };
    const lines = [
      'Troupe found your set-up for other agents. `troupe doctor` lists it again.',
      ...section('In force:', inForce),
      ...section('Not in force:', notInForce),
    ];
    return { notice: lines.join('\n') };
  }

  async report(project: Project): Promise<ReturnType<typeof describeFindings>> {
    const { environment } = this.host;
    const found = await Promise.all(this.features().map((it) => it.findings?.(project) ?? []));
    const place = { projectDir: projectDirOf(project), userDir: environment.hostEnv.HOME };
    return describeFindings(found.flat(), place);
  }

  findings(project: Project): Finding[] {
    const { environment } = this.host;
    const {
      HOME,
      CODEX_HOME = HOME && `${HOME}/.codex`,
      XDG_CONFIG_HOME = HOME && `${HOME}/.config`,
    } = environment.hostEnv;
    const projectDir = projectDirOf(project);
    const within = (folders: (string | undefined)[], things: Record<string, string>): Finding[] =>
      folders.flatMap((folder) =>
        Object.entries(folder ? things : {}).map(([name, subject]) => ({
          path: `${folder}/${name}`,
          subject,
          why: noSuchThing,
        })),
      );
    const unread = [
      ...within([claudeFolderOf(environment.hostEnv), `${projectDir}/.claude`], {
        'output-styles': 'output styles',
        'plugins/installed_plugins.json': 'plugins',
        'keybindings.json': 'keys',
      }),
      ...within([HOME && '/etc/claude-code', HOME && '/Library/Application Support/ClaudeCode'], {
        'managed-settings.json': "an administrator's settings",
      }),
      ...within([CODEX_HOME, `${projectDir}/.codex`], {
        rules: 'rules for commands',
        'hooks.json': 'hooks',
        agents: 'agents',
      }),
      ...within([XDG_CONFIG_HOME && `${XDG_CONFIG_HOME}/opencode`, `${projectDir}/.opencode`], {
        plugin: 'plugins',
        plugins: 'plugins',
        tool: 'tools',
        tools: 'tools',
      }),
    ];
    return [
      ...environment.of(project).claudeSettings().findings,
      ...unread.filter(({ path }) => exists(path)),
    ];
  }
}
