import { randomUUID } from 'node:crypto';
import { connectClient, type ProductClient, type Transport } from '../../src/client/index.ts';
import { isDurable } from '../../src/contract/events.ts';
import type { Delivery, Interaction, InteractionResponse, View } from '../../src/contract/index.ts';
import type { Channel } from '../../src/transport/channel.ts';
import { allowOnce, gate } from '../support/host.ts';
import { type Evidence, textOfInput } from './evidence.ts';

/** What the Host is tried in: embedded, or as a daemon. */
export interface World {
  homeDir: string;
  sessionIds: string[];
  evidence: Evidence;
  transport: Transport;
  /** The Runs that have a tool at work, where that can be seen. */
  executing(): string[];
  /** Lets a backoff pass, where time does not do so by itself. */
  skipWait(ms: number): Promise<void>;
}

const honestRefusals = [
  'conflict',
  'not_found',
  'overloaded',
  'store_failed',
  'outcome_unknown',
  'host_unavailable',
];

const yesTo = ({ kind }: Interaction): InteractionResponse =>
  kind === 'permission' ? allowOnce : { kind, answers: ['Yes'] };

/** Side by side, then one that needs both and an approval. */
const definition = {
  name: 'flow',
  steps: [
    { id: 'left', prompt: 'Go left.' },
    { id: 'right', prompt: 'Go right.' },
    { id: 'join', prompt: 'Join them.', needs: ['left', 'right'], approval: true },
  ],
};
/** No reply of the model meets its schema. */
const typed = { id: 'typed', prompt: 'Count.', outputSchema: { type: 'number' } };

/** A person at a real client, who watches every Session and notes all that the Host tells them. */
export class User {
  readonly views = new Map<string, View>();
  /** Calls that have yet to be answered. */
  readonly calls = new Set<Promise<unknown>>();
  client!: ProductClient;
  /** Why a workflow was last not resumed. */
  lastRefusal: Error | undefined;
  #last: Parameters<ProductClient['inputs']['submit']>[0] | undefined;
  #channel: Channel | undefined;
  #away: ReturnType<typeof gate> | undefined;
  #exit: { hostId: string; isAccepted: boolean } | undefined;

  private constructor(private readonly world: World) {}

  static async arrive(world: World) {
    const user = new User(world);
    const open: Transport['open'] = async (receiver) => {
      await user.#away;
      user.#channel = await world.transport.open(receiver);
      return user.#channel;
    };
    const clientInfo = { instanceId: 'user', instanceSecret: randomUUID() };
    user.client = await connectClient({ transport: { open }, clientInfo });
    for (const sessionId of world.sessionIds) {
      await user.client.sessions.observe(sessionId, (view) => user.views.set(sessionId, view), {
        onEvent: (event) => isDurable(event) && world.evidence.events.push({ sessionId, event }),
      });
    }
    return user;
  }

  get isConnected() {
    return this.client.connection.getSnapshot().matches('connected');
  }

  get isAway() {
    return this.#away !== undefined;
  }

  /** A later Host would take work from one who has left. They ask for none, so their Exit must stay true. */
  get asksForWork() {
    return !this.#exit || this.#exit.hostId === this.client.connectionIdentity.hostId;
  }

