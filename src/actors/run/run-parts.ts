import type { RunContext } from '../../contract/run.ts';
import type { RunMachineEvent } from '../../machines/run.ts';
import type { Allowance } from '../../tools/tool.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';
import type { Requests } from './requests.ts';
import type { Route, RunChoice } from './route.ts';
import type { Toolset } from './toolset.ts';

/** What a Run's steps and tool calls know of it. */
export interface RunParts extends RunIdentity<SessionParts> {
  readonly kind: RunContext['kind'];
  readonly requests: Requests;
  readonly toolset: Toolset;
  /** What it may do without asking, beyond the stored grants. Its agents get none of these. */
  readonly grants: Allowance[];
  readonly choice: RunChoice;
  /** Where its requests go now. */
  route(): Route;
  send(event: RunMachineEvent): void;
  /** A Stop waits for all work that was tracked. */
  track<Result>(work: Promise<Result>): Promise<Result>;
}
