import { createHmac, randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, relative } from 'node:path';
import type { TrustQuestion } from '../../../actors/services.ts';
import { TroupeError } from '../../../contract/errors.ts';
import type { Result } from '../../../contract/methods/table.ts';
import type { Project } from '../../../contract/session.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import { exists, forgetStats } from '../../../system/stat.ts';
import { isInside } from '../../../tools/real-path.ts';
import type { ProfilePaths } from '../../../transport/profile.ts';
import { Library } from '../prompts/library.ts';
import { Agreement, type Group } from './agreement.ts';
import { differenceOf, summaryOf } from './difference.ts';
import { Marks } from './marks.ts';
import {
  countsWhole,
  hashOf,
  hooksSuffix,
  type Modules,
  modulesPart,
  type Part,
  type Parts,
  realOf,
  sorted,
} from './parts.ts';
import { writeWhole } from './record.ts';

interface TrustOptions {
  paths: ProfilePaths;
  userDir: string | undefined;
  roots(): readonly string[];
  /** Where the roots are an embedder's, they are final: nobody is asked, and no answer counts. */
  areRootsFinal: boolean;
}

type Difference = Omit<Result<'projects.readUnagreed'>, 'trusted'>;
type Secrets = () => readonly string[];

/**
 * Which Projects' own files count, and in which version. Anyone can put a config, an MCP server or an extension
 * in a repository, and so can a sandboxed command.
 */
export class Trust {
  /** Hears of each answer. It never rejects. */
  onChange = async (): Promise<unknown> => undefined;
  /** Shared with the prompts, so that a skill is read once. */
  readonly library = new Library();
  /** Answers about folders, given since those Projects' rows were read. */
  readonly #answers = new Map<string, boolean>();
  readonly #agreements = new Map<string, Agreement>();
  readonly #home: string;
  readonly #marks: Marks;
  #key: string | undefined;
  #hasCrashed = false;

  constructor(private readonly setting: TrustOptions) {
    this.#home = join(setting.paths.profileDir, 'trust');
    this.#marks = new Marks(join(this.#home, 'commands'));
  }

  get areRootsFinal(): boolean {
    return this.setting.areRootsFinal;
  }