  submit(sessionId: string, delivery: Delivery = 'after_turn', until?: string) {
    const { evidence } = this.world;
    const inputId = evidence.mark('input');
    const isAimed = delivery === 'steer' || delivery === 'redirect';
    const targetRunId = isAimed ? (this.#lastRunId(sessionId) ?? 'none') : undefined;
    const isFenced = this.#exit?.isAccepted;
    this.#last = { sessionId, inputId, text: textOfInput(inputId), delivery, targetRunId, until };
    return this.#note(this.client.inputs.submit(this.#last), (accepted) => {
      if (isFenced) evidence.faults.push(`${inputId} was taken from a client that had left`);
      evidence.accepted.push(accepted);
      if (accepted.runId)
        this.#note(this.client.runs.await(accepted.runId), (run) => evidence.endedRuns.push(run));
    });
  }

  callCommand(sessionId: string, name: string) {
    const call = this.client.commands.execute({ sessionId, inputId: name, name });
    return this.#note(call, (accepted) => this.world.evidence.accepted.push(accepted));
  }

  /** As one does who can't tell whether it arrived. */
  submitAgain() {
    return (
      this.#last &&
      this.#note(this.client.inputs.submit(this.#last), (it) => this.world.evidence.accepted.push(it))
    );
  }

  withdraw(sessionId: string) {
    const inputId = this.views.get(sessionId)?.queue.at(-1)?.inputId ?? this.#last?.inputId ?? 'none';
    return this.#note(this.client.inputs.withdraw(sessionId, inputId), (it) =>
      this.world.evidence.accepted.push(it),
    );
  }

  resume(sessionId: string) {
    return this.#note(this.client.inputs.resume(sessionId), (it) =>
      this.world.evidence.accepted.push(...it.inputs),
    );
  }

  continueRun(sessionId: string) {
    const runId = this.#lastRunId(sessionId) ?? 'none';
    return this.#note(this.client.runs.continue({ sessionId, runId, requestId: randomUUID() }), (next) => {
      this.world.evidence.continuedRunIds.push(next.runId);
      this.#note(this.client.runs.await(next.runId), (run) => this.world.evidence.endedRuns.push(run));
    });
  }

  stop(sessionId: string) {
    const expectedRunId = this.#lastRunId(sessionId) ?? 'none';
    const stopping = this.client.sessions.cancel({ sessionId, expectedRunId, requestId: randomUUID() });
    return this.#note(
      stopping,
      ({ accepted }) => accepted && this.world.evidence.stoppedRunIds.push(expectedRunId),
    );
  }

  answer(sessionId: string, isYes = true) {
    const asked = this.views.get(sessionId)?.interactions[0];
    if (!asked) return undefined;
    const { requestId } = asked;
    const response = isYes ? yesTo(asked) : ({ kind: 'cancel' } as const);
    return this.#note(
      this.client.interactions.respond(requestId, response),
      ({ accepted }) => accepted && this.world.evidence.acceptedAnswers.push({ requestId, response }),
    );
  }

  spawn(sessionId: string) {
    const spawning = { requestId: randomUUID(), taskName: 'help', objective: 'Help.' };
    return this.#noteTurn(this.client.agents.spawn(sessionId, spawning));
  }

  followUp(sessionId: string) {
    const actorPath = this.views.get(sessionId)?.agents.findLast((it) => !it.workflow)?.actorPath ?? 'none';
    const more = { requestId: randomUUID(), actorPath, objective: 'Go on.' };
    return this.#noteTurn(this.client.agents.followup(sessionId, more));
  }

  /** Stops the turn of the oldest or the newest active agent, which may be a workflow or a step. */
  stopAgent(sessionId: string, at: 0 | -1) {
    const active = this.views.get(sessionId)?.agents.filter(({ status }) => status !== 'idle');
    const runId = active?.at(at)?.turn?.runId ?? 'none';
    return this.#note(
      this.client.runs.stop(runId),
      ({ accepted }) => accepted && this.world.evidence.stoppedRunIds.push(runId),
    );
  }

  startWorkflow(sessionId: string, withSchema = false) {
    const steps = [...definition.steps, ...(withSchema ? [typed] : [])];
    const start = { sessionId, requestId: randomUUID(), definition: { ...definition, steps } };
    return this.#noteTurn(this.client.workflows.start(start));
  }

  pauseWorkflow(sessionId: string) {
    return this.#note(this.client.workflows.pause(this.#lastWorkflowId(sessionId)));
  }

  resumeWorkflow(sessionId: string, rerunUnknown = false, runId = this.#lastWorkflowId(sessionId)) {
    if (rerunUnknown) this.world.evidence.rerunIds.push(runId);
    const resuming = this.client.workflows.resume(runId, { sessionId, rerunUnknown });
    resuming.catch((error) => (this.lastRefusal = error));
    return this.#noteTurn(resuming);
  }

  /** It fails as its Run does, which the Run's own rows answer for. */
  compact(sessionId: string) {
    return this.#note(this.client.sessions.compact(sessionId).catch(() => undefined));
  }

  exit() {
    const { client, world } = this;
    const requestId = 'exit';
    const note = (state) => {
      const receipt = { requestId, cleanup: { state } };
      world.evidence.exits.push({ clientId: client.clientId, receipt, executing: world.executing() });
    };
    this.#exit ??= { hostId: client.connectionIdentity.hostId, isAccepted: false };
    const exit = this.#exit;
    return this.#note(client.lifecycle.requestExit({ requestId }), ({ cleanup }) => {
      exit.isAccepted = true;
      note(cleanup.state);
      this.#note(client.actors.exit(requestId), (actor) => {
        note(actor.getSnapshot().value.cleanup);
        actor.subscribe(({ value }) => note(value.cleanup));
      });
    });
  }

  drop() {
    this.#away ??= gate();
    this.#channel?.close();
  }

  return() {
    this.#away?.open();
    this.#away = undefined;
  }

  #lastRunId(sessionId: string) {
    return this.views.get(sessionId)?.runs.at(-1)?.runId;
  }

  #lastWorkflowId(sessionId: string) {
    return this.views.get(sessionId)?.agents.findLast((it) => it.workflow)?.workflow?.runId ?? 'none';
  }

  #noteTurn(call: Promise<{ runId: string }>) {
    const { evidence } = this.world;
    return this.#note(call, ({ runId }) => {
      evidence.turnIds.push(runId);
      this.#note(this.client.runs.await(runId), (run) => evidence.endedRuns.push(run));
    });
  }

  /** Resolves with the result, or with nothing after a refusal. */
  #note<Result>(call: Promise<Result>, onResult?: (result: Result) => unknown) {
    const noted = call.then(
      (result) => {
        onResult?.(result);
        return result;
      },
      (error) => {
        if (!honestRefusals.includes(error.code))
          this.world.evidence.faults.push(`${error.code}: ${error.message}`);
        return undefined;
      },
    );
    this.calls.add(noted);
    return noted.finally(() => this.calls.delete(noted));
  }
}
