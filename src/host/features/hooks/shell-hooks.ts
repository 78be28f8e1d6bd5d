import { join } from 'node:path';
import type { ShellHook } from '../../../actors/shell-hooks/hook.ts';
import type { Project } from '../../../contract/session.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { exists } from '../../../system/stat.ts';
import type { HostCore } from '../../core.ts';
import type { HostEnvironment } from '../../environment.ts';
import type { Feature } from '../feature.ts';
import type { Finding } from '../moving-in/finding.ts';
import type { SettingsInForce } from '../moving-in/settings.ts';
import type { Prompt } from '../prompts/library.ts';
import { configPart } from '../trust/parts.ts';
import { type Declared, guardEvents, readHooks } from './declared.ts';

const nothing: Declared = { hooks: [], findings: [] };

/** Which shell hooks are in force: those of Troupe's config, of Claude Code's settings and of skills. */
export class ShellHooks implements Feature {
  /** By the `hooks` value, which is the same object for as long as its file is unchanged. */
  readonly #read = new WeakMap<object, Declared>();
  /** By a loaded Session's own copy of its Project, since every turn asks several times. */
  readonly #environments = new WeakMap<Project, HostEnvironment>();

  constructor(
    private readonly host: HostCore,
    private readonly promptsOf: (project: Project) => Prompt[],
  ) {}

  of(project: Project, from: 'settings' | 'skills'): ShellHook[] {
    const all =
      from === 'skills' ? this.#ofSkills(project) : [...this.#ofConfig(project), ...this.#ofClaude(project)];
    return all.flatMap(({ hooks }) => hooks);
  }

  findings(project: Project): Finding[] {
    const agreed = this.host.environment.trust.skillHooks(project);
    const waiting = this.promptsOf(project).filter(
      ({ source, path, file }) =>
        source === 'project' && JSON.stringify(file.hooks) !== JSON.stringify(agreed.get(path)),
    );
    const why = 'You have not agreed to this version. Run `troupe trust`.';
    return [
      ...this.#ofConfig(project).flatMap(({ findings }) => findings.filter((it) => it.why)),
      ...this.#ofClaude(project).flatMap(({ findings }) => findings),
      ...this.#ofSkills(project).flatMap(({ findings }) => findings.filter(({ path }) => exists(path))),
      ...waiting.map(({ path }) => ({ path, subject: 'hooks', why })),
    ];
  }

  #ofConfig(project: Project): Declared[] {
    const { environment, paths } = this.host;
    const ofProject = Object(environment.trust.inForce(project, configPart)?.value).hooks;
    return [
      this.#declared(environment.file.lastGood().hooks, paths.configFile),
      this.#declared(ofProject, join(projectDirOf(project), configPart)),
    ];
  }

  #ofClaude(project: Project): Declared[] {
    const { trusted } = this.#settingsOf(project);
    return trusted.map(({ path, isUsers, value }) =>
      this.#unlessDisabled(project, this.#declared(value.hooks, path), isUsers),
    );
  }

  /** A Project's are those that were agreed to, whatever is on disk. */
  #ofSkills(project: Project): Declared[] {
    const declared = (path: string, value: unknown, isUsers: boolean): Declared => {
      const { hooks, findings } = this.#unlessDisabled(project, this.#declared(value, path), isUsers);
      return { hooks: hooks.map((hook) => ({ ...hook, isOfSkill: true })), findings };
    };
    const own = this.promptsOf(project).filter(({ source }) => source === 'user');
    return [
      ...own.map(({ path, file }) => declared(path, file.hooks, true)),
      ...[...this.host.environment.trust.skillHooks(project)].map(([path, it]) => declared(path, it, false)),
    ];
  }

  /** A Project can switch off its own hooks and the user's others, but not the user's guards. */
  #unlessDisabled(project: Project, declared: Declared, isUsers: boolean): Declared {
    if (declared === nothing) return declared;
    const { trusted } = this.#settingsOf(project);
    const by = trusted.find(({ value }) => value.disableAllHooks);
    if (!by) return declared;
    const stays = (event = ''): boolean => isUsers && !by.isUsers && guardEvents.includes(event);
    const why = `${by.path} has "disableAllHooks".`;
    return {
      hooks: declared.hooks.filter(({ event }) => stays(event)),
      findings: declared.findings.map((it) => (stays(it.subject.split(/[.[]/)[1]) ? it : { ...it, why })),
    };
  }

  #settingsOf(project: Project): SettingsInForce {
    const environment = this.#environments.get(project) ?? this.host.environment.of(project);
    this.#environments.set(project, environment);
    return environment.claudeSettings();
  }

  #declared(value: unknown, path: string): Declared {
    if (value === undefined) return nothing;
    const declared = this.#read.get(Object(value)) ?? readHooks(value, path);
    this.#read.set(Object(value), declared);
    return declared;
  }
}
