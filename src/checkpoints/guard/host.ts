import type { Env } from '../../contract/common.ts';
import type { FileChangeRow } from '../../store/checkpoint-rows.ts';
import type { Applier } from '../apply.ts';
import type { CheckpointHost } from '../project-store.ts';
import type { Folder } from '../trees.ts';

/** What the guards of sandboxed commands need of the Host's checkpoints. */
export interface GuardHost extends CheckpointHost, Applier {
  readonly hostEnv: Env;
  readonly followed: ReadonlyMap<string, ReadonlyMap<number, FileChangeRow>>;
  /** The folders with a `.git` that the checkpoints of that folder have met. */
  repositoriesIn(folder: Folder): string[];
  /** The blob with the state of a repository at the last checkpoint. */
  repositoryAt(folder: Folder, path: string): string | undefined;
  prepare(folder: Folder): Promise<unknown>;
}
