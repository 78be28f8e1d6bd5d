// Notices a model that makes the same calls, and gets the same results, again and again.
import { createHash } from 'node:crypto';
import { labelOf, type ToolEntry } from '../../contract/entry.ts';
import type { Interaction, Prompt } from '../../contract/interaction.ts';
import { isRecord } from '../../contract/json.ts';
import { limits } from '../../contract/limits.ts';
import { oneLine } from '../../contract/text.ts';
import type { Repeat, RunMachineEvent } from '../../machines/run-events.ts';

/** The calls of one reply. */
interface Step {
  digest: string;
  labels: string[];
}

const [stop, goOn] = ['Stop the turn', 'Let it go on'];

export class Loops {
  #steps: Step[] = [];
  #calls: ToolEntry[] = [];

  /** Takes a call that has ended. With the last of its reply, it gives the repeat that this completes, if any. */
  add(call: ToolEntry, isLast: boolean): Repeat | undefined {
    this.#calls.push(call);
    if (!isLast) return undefined;
    const calls = this.#calls.splice(0);
    if (calls.some(hasWaited)) return void this.forget();
    const step = {
      digest: calls.map(digestOf).sort().join(),
      labels: calls.map(({ tool }) => labelOf(tool).trim()),
    };
    this.#steps = [...this.#steps, step].slice(-limits.loopLength * limits.loopRepeats);
    return repeatIn(this.#steps);
  }

  /** The model has heard something new, so what it did before does not count. */
  forget(): void {
    this.#steps = [];
  }
}

export function loopPrompt({ calls, times }: Repeat): Prompt {
  const question = `The model has repeated ${calls} ${times} times with the same result, though it was warned. What now?`;
  return { kind: 'question', options: { questions: [{ question, choices: [stop, goOn] }] } };
}

/** Words of the person's own are advice for the model. With no answer the Run ends. */
export function loopAnswerToEvent({ response }: Interaction, repeat: Repeat | undefined): RunMachineEvent {
  const answer = response?.kind === 'question' ? response.answers.flat().join().trim() : '';
  if (!answer || [stop.toLowerCase(), 'stop'].includes(answer.toLowerCase()))
    return { type: 'loop.refused', repeat };
  return { type: 'loop.allowed', advice: answer === goOn ? undefined : answer };
}

/** The cycle that the last step has completed most often. */
function repeatIn(steps: Step[]): Repeat | undefined {
  let most = { length: 0, times: 1 };
  for (let length = 1; length <= limits.loopLength; length++) {
    const lastNew = steps.findLastIndex(({ digest }, at) => digest !== steps[at - length]?.digest);
    const times = 1 + (steps.length - 1 - lastNew) / length;
    if (Number.isInteger(times) && times > most.times) most = { length, times };
  }
  if (most.times === 1) return undefined;
  const labels = new Set(steps.slice(-most.length).flatMap((step) => step.labels));
  return { times: most.times, calls: oneLine([...labels].map((it) => `\`${it}\``).join(', '), 300) };
}

function digestOf({ tool, text, attachments }: ToolEntry): string {
  const inOrder = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  // Each job gets a new id, which says nothing of what it did.
  const result = tool.name === 'bash' ? text.replace(/jobId "[^"]+"/, '') : text;
  const call = JSON.stringify([tool.name, tool.input, attachments], inOrder);
  return createHash('sha256').update(call).update(result).digest('base64');
}

/** Waiting for work that goes on is no loop, even with nothing new to tell. */
function hasWaited({ tool, text }: ToolEntry): boolean {
  const { waitMs, timeoutMs, keys, text: typed } = Object(tool.input);
  if (tool.name === 'agent_wait') return timeoutMs !== 0 && /^\S+ is still \w+\.$/m.test(text);
  const isEmptyInput = tool.name === 'job_input' && keys === undefined && typed === undefined;
  return (tool.name === 'job_output' || isEmptyInput) && waitMs > 0 && text.includes('[Still running');
}
