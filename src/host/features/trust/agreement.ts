import { statSync } from 'node:fs';
import { limits } from '../../../contract/limits.ts';
import { type Survey, survey } from '../../../system/stat.ts';
import { localSettings, sharedSettings } from '../moving-in/settings-file.ts';
import type { Library } from '../prompts/library.ts';
import type { Marks } from './marks.ts';
import {
  configPart,
  countsWhole,
  hashOf,
  modulesPart,
  type Part,
  type Parts,
  partOf,
  readAllowedTools,
  readClaudeSettings,
  readConfig,
  readModules,
  readServers,
  serversPart,
  type TrustFolders,
} from './parts.ts';
import { copyOf, emptyRecord, readRecord, type Shown, type TrustRecord, writeRecord } from './record.ts';
import { loosens, restrictionsIn } from './restrictions.ts';

const readers = {
  [configPart]: readConfig,
  [serversPart]: readServers,
  [modulesPart]: readModules,
  [sharedSettings]: (place: TrustFolders) => readClaudeSettings(sharedSettings, place),
  [localSettings]: (place: TrustFolders) => readClaudeSettings(localSettings, place),
  allowedTools: readAllowedTools,
};
export type Group = keyof typeof readers;
const groups = Object.keys(readers) as Group[];

/** What one folder's files say now, and what of that counts. `isCovered` is whether a trusted root covers it. */
export class Agreement {
  #record: TrustRecord;
  #isOnRecord: boolean;
  /** The record has changed since it was written. */
  #isDirty = false;
  readonly #surveys = new Map<Group, Survey<Parts>>();
  #followed: { isCovered: boolean; parts: Parts[] } | undefined;

  constructor(
    private readonly place: TrustFolders,
    private readonly folder: string,
    private readonly marks: Marks,
    private readonly library: Library,
  ) {
    const found = readRecord(folder);
    this.#record = typeof found === 'string' ? emptyRecord() : found;
    this.#isOnRecord = typeof found !== 'string';
    if (found === 'damaged') marks.leaveUnchecked(place.projectDir);
  }

  get agreed(): Parts {
    return this.#record.agreed;
  }

  copyOf(modules: Part): string {
    return copyOf(this.folder, modules);
  }

  /** While its files are unchanged, this costs a stat of each and gives the same object. */
  onDisk(group: Group): Parts {
    const last = this.#surveys.get(group);
    // What went wrong, such as too many open files, may pass with no change to any file.
    if (last && !last.value[group]?.fault && last.holds()) return last.value;
    const next = survey(() => readers[group](this.place, this.library));
    this.#surveys.set(group, next);
    return next.value;
  }

  allOnDisk(): Parts {
    return Object.assign({}, ...groups.map((group) => this.onDisk(group)));
  }

  /** What counts, having looked at that group's files alone unless they have changed. */
  inForce(group: Group, isCovered: boolean): Parts {
    const followed = this.#followed;
    if (followed?.isCovered !== isCovered || !followed.parts.includes(this.onDisk(group)))
      this.follow(isCovered);
    return this.agreed;
  }

