// Which commands must pass before a Run is done, and what the end of one means.
import type { ToolEntry } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import type { Run } from '../../contract/run.ts';
import { oneLine } from '../../contract/text.ts';
import type { CheckEnd, CheckVerdict } from '../../machines/run-events.ts';
import type { SessionParts } from '../session-parts.ts';
import type { NewToolCall } from '../tool-call/tool-calls.ts';
import * as notices from './notices.ts';
import type { RunParts } from './run-parts.ts';

export class Checks {
  readonly #announced = new Set<string>();

  /** The call in which the standing check last passed. */
  #passedIn: string | undefined;

  constructor(private readonly run: RunParts) {}

  /** Tells the model what it will be held to, once for each command. `until` is what its Inputs ask for. */
  announce(until: string[] = []): void {
    for (const command of this.#asked(until)) {
      if (this.#announced.has(command)) continue;
      this.#announced.add(command);
      this.#note(notices.heldTo(command));
    }
  }

  /** The commands to run, now that the model has stopped. */
  due(until: string[] = []): string[] {
    const { session, runId } = this.run;
    const asked = this.#asked(until);
    const resting = this.#ofSession;
    if (resting && !asked.includes(resting)) this.#note(notices.notInPlanMode(resting));
    const standing = standingCheck(session);
    const isDue =
      standing && !asked.includes(standing) && session.receipts.mayHaveChanged(runId, this.#passedIn);
    return isDue ? [...asked, standing] : asked;
  }

  /** What the chart needs to know of a check whose call has ended. */
  end(entry: ToolEntry): Omit<CheckEnd, 'confirmed' | 'result' | 'maxIterations'> {
    const { session } = this.run;
    const command = String(Object(entry.tool.input).command);
    const verdict = verdictOf(entry, session);
    if (verdict === 'passed' && command === standingCheck(session)) this.#passedIn = entry.id;
    const steered = session.queue.waiting('steer').length > 0;
    return { command, verdict, reason: reasonOf(entry), steered, isPlanning: this.#isPlanning };
  }

  get #isPlanning(): boolean {
    return this.run.session.settings.current().permissionMode === 'plan';
  }

  get #ofSession(): string | undefined {
    const { session } = this.run;
    return session === session.root ? session.settings.current().until : undefined;
  }

  /** A plan is no attempt at the work, so the Session's check waits for plan mode to end. */
  #asked(until: string[]): string[] {
    const ofSession = this.#ofSession;
    return [...new Set(ofSession && !this.#isPlanning ? [...until, ofSession] : until)];
  }

  #note(notice: notices.Notice): void {
    this.run.session.transcript.append({ type: 'notice', ...notice, runId: this.run.runId });
  }
}

/** The config's `check`. An agent has none, since the Run that it works for is checked. */
function standingCheck(session: SessionParts): string | undefined {
  return session === session.root ? session.services.environment.lastGoodConfig().check : undefined;
}

/** The checks that a Run leaves to the one that continues it, which may itself change nothing. */
export function checksLeftBy({ until = [], receipt }: Run, session: SessionParts): string[] {
  const standing = (receipt?.files.length || receipt?.filesUnknown) && standingCheck(session);
  return standing && !until.includes(standing) ? [...until, standing] : until;
}

export function checkCall(command: string): NewToolCall {
  return { name: 'bash', input: { command, timeoutMs: limits.checkTimeoutMs }, check: true };
}

function verdictOf({ id, tool }: ToolEntry, { receipts }: SessionParts): CheckVerdict {
  if (tool.status !== 'completed') return 'refused';
  const code = receipts.exitCodeOf(id);
  if (code === 0 && !tool.isError) return 'passed';
  // These are a shell's codes for a command that it can't find or start.
  return code === null || code === 126 || code === 127 ? 'broken' : 'failed';
}

/** Why a call was refused, or else its last words and how it ended. */
function reasonOf({ tool, text }: ToolEntry): string {
  if (tool.status === 'completed') return oneLine(text.trim().split('\n').slice(-2).join(' '), 300);
  return oneLine(
    text.replace(/^Not run: (.)/, (_, first: string) => first.toUpperCase()),
    300,
  );
}
