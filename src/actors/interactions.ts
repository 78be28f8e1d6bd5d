import { randomUUID } from 'node:crypto';
import type { Actor, EventObject } from 'xstate';
import { TroupeError } from '../contract/errors.ts';
import type { Interaction, InteractionResponse, Prompt } from '../contract/interaction.ts';
import { faultIn, interactionMachine } from '../machines/interaction.ts';
import { type ActorStart, Driver, type SessionSupervisor } from './driver.ts';
import type { Feed } from './feed.ts';
import { announce } from './hooks.ts';
import type { Services } from './services.ts';
import type { SessionCore } from './session-core.ts';
import { grantInProject } from './worktree.ts';

type InteractionSource = Pick<Interaction, 'runId' | 'toolCallId'>;

const driver = new Driver<SessionSupervisor>();

const machine = interactionMachine.provide({
  actors: {
    deadline: driver.work<{ expiresAt: number | null }>(
      ({ clock }, signal, { expiresAt }) =>
        new Promise<EventObject>((resolve) => {
          if (expiresAt === null) return;
          const timer = clock.setTimeout(() => resolve({ type: 'deadline.passed' }), expiresAt - clock.now());
          signal.addEventListener('abort', () => clock.clearTimeout(timer));
        }),
    ),
  },
});

function labelOf({ kind, options }: Prompt): string | undefined {
  if (kind === 'question') return options.questions[0]?.question;
  const { subject, toolName, input } = options;
  return subject === 'workflow_step' ? `Start the step ${input.step}?` : `Allow ${toolName}?`;
}

/** A Session's pending Interactions. */
export class Interactions {
  readonly #pending = new Map<string, Actor<typeof machine>>();
  /** Those that are awaited in memory, and so can't outlive the Host. */
  readonly #awaited = new Map<string, (interaction: Interaction) => void>();

  /** `onChange` hears of each one as it opens, and again as it ends. */
  constructor(
    private readonly supervisor: SessionCore,
    private readonly feeds: Feed[],
    private readonly services: Services,
    private readonly onChange: (interaction: Interaction) => void,
  ) {}

  get size(): number {
    return this.#pending.size;
  }

  get prompts(): Prompt[] {
    return [...this.#pending.values()].map((actor) => actor.getSnapshot().context);
  }

  open(prompt: Prompt, asker: InteractionSource): string {
    const timeoutMs = this.services.environment.lastGoodConfig().timeouts.interactionMs;
    const createdAt = this.supervisor.clock.now();
    const expiresAt = timeoutMs ? createdAt + timeoutMs : null;
    const { id, agentOf } = this.supervisor.journal.row.session;
    const agent = agentOf && { agent: { sessionId: id, actorPath: agentOf.actorPath } };
    const ids = { requestId: randomUUID(), sessionId: agentOf?.sessionId ?? id, ...agent };
    const input = { ...ids, ...asker, ...prompt, createdAt, expiresAt };
    this.#start(ids.requestId, { input });
    announce(this.supervisor, asker.runId, 'interaction:opened', {
      interaction: { ...input, state: 'pending' },
    });
    return ids.requestId;
  }

  /** Opens one, and gives it as it ended. It is abandoned when `signal` aborts. */
  async ask(prompt: Prompt, asker: InteractionSource, signal: AbortSignal): Promise<Interaction> {
    signal.throwIfAborted();
    const requestId = this.open(prompt, asker);
    const abandon = (): void => this.#pending.get(requestId)?.send({ type: 'interaction.abandoned' });
    signal.addEventListener('abort', abandon);
    const ended = await new Promise<Interaction>((resolve) => this.#awaited.set(requestId, resolve));
    signal.removeEventListener('abort', abandon);
    this.#awaited.delete(requestId);
    return ended;
  }

  restore({ state, ...context }: Interaction): void {
    this.#start(context.requestId, { value: state, context }).send({ type: 'owner.lost' });
  }

  /** Throws if the response does not fit, and the Interaction then stays open. */
  accepts(requestId: string, response: InteractionResponse): boolean {
    const asked = this.#pending.get(requestId)?.getSnapshot().context;
    const fault = asked && faultIn(response, asked);
    if (fault) throw new TroupeError('invalid_params', fault);
    return asked !== undefined;
  }

  respond(requestId: string, response: InteractionResponse): void {
    this.#pending.get(requestId)?.send({ type: 'response.given', response });
  }

  /** Those of one tool call, or all. */
  abandon(toolCallId?: string): void {
    for (const actor of this.#pending.values()) {
      if (toolCallId && actor.getSnapshot().context.toolCallId !== toolCallId) continue;
      actor.send({ type: 'interaction.abandoned' });
    }
  }

  close(): void {
    for (const actor of this.#pending.values()) actor.stop();
  }

  #start(requestId: string, origin: ActorStart<typeof machine>): Actor<typeof machine> {
    const { supervisor } = this;
    const asked = 'input' in origin ? origin.input : origin.context;
    const actor = driver.create(supervisor, machine, {
      supervisor,
      actorId: requestId,
      label: labelOf(asked),
      parentId: asked.toolCallId ?? asked.runId,
      origin,
      onChange: ({ context, value }) => this.#stage({ ...context, state: value }),
    });
    this.#pending.set(requestId, actor);
    return actor.start();
  }

  #stage(interaction: Interaction): void {
    if (interaction.state !== 'pending') this.#pending.delete(interaction.requestId);
    this.supervisor.journal.put('interactions', interaction);
    this.#keepGrant(interaction);
    for (const feed of this.feeds) feed.record({ type: 'interaction_changed', interaction });
    this.onChange(interaction);
    if (interaction.state !== 'pending') this.#awaited.get(interaction.requestId)?.(interaction);
  }

  #keepGrant({ kind, options, response, sessionId }: Interaction): void {
    if (kind !== 'permission' || response?.kind !== 'permission') return;
    const { decision } = response;
    const suggestion =
      'suggestionId' in decision && options.grantSuggestions.find(({ id }) => id === decision.suggestionId);
    if (!suggestion) return;
    const { journal, clock } = this.supervisor;
    const { projectId } = journal.row.session;
    journal.stage()?.put('grants', {
      ...grantInProject(suggestion, this.supervisor.project),
      id: randomUUID(),
      projectId,
      ...(decision.type === 'allow_session' && { sessionId }),
      createdAt: clock.now(),
    });
  }
}