  /** Takes up each change that needs no question, and gives those that have yet to be answered. */
  follow(isCovered: boolean): Parts {
    const [record, now] = [this.#record, Date.now()];
    const parts = groups.map((group) => this.onDisk(group));
    if (!this.#isOnRecord && !isCovered) this.#keepRestrictions();
    const waiting: Parts = {};
    const suspect: string[] = [];
    for (const [name, part] of parts.flatMap((it) => Object.entries(it))) {
      if (!this.isChange(name, part)) continue;
      const byCommand = this.#mayBeCommands(name);
      if (this.#needsNoQuestion(name, part, byCommand, isCovered)) {
        this.#adopt(name, part);
        continue;
      }
      if (!record.refused.includes(part.digest)) waiting[name] = part;
      if (byCommand) suspect.push(name);
      if (byCommand) this.#add('planted', part.digest);
    }
    if (suspect.join() !== record.suspect.join()) this.#change({ suspect });
    record.checkedAt = now;
    this.#followed = { isCovered, parts };
    if (this.save()) this.marks.check(this.place.projectDir);
    return waiting;
  }

  /** Fewer `allowed-tools` are no change: only those that are both listed and agreed to count. */
  isChange(name: string, part: Part): boolean {
    const agreed = this.agreed[name];
    if (!agreed) return part.value !== undefined || part.fault !== undefined;
    if (agreed.digest === part.digest) return false;
    return (
      countsWhole(name) || (part.value as string[]).some((it) => !(agreed.value as string[]).includes(it))
    );
  }

  /** Keeps what a person is shown, so that their answer is about that, also after a restart. */
  show(shown: Shown): void {
    if (this.shown(shown.id)) return;
    this.#change({ shown: [...this.#record.shown, shown].slice(-limits.trustQuestions) });
    this.save();
  }

  shown(id: string | undefined): Shown | undefined {
    return this.#record.shown.find((it) => it.id === id);
  }

  agree(parts: Parts): void {
    for (const [name, part] of Object.entries(parts)) {
      const old = this.agreed[name];
      if (!this.isChange(name, part)) continue;
      if (old) this.#add('known', stepOf(old, part));
      this.#adopt(name, part);
    }
    this.#change({ suspect: this.#record.suspect.filter((name) => !parts[name]) });
  }

  refuse(parts: Parts): void {
    for (const part of Object.values(parts)) this.#add('refused', part.digest);
  }

  /** Drops every answer. What commands have planted stays noted. */
  forget(): void {
    this.#change({ agreed: {}, known: [], refused: [] });
  }

  /** For a folder that was moved here, so that a move makes no command's change the user's. */
  inherit(old: Agreement): void {
    const [own, { suspect, planted }] = [this.#record, old.#record];
    this.#change({ suspect: [...own.suspect, ...suspect], planted: [...own.planted, ...planted] });
    if (this.marks.isUnchecked(old.place.projectDir)) this.marks.leaveUnchecked(this.place.projectDir);
  }

  /** Whether all is on disk. If not it holds in memory, and the next look tries again. */
  save(): boolean {
    try {
      if (this.#isDirty) writeRecord(this.folder, this.#record, this.place.projectDir);
      this.#isDirty = false;
      return true;
    } catch {
      return false;
    }
  }

  #needsNoQuestion(name: string, part: Part, byCommand: boolean, isCovered: boolean): boolean {
    const { known, refused, planted } = this.#record;
    if (!known.includes(part.digest)) {
      return isCovered && !byCommand && !refused.includes(part.digest) && !planted.includes(part.digest);
    }
    // Else `git stash` would be a way around a new rule.
    const old = this.agreed[name];
    return !byCommand || !old || !loosens(name, old, part) || known.includes(stepOf(old, part));
  }

  #mayBeCommands(name: string): boolean {
    const { suspect, checkedAt } = this.#record;
    const { projectDir } = this.place;
    if (suspect.includes(name) || this.marks.isUnchecked(projectDir)) return true;
    return this.marks.ranAbove(projectDir, Math.max(checkedAt, bornAt(projectDir)));
  }

  /** The first release trusted a folder and kept no content. Until the person is asked, what only restricts still counts. */
  #keepRestrictions(): void {
    const restrictions = restrictionsIn(this.onDisk(configPart)[configPart]?.value);
    this.#change({ agreed: restrictions ? { [configPart]: partOf(configPart, restrictions) } : {} });
  }

  #adopt(name: string, part: Part): void {
    this.#change({ agreed: { ...this.agreed, [name]: part } });
    this.#add('known', part.digest);
  }

  #add(list: 'known' | 'refused' | 'planted', digest: string): void {
    const old = this.#record[list];
    if (!old.includes(digest)) this.#change({ [list]: [...old, digest].slice(-limits.trustVersions) });
  }

  #change(change: Partial<TrustRecord>): void {
    Object.assign(this.#record, change);
    [this.#isDirty, this.#isOnRecord, this.#followed] = [true, true, undefined];
  }
}

/** Stands for the change from one version to another. */
function stepOf(from: Part, to: Part): string {
  return hashOf(from.digest + to.digest);
}

/** 0 where the file system does not tell. */
function bornAt(folder: string): number {
  try {
    return statSync(folder).birthtimeMs;
  } catch {
    return 0;
  }
}
