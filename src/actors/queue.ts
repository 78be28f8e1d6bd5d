import type { Actor, SnapshotFrom } from 'xstate';
import { pastLimit, TroupeError } from '../contract/errors.ts';
import type { Delivery, InputSummary } from '../contract/input.ts';
import { extended } from '../contract/json.ts';
import { limits } from '../contract/limits.ts';
import { type InputMachineEvent, inputMachine } from '../machines/input.ts';
import type { InputRow } from '../store/rows.ts';
import type { Allowance } from '../tools/tool.ts';
import { type Authority, presenceOf, restoredFrom, sameBinding, sameTerms, withEnv } from './authority.ts';
import { Driver, topState } from './driver.ts';
import type { SessionCore } from './session-core.ts';

/** An Input's actor, with the row that it keeps up to date. */
export interface QueuedInput {
  actor: Actor<typeof inputMachine>;
  row: InputRow;
  authority: Authority;
}

const driver = new Driver<Queue>();

/** A Session's queued Inputs, in order. It chooses which go to the model; each one's machine says what it may do. */
export class Queue {
  readonly #inputs = new Map<string, QueuedInput>();
  /** The last Run to take a skill or command. No queued Input joins it, or would share the skill's grants. */
  #commandRunId: string | undefined;

  readonly #usedIds: Set<string>;

  constructor(
    private readonly session: SessionCore,
    usedIds: string[],
  ) {
    this.#usedIds = new Set(usedIds);
  }

  get size(): number {
    return this.#inputs.size;
  }

