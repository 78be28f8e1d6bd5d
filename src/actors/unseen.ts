import type { SessionParts } from './session-parts.ts';

/** Which Sessions a person has in sight, and so which ends of Runs nobody saw. */
export class Unseen {
  /** By screen, which is a connection: the Sessions that it shows. */
  readonly #shown = new Map<object, Set<string>>();

  constructor(private readonly onSeen: () => void) {}

  show(screen: object, session: SessionParts): void {
    this.#shown.set(screen, (this.#shown.get(screen) ?? new Set<string>()).add(session.id));
    this.clear(session);
  }

  hide(screen: object, sessionId: string): void {
    this.#shown.get(screen)?.delete(sessionId);
  }

  forget(screen: object): void {
    this.#shown.delete(screen);
  }

  /** Call it in the tick in which the Run ends, so that the mark is in that end's commit and costs none. */
  noteEnd({ root, agents, actorPath }: SessionParts, runId: string): void {
    if ([...this.#shown.values()].some((ids) => ids.has(root.id))) return;
    const { row } = root.journal;
    // An agent's turn for another Run is part of that Run, unless it outlasts the last one that was seen.
    const isPart = Boolean(agents.find(actorPath)?.turn?.parentRunIds.length);
    if (isPart && (row.unseenRunId || row.session.runId)) return;
    row.unseenRunId = runId;
    root.journal.stage();
  }

  clear({ journal }: SessionParts, runId = journal.row.unseenRunId): void {
    if (!runId || runId !== journal.row.unseenRunId) return;
    journal.row.unseenRunId = undefined;
    journal.stage();
    this.onSeen();
  }
}
