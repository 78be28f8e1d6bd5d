import type { Origin } from '../../contract/entry.ts';
import type { ModelFailure } from '../../contract/model.ts';
import type { RunMachineEvent } from '../../machines/run.ts';
import type { Drafts } from '../drafts.ts';
import type { Prepared } from './prepare.ts';
import type { RunParts } from './run-parts.ts';

export interface TurnWork {
  run: RunParts;
  prepared: Prepared;
  signal: AbortSignal;
  /** The Run keeps what is left in the last of these. */
  newDrafts(origin: Origin): Drafts;
}

/** A `failure` came before the agent was given any work, so a fallback may take its place. */
export type TurnOutcome = RunMachineEvent | { failure: ModelFailure };

/** Gives a Run's turn to an outside agent, in place of a model. */
export type HandOver = (work: TurnWork) => Promise<TurnOutcome>;
