// Which commands must pass before a Run is done, and what the end of one means.
import type { ToolEntry } from '../../contract/entry.ts';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import type { CheckEnd, CheckVerdict } from '../../machines/run-events.ts';
import type { NewToolCall } from '../tool-call/tool-calls.ts';
import * as notices from './notices.ts';
import type { RunScope } from './run-scope.ts';

export class Checks {
  readonly #announced = new Set<string>();

  constructor(private readonly run: RunScope) {}

  /** Tells the model what it will be held to, once for each command. `until` is what its Inputs ask for. */
  announce(until: string[] = []): void {
    for (const command of this.#asked(until)) {
      if (this.#announced.has(command)) continue;
      this.#announced.add(command);
      this.#note(notices.heldTo(command));
    }
  }

  /** The commands to run, now that the model has stopped. */
  async due(until: string[] = []): Promise<string[]> {
    const asked = this.#asked(until);
    const resting = this.#ofSession;
    if (resting && !asked.includes(resting)) this.#note(notices.notInPlanMode(resting));
    return asked;
  }

  get #ofSession(): string | undefined {
    const { session } = this.run;
    return session === session.root ? session.settings.current().until : undefined;
  }

  /** A plan is no attempt at the work, so the Session's check waits for plan mode to end. */
  #asked(until: string[]): string[] {
    const isPlanning = this.run.session.settings.current().permissionMode === 'plan';
    const ofSession = isPlanning ? undefined : this.#ofSession;
    return [...new Set(ofSession ? [...until, ofSession] : until)];
  }

  #note(notice: notices.Notice): void {
    this.run.session.transcript.append({ type: 'notice', ...notice, runId: this.run.runId });
  }
}

export function checkCall(command: string): NewToolCall {
  return { name: 'bash', input: { command, timeoutMs: limits.checkTimeoutMs }, check: true };
}

export function checkEnd(
  { session }: RunScope,
  entry: ToolEntry,
): Omit<CheckEnd, 'confirmed' | 'result' | 'maxIterations'> {
  return {
    command: String(Object(entry.tool.input).command),
    verdict: verdictOf(entry),
    reason: oneLine(
      entry.text
        .trim()
        .split('\n')
        .slice(-2)
        .join(' ')
        .replace(/^Not run: (.)/, (_, first) => first.toUpperCase()),
      300,
    ),
    steered: session.queue.waiting('steer').length > 0,
    isPlanning: session.settings.current().permissionMode === 'plan',
  };
}

function verdictOf({ tool, text }: ToolEntry): CheckVerdict {
  if (tool.status !== 'completed') return 'refused';
  if (!tool.isError) return 'passed';
  return /^\[Exit code (?!12[67]\.)/m.test(text) ? 'failed' : 'broken';
}