  /** Of its Inputs' text. */
  get length(): number {
    let length = 0;
    for (const { row } of this.#inputs.values()) length += lengthOf(row.content);
    return length;
  }

  /** Throws unless one more Input, with that content, fits. */
  requireRoom(content: InputRow['content']): void {
    if (this.size >= limits.queuedInputs) throw full(`${limits.queuedInputs} messages`, 'queuedInputs');
    if (this.length + lengthOf(content) > limits.queuedLength)
      throw full(`${limits.queuedLength / 2 ** 20} MiB of text`, 'queuedLength');
  }

  /** Starts an Input's actor. An Input that was loaded from the store comes with no `authority`. */
  add(row: InputRow, authority?: Authority): QueuedInput {
    const { sessionId, inputId, delivery, parked } = row.input;
    const context = { sessionId, inputId, delivery };
    const actor = driver.create(this, inputMachine, {
      supervisor: this.session,
      actorId: inputId,
      label: row.input.text,
      origin: authority ? { input: context } : { value: { queued: parked ? 'parked' : 'waiting' }, context },
      onChange: (snapshot) => this.#stage(input, snapshot),
    });
    const input: QueuedInput = {
      actor,
      row,
      authority: authority ?? restoredFrom(row.owner, row),
    };
    this.#inputs.set(inputId, input);
    if (this.#knowsAllIds) this.#usedIds.add(inputId);
    actor.start();
    return input;
  }

  get(inputId: string): QueuedInput | undefined {
    return this.#inputs.get(inputId);
  }

  /** The row of any Input that the Session ever had. */
  async find(inputId: string): Promise<InputRow | undefined> {
    if (this.#knowsAllIds && !this.#usedIds.has(inputId)) return undefined;
    const { id, services } = this.session;
    return this.get(inputId)?.row ?? services.store.read.getFor(id, 'inputs', inputId);
  }

  /** Sends an event to every queued Input, or to those chosen, and gives the ones that it moved. */
  tell(event: InputMachineEvent, chosen: (input: QueuedInput) => boolean = () => true): QueuedInput[] {
    const moved = [...this.#inputs.values()].filter((it) => chosen(it) && it.actor.getSnapshot().can(event));
    for (const { actor } of moved) actor.send(event);
    return moved;
  }

  waiting(...deliveries: Delivery[]): QueuedInput[] {
    return [...this.#inputs.values()].filter(
      ({ row: { input } }) =>
        !input.parked && (deliveries.length === 0 || deliveries.includes(input.delivery)),
    );
  }

  /** The Inputs that start the next Run. They share one binding: a redirect's, or else the first one's. */
  nextRun(): QueuedInput[] {
    const waiting = this.waiting();
    const [redirect] = this.waiting('redirect');
    const first = redirect ?? waiting[0];
    if (!first) return [];
    if (isCommand(first)) return [first];
    const { authority } = first;
    const until = untilOf([first]);
    // Only a redirect goes ahead of an Input with another binding.
    const redirects = this.waiting('redirect').filter((input) => batches(input, authority, until));
    return [...new Set([...leading(waiting, authority, until), ...redirects])];
  }

  /** The Inputs that join a Run before its next model request. A steer does so even with a check of its own. */
  joining(run: Authority, runId: string, until: string[] = []): QueuedInput[] {
    const queued = runId === this.#commandRunId ? [] : leading(this.waiting('after_turn'), run, until);
    return [...this.waiting('steer'), ...queued];
  }

  /** Adds the Inputs to the history, and returns the grants that their skills give that Run. */
  deliver(inputs: QueuedInput[], runId: string): Allowance[] {
    const { id: sessionId, transcript, services, project } = this.session;
    if (inputs.some(isCommand)) this.#commandRunId = runId;
    return inputs.flatMap(({ actor, row, authority }) => {
      const content = { text: '', ...row.content };
      // A skill's file, or the trust in it, may have changed while the Input was queued, so it is read again.
      // If the file is gone, the text from when the Input was sent is used.
      const fresh = row.isFromFile
        ? services.expand(project, content.text, authority.env, sessionId)
        : undefined;
      if (fresh)
        Object.assign(content, { expansion: fresh.text, inserts: fresh.inserts, runWith: fresh.runWith });
      const { inputId, until } = row.input;
      const { id } = transcript.append({ type: 'user', inputId, runId, ...content, ...(until && { until }) });
      actor.send({ type: 'input.delivered', runId, entryId: id });
      return fresh?.grants ?? [];
    });
  }

  /** Lets the parked Inputs go on. One whose lease has ended takes the resuming client's, or none goes on. */
  resume(client: Authority): QueuedInput[] {
    const parked = [...this.#inputs.values()].filter(({ row }) => row.input.parked);
    const isUnleased = ({ row, authority }: QueuedInput): boolean => row.bound && !authority.bound?.isLive();
    // An Input that had a leased key needs one again, or its Run would take a key from the environment.
    const isCovered = ({ row }: QueuedInput): unknown =>
      row.hasLeasedKey ? client.bound?.credential : client.bound;
    if (!parked.filter(isUnleased).every(isCovered)) {
      throw new TroupeError(
        'credential_unavailable',
        'A parked message was sent under a lease that has ended. Resume from a client that authorizes it anew, or withdraw it.',
      );
    }
    for (const input of parked) {
      input.authority = isUnleased(input)
        ? { ...client, terms: input.row.terms }
        : withEnv(input.authority, client.env);
      input.row.owner = input.authority.owner;
      Object.assign(input.row, presenceOf(input.authority));
      input.row.hasLeasedKey = input.authority.bound?.credential !== undefined;
    }
    return this.tell({ type: 'queue.resumed' });
  }

  get #knowsAllIds(): boolean {
    return this.#usedIds.size <= limits.knownInputIds;
  }

  #stage({ row }: QueuedInput, snapshot: SnapshotFrom<typeof inputMachine>): void {
    const state = topState(snapshot.value);
    const { parked: _, ...before } = row.input;
    const input: InputSummary = { ...extended(before, snapshot.context), state };
    if (snapshot.matches({ queued: 'parked' })) input.parked = true;
    row.input = input;
    if (snapshot.status === 'done') this.#inputs.delete(input.inputId);
    // A delivered Input's text is in its history entry, so the row need not keep a copy.
    if (state === 'submitted') row.content = undefined;
    this.session.journal.put('inputs', row);
    this.session.feed.record({ type: 'input_changed', input });
  }
}

function lengthOf(content: InputRow['content']): number {
  return (content?.text.length ?? 0) + (content?.expansion?.length ?? 0);
}

function full(most: string, limit: 'queuedInputs' | 'queuedLength'): TroupeError {
  const message = `A Session may queue ${most} (${limit}). Wait, resume the queue or withdraw some.`;
  return pastLimit('overloaded', limit, message);
}

function isCommand({ row }: QueuedInput): boolean {
  return row.content?.expansion !== undefined;
}

/** The checks that these Inputs ask for. */
export function untilOf(inputs: QueuedInput[]): string[] {
  return [...new Set(inputs.flatMap(({ row }) => row.input.until ?? []))];
}

/**
 * An Input with another check or other terms needs a Run of its own, so that no Run fails for a check that came
 * later, and no Input gets what another was allowed.
 */
function batches(input: QueuedInput, authority: Authority, until: string[]): boolean {
  const addsNoCheck = untilOf([input]).every((command) => until.includes(command));
  const isAlike = sameBinding(input.authority, authority) && sameTerms(input.authority, authority);
  return !isCommand(input) && isAlike && addsNoCheck;
}

/** The Inputs before the first that needs a Run of its own. None may overtake that one. */
function leading(inputs: QueuedInput[], authority: Authority, until: string[]): QueuedInput[] {
  const other = inputs.findIndex((input) => !batches(input, authority, until));
  return other < 0 ? inputs : inputs.slice(0, other);
}
