import type { Project } from '../../contract/session.ts';
import type { Contributor } from '../../tools/contribution.ts';
import type { Finding } from './moving-in/finding.ts';

/** A part of the Host that extends the agent. One that nobody uses loads no library and opens no file. */
export interface Feature {
  /** Before any Session is recovered. */
  start?(): Promise<void>;
  /** Once they all are, and before any client is served. */
  recover?(): Promise<void>;
  contribute?: Contributor;
  /** What it has found of other agents' files, in that Project and in the user's home. It starts nothing. */
  findings?(project: Project): Finding[] | Promise<Finding[]>;
  /** The config, or a Project's trust, may have changed. */
  reload?(): Promise<void>;
  /** Ends its work. After a crash it only lets go, as a killed process would. */
  close?(how: { isCrash: boolean }): Promise<void>;
}