  /** Of the folder. A person's no beats their trusted root. `undefined` where they have yet to be asked. */
  isTrusted(project: Project): boolean | undefined {
    if (this.areRootsFinal) return this.#isCovered(projectDirOf(project));
    const answer = this.#answers.get(project.projectId) ?? project.trusted;
    return answer ?? (this.#isCovered(projectDirOf(project)) || undefined);
  }

  /** The version of a part that counts. */
  inForce(project: Project, group: Group, name: string = group): Part | undefined {
    return this.#allInForce(project, group)[name];
  }

  /** The version of a part that is in the Project now, whether or not it counts. */
  onDisk(project: Project, group: Group): Part | undefined {
    return this.#of(projectDirOf(project)).onDisk(group)[group];
  }

  /** The hooks of a Project's skills and commands as they were agreed to, by their files. */
  skillHooks(project: Project): Map<string, unknown> {
    const found = new Map<string, unknown>();
    for (const [name, { value }] of Object.entries(this.#allInForce(project, 'allowedTools'))) {
      if (!value || !name.endsWith(hooksSuffix)) continue;
      found.set(join(projectDirOf(project), name.slice(0, -hooksSuffix.length)), Object(value).hooks);
    }
    return found;
  }

  /** Those of the entries that a Project's skill or command lists which count. */
  allowedTools(project: Project, path: string, listed: string[]): string[] {
    if (listed.length === 0) return listed;
    const agreed = this.inForce(project, 'allowedTools', relative(projectDirOf(project), path))?.value;
    return listed.filter((entry) => Array.isArray(agreed) && agreed.includes(entry));
  }

  /** Where to start an agreed version of the modules. Its copy is best, since no command can change that under it. */
  folderOf(project: Project, modules: Part): string {
    const [folder, agreement] = [projectDirOf(project), this.#of(projectDirOf(project))];
    const copy = agreement.copyOf(modules);
    if (!(modules.value as Modules).needsPlace && exists(copy)) return copy;
    const isInPlace = agreement.onDisk(modulesPart)[modulesPart]?.digest === modules.digest;
    return isInPlace ? `${folder}/${modulesPart}` : copy;
  }

  /** What the person has yet to answer. */
  question(project: Project, secrets: Secrets): TrustQuestion | undefined {
    const [folder, isTrusted] = [projectDirOf(project), this.isTrusted(project)];
    if (isTrusted === false) return undefined;
    const [agreement, isFirst] = [this.#of(folder), !isTrusted];
    const parts = isFirst ? present(agreement.allOnDisk()) : agreement.follow(this.#isCovered(folder));
    const paths = Object.keys(parts);
    // Skills work without their `allowed-tools`, so those alone are not worth a first question.
    if (!paths.some((name) => !isFirst || countsWhole(name))) return undefined;
    const id = this.seal([isFirst, digestsOf(parts)]);
    const show = (): ReturnType<TrustQuestion['show']> => {
      agreement.show({ id, isFirst, parts });
      const diff = isFirst ? undefined : differenceOf(agreement, parts, secrets());
      return { input: summaryOf(parts, secrets()), diff };
    };
    return { id, paths, isFirst, canBeAsked: !this.areRootsFinal, show };
  }

  /** It holds at once. Gives whether the answer is about the folder too, and so belongs in the Project's row. */
  answer(project: Project, id: string | undefined, isYes: boolean): boolean {
    const agreement = this.#of(projectDirOf(project));
    const shown = agreement.shown(id);
    if (!shown) return false;
    if (shown.isFirst && !this.isTrusted(project)) agreement.forget();
    if (isYes) agreement.agree(shown.parts);
    else agreement.refuse(shown.parts);
    agreement.save();
    if (shown.isFirst) this.note(project, isYes);
    void this.onChange();
    return shown.isFirst;
  }

  /** What does not count, whether it got a no or has yet to be asked about. */
  unagreed(project: Project, secrets: Secrets): Difference {
    return this.#unagreed(project, secrets).difference;
  }

  /** Agrees to the Project as it is now, and gives what is new in that. */
  agreeToAll(project: Project, secrets: Secrets, fingerprint?: string): Difference {
    const agreement = this.#of(projectDirOf(project));
    const { parts, difference } = this.#unagreed(project, secrets);
    if (fingerprint !== undefined && fingerprint !== difference.fingerprint) {
      throw new TroupeError(
        'conflict',
        "The Project's files have changed since they were shown. Look at them again.",
      );
    }
    agreement.agree(parts);
    if (agreement.save()) return difference;
    throw new TroupeError('store_failed', `What was agreed to can't be written in ${this.#home}.`);
  }

  /** An answer about the folder. After a no, nothing that was agreed to counts. */
  note(project: Project, trusted: boolean): void {
    this.#answers.set(project.projectId, trusted);
    if (!trusted) this.drop(project);
  }

  /** Under a trusted root the agreed version stays, since its rules count again if the folder is added anew. */
  drop(project: Project): void {
    const agreement = this.#of(projectDirOf(project));
    if (this.#isCovered(projectDirOf(project))) return;
    agreement.forget();
    agreement.save();
  }

  /** Its row has the answer again, or none. */
  move(old: Project, project: Project): void {
    this.#answers.delete(project.projectId);
    const agreement = this.#of(project.workDir);
    agreement.inherit(this.#of(old.workDir));
    agreement.save();
    this.drop(old);
  }

  /** Until what it gives is called, no change in these real folders is taken for the user's. */
  watch(folders: string[]): () => void {
    const look = (folder: string): boolean => {
      forgetStats();
      const isCovered = this.#isCovered(folder);
      const hasAgreed = Object.keys(this.#agreements.get(folder)?.agreed ?? {}).length > 0;
      if (!isCovered && !hasAgreed) return false;
      this.#of(folder).follow(isCovered);
      return this.#of(folder).save();
    };
    const begun: string[] = [];
    const end = (): void => {
      for (const folder of this.#hasCrashed ? [] : begun.splice(0)) this.#marks.end(folder, look(folder));
    };
    try {
      for (const folder of new Set(folders)) {
        look(folder);
        this.#marks.begin(folder);
        begun.push(folder);
      }
      return end;
    } catch (error) {
      end();
      throw error;
    }
  }

  /** As a killed process would, it notes no command's end. */
  crash(): void {
    this.#hasCrashed = true;
  }

  /** A digest that may be stored: without the profile's key, no guess at a secret can be tried against it. */
  seal(value: unknown): string {
    if (!this.#key) {
      const path = join(this.#home, 'salt');
      mkdirSync(this.#home, { recursive: true, mode: 0o700 });
      if (!existsSync(path)) writeWhole(path, randomUUID());
      this.#key = readFileSync(path, 'utf8');
    }
    return createHmac('sha256', this.#key)
      .update(JSON.stringify(sorted(value)))
      .digest('hex');
  }

  #allInForce(project: Project, group: Group): Parts {
    const folder = projectDirOf(project);
    return this.isTrusted(project) ? this.#of(folder).inForce(group, this.#isCovered(folder)) : {};
  }

  #unagreed(project: Project, secrets: Secrets): { parts: Parts; difference: Difference } {
    const [folder, agreement] = [projectDirOf(project), this.#of(projectDirOf(project))];
    if (this.isTrusted(project)) agreement.follow(this.#isCovered(folder));
    else agreement.forget();
    const all = Object.entries(agreement.allOnDisk());
    const parts = Object.fromEntries(all.filter(([name, part]) => agreement.isChange(name, part)));
    return {
      parts,
      difference: {
        paths: Object.keys(parts),
        diff: differenceOf(agreement, parts, secrets(), !this.isTrusted(project)),
        fingerprint: this.seal(digestsOf(parts)),
      },
    };
  }

  #isCovered(folder: string): boolean {
    return this.setting
      .roots()
      .map((root) => root.replace(/^~(?=\/|$)/, homedir))
      .some((root) => isAbsolute(root) && isInside(folder, realOf(root)));
  }

  #of(projectDir: string): Agreement {
    let agreement = this.#agreements.get(projectDir);
    if (!agreement) {
      const place = {
        projectDir,
        homeDir: realOf(this.setting.paths.homeDir),
        userDir: this.setting.userDir,
      };
      agreement = new Agreement(place, join(this.#home, hashOf(projectDir)), this.#marks, this.library);
      this.#agreements.set(projectDir, agreement);
    }
    return agreement;
  }
}

function digestsOf(parts: Parts): string[] {
  return Object.values(parts).map(({ digest }) => digest);
}

function present(parts: Parts): Parts {
  return Object.fromEntries(Object.entries(parts).filter(([, it]) => it.value !== undefined || it.fault));
}
