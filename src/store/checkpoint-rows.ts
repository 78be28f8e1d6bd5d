import type { RestoreReport } from '../contract/changes.ts';

/** What stands at a path. An `id` names a blob in the Project's private repository. */
export type FileState =
  // With no mode, it has the one that a new file gets, or had whatever it has now.
  | { kind: 'file'; id: string; size: number; mode?: number }
  | { kind: 'link'; id: string; size: number }
  | { kind: 'folder'; mode?: number }
  // Its blob holds its branches, tags, stashes and config.
  | { kind: 'repository'; id: string; size: number }
  // Something is there, but its content is not kept.
  | { kind: 'unkept'; why: 'ignored' | 'large' | 'unreadable' | 'special' | 'expired' };

/** One path of a folder's last checkpoint. */
export interface KnownFile {
  state: FileState;
  /** While it is the same, the file need not be read again. It is missing on one that changed a moment ago. */
  stamp?: string;
  inode?: number;
}

export interface KnownFileRow extends KnownFile {
  /** Names the Project and the folder. */
  tree: string;
  path: string;
}

/** The call that a change is recorded under. */
export interface Author {
  /** The Session that people see, also for an agent's call. */
  sessionId: string;
  entryId: string;
  /** The entry of that Session which the change belongs to: the call itself, or the head at an agent's call. */
  anchorId: string;
  /** That Session was idle, so the change came after the entry. */
  isAfterAnchor?: boolean;
  runId: string;
  /** The Runs that an agent's turn works for. */
  parentRunIds?: string[];
  actorPath?: string;
  label: string;
}

/** Why the author of a change is not certain. */
export type Doubt = 'overlap' | 'job' | 'bystander' | 'unwatched' | 'moved' | 'unreported';

export interface FileChangeRow extends Omit<Author, 'sessionId'> {
  seq: number;
  at: number;
  /** Relative to the Session's folder, or absolute outside it. */
  path: string;
  before: FileState | null;
  after: FileState | null;
  doubt?: Doubt;
  /** Git ignores it, and the call does not name it: build output, a cache, a log. Receipts leave it out. */
  isByProduct?: boolean;
  /** On a repository's change: when its call began, by the machine's clock, which commits are dated by. */
  since?: number;
  /** By a move of the head, by `undoFiles`, or by somebody else, whose doing no redo takes back. */
  undone?: 'branch' | 'file' | 'others';
  /** On a file that other programs run: the call that asks whether to keep the change, and a person's yes. */
  askedIn?: string;
  isKept?: boolean;
}

/** A call whose changes have yet to be looked for. */
export interface RecordingRow {
  id: string;
  tree: string;
  projectId: string;
  workDir: string;
  author: Author;
  since: number;
}

/** One path of a restore. It is changed only if it is still as `from` says. */
export interface RestoreStep {
  path: string;
  from: FileState | null;
  to: FileState | null;
  isMerged?: boolean;
}

/** An undo or a redo, from before it touches a file until all of it is done. */
export interface RestoreRow {
  steps: RestoreStep[];
  /** In order. */
  repositories: { path: string; from: FileState | null; to: FileState | null }[];
  /** What becomes of each change's `undone`, unless its path fails. */
  marks: { seq: number; path: string; undone: FileChangeRow['undone'] | null }[];
  skipped: RestoreReport['skipped'];
  commits: RestoreReport['commits'];
  /** Where the head then goes, if it moves. */
  move?: { head: string | null; isRewind: boolean };
}

/** A move of the head that leaves the files alone, and crosses more entries than one commit takes. */
export interface FarMoveRow {
  onlyHead: string | null;
}
