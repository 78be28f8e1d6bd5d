import type { DurableEvent, ExitReceipt, InputReceipt, Run } from '../../src/contract/index.ts';

/** All that was seen to leave the Host, by those outside it: clients, the model and the tools. */
export class Evidence {
  /** Each answer about an Input. That of a withdrawal has its text. */
  accepted: (InputReceipt & { text?: string })[] = [];
  acceptedAnswers: { requestId: string; response: unknown }[] = [];
  stoppedRunIds: string[] = [];
  /** The Runs that a Continue was said to have started. */
  continuedRunIds: string[] = [];
  /** The Runs that agents and workflows were said to have. */
  turnIds: string[] = [];
  /** The workflows whose unknown steps a person asked to run again. */
  rerunIds: string[] = [];
  endedRuns: Run[] = [];
  /** `executing` are the Runs that had a tool at work when the receipt came. */
  exits: { clientId: string; receipt: Pick<ExitReceipt, 'requestId' | 'cleanup'>; executing: string[] }[] =
    [];
  events: { sessionId: string; event: DurableEvent }[] = [];
  requests: { sessionId: string; inputIds: string[] }[] = [];
  /** The replies that the model went through with. */
  replies: { sessionId: string; text: string }[] = [];
  /** One mark for each time that a tool had its effect. */
  effects: string[] = [];
  /** What was wrong on sight. */
  faults: string[] = [];
  #count = 0;

  constructor(private readonly effectsOnDisk: () => string = () => '') {}

  /** A word that is used once, and can be found again in any text. */
  mark(kind: 'input' | 'effect' | 'reply') {
    return `${kind}-${++this.#count}`;
  }

  soFar() {
    const lists = Object.entries(this).filter(([, value]) => Array.isArray(value));
    const copy = Object.fromEntries(lists.map(([name, list]) => [name, [...list]])) as unknown as Evidence;
    copy.effects.push(...marksIn(this.effectsOnDisk(), 'effect'));
    return copy;
  }
}

export const marksIn = (text: string, kind: string): string[] =>
  text.match(new RegExp(`\\b${kind}-\\d+`, 'g')) ?? [];

/** Long enough for a summary to be shorter. */
export const textOfInput = (inputId: string) => `${inputId} ${'Please go on with it. '.repeat(12)}`;
