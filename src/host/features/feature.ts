import type { Contributor } from '../../tools/contribution.ts';

/** A part of the Host that extends the agent. One that nobody uses loads no library and opens no file. */
export interface Feature {
  /** Before any Session is recovered. */
  start?(): Promise<void>;
  /** Once they all are, and before any client is served. */
  recover?(): Promise<void>;
  contribute?: Contributor;
  /** The config, or a Project's trust, may have changed. */
  reload?(): Promise<void>;
  /** Ends its work. After a crash it only lets go, as a killed process would. */
  close?(how: { isCrash: boolean }): Promise<void>;
}
