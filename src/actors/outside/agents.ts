import { isDeepStrictEqual } from 'node:util';
import type { Entry } from '../../contract/entry.ts';
import { configError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { RunningAgent } from '../../contract/registration.ts';
import { dotted } from '../../machines/chart.ts';
import type { Supervisor } from '../driver.ts';
import type { TurnOutcome, TurnWork } from '../run/hand-over.ts';
import type { Sessions } from '../sessions.ts';
import { type Employer, OutsideAgent, type Recipe } from './agent.ts';
import { OutsideTurn } from './turn.ts';

/** A Host's live outside agents, at most one for each Session. */
export class OutsideAgents {
  readonly #live = new Map<string, OutsideAgent>();

  constructor(private readonly sessions: Sessions) {}

  takeTurn(work: TurnWork): Promise<TurnOutcome> {
    return new OutsideTurn(work, (...needs) => this.#hire(...needs)).take();
  }

  runningIn(workDir: string): RunningAgent[] {
    return [...this.#live.values()]
      .filter(({ recipe }) => recipe.workDir === workDir)
      .map(({ actorId, recipe, snapshot }) => ({
        actorId,
        name: recipe.name,
        statePath: dotted(snapshot.value),
      }));
  }

  /** Lets go of them all and ends none, as a crashed Host would. */
  abandon(): void {
    for (const agent of this.#live.values()) agent.close();
  }

  /** The Session's own, if its conversation is a beginning of `entries`; or else a new one. */
  async #hire(
    recipe: Recipe,
    employer: Employer,
    entries: Entry[],
    signal: AbortSignal,
  ): Promise<OutsideAgent> {
    const { sessionId } = employer;
    const kept = this.#live.get(sessionId);
    const isInStep = entries.some(({ id }) => id === kept?.knownEntryId);
    if (isInStep && kept?.snapshot.matches('idle') && isDeepStrictEqual(kept.recipe, recipe)) return kept;
    await kept?.end();
    while (this.#live.size >= limits.outsideAgents) await this.#spare().end();
    signal.throwIfAborted();
    const { processes } = this.sessions.services;
    const onDone = (): boolean => this.#live.delete(sessionId);
    const agent = new OutsideAgent(recipe, employer, processes, this.#supervisor(sessionId), onDone);
    this.#live.set(sessionId, agent);
    return agent;
  }

  #spare(): OutsideAgent {
    const spare = [...this.#live].find(
      ([id, { snapshot }]) => snapshot.matches('ending') || !this.sessions.find(id)?.run,
    );
    if (spare) return spare[1];
    throw configError(
      `${limits.outsideAgents} outside agents are at work on this Host (outsideAgents). Wait for one, and check that none starts itself.`,
    );
  }

  /** An agent outlives its Session's time in memory, so the log is found anew at each step. */
  #supervisor(sessionId: string): Supervisor {
    const { clock, log } = this.sessions.services;
    return {
      clock,
      onThrow: (error) => log.error({ err: error, sessionId }, 'An outside agent threw'),
      note: (transition) =>
        void this.sessions.open(sessionId).then(
          (session) => session.root.info.state === 'deleted' || session.note(transition),
          // The Session is deleted, or the Host has closed.
          () => {},
        ),
    };
  }
}
