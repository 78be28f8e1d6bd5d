import type { Actor, AnyStateMachine } from 'xstate';
import type { Interaction } from '../../contract/interaction.ts';
import { hasEnded, type Run } from '../../contract/run.ts';
import {
  type StepDefinition,
  stepEnd,
  type Workflow,
  type WorkflowStep,
  workflowSummary,
} from '../../contract/workflow.ts';
import type { StepFacts, WorkflowContext, WorkflowMachineEvent } from '../../machines/workflow.ts';
import type { WorkflowRow } from '../../store/rows.ts';
import { explained } from '../../system/own-fault.ts';
import { inherited } from '../agents/tools.ts';
import { followUp, hasRoom, spawn } from '../agents/turns.ts';
import { type Authority, withEnv } from '../authority.ts';
import { Driver } from '../driver.ts';
import { correctionOf } from '../output.ts';
import type { RunActor } from '../run/run.ts';
import type { WorkflowRunner } from '../run/workflow-runner.ts';
import type { SessionActor, SessionRegistry } from '../session.ts';
import { noticeOf, outcomeOf } from './outcome.ts';
import { objectiveOf, type Plan, readReply } from './plan.ts';

/** A new one begins with the steps that an earlier Run completed, and a loaded one with the turns that ended since. */
export type WorkflowOrigin = { completed: WorkflowStep[] } | (WorkflowRow & { endedUnseen: Run[] });

const driver = new Driver<WorkflowActor>();

const actions = {
  ask: driver.act((it, id: string) => it.ask(id)),
  start: driver.act((it, id: string) => it.beginTurn(id)),
  retry: driver.act((it, id: string) => it.beginTurn(id)),
};

/** A compiled workflow, given its effects. It lives in a Run, and each of its steps is an agent of that Run. */
export class WorkflowActor implements WorkflowRunner {
  readonly #actor: Actor<AnyStateMachine>;
  readonly #session: SessionActor;
  readonly #turns: Map<string, WorkflowStep['turn']>;
  readonly #lease: WorkflowRow['lease'];
  readonly #endedUnseen: Run[];
  #ofRun: Pick<Run, 'phase' | 'startedAt' | 'result' | 'error'>;

  constructor(
    private readonly sessions: SessionRegistry,
    private readonly run: RunActor,
    private readonly plan: Plan,
    from: WorkflowOrigin,
  ) {
    const { runId, session, authority } = run;
    const stored = 'workflow' in from ? from.workflow : undefined;
    const steps = 'workflow' in from ? from.workflow.steps : from.completed;
    const context = contextOf(steps);
    this.#endedUnseen = 'workflow' in from ? from.endedUnseen : [];
    this.#session = session as SessionActor;
    this.#turns = new Map(steps.map(({ id, turn }) => [id, turn]));
    this.#lease =
      'workflow' in from
        ? from.lease
        : authority.bound && (authority.bound.credential ? 'credential' : 'hostTools');
    this.#ofRun = { phase: 'running', startedAt: stored?.startedAt ?? session.clock.now() };
    this.#actor = driver.create(this, plan.machine.provide({ actions }), {
      supervisor: session,
      actorId: runId,
      label: plan.definition.name,
      parentId: runId,
      origin: stored ? { value: stored.value, context } : { input: context },
      onChange: () => this.#onChange(),
    });
    if (stored) this.#actor.start();
  }

  get isOnlyWaiting(): boolean {
    return this.#canGoOn && this.#in('running').every((step) => this.#runOf(step)?.isOnlyWaiting);
  }

  recover(): { inFlight: boolean; waiting: boolean } {
    for (const { id, turn } of this.#in('running')) {
      const ended = this.#endedUnseen.find(({ runId }) => runId === turn?.runId);
      if (ended?.phase === 'completed' || ended?.phase === 'failed')
        this.#actor.send(this.#eventOf(id, ended, 'failed'));
    }
    const waiting = !this.#lease && this.#canGoOn;
    const isCutOff = !waiting && this.#in('running').some((step) => this.#endOf(step) === 'unknown');
    return { waiting, inFlight: isCutOff || this.#in('unknown').length > 0 };
  }

  start(): void {
    this.#actor.start();
    this.fill();
  }

  send(event: WorkflowMachineEvent): boolean {
    if (!this.#can(event)) return false;
    this.#actor.send(event);
    this.fill();
    return true;
  }

  fill(): void {
    for (const { id } of this.#in('ready')) {
      const event = { type: `step.${id}.started` } as const;
      if (hasRoom(this.#session) && this.#can(event)) this.#actor.send(event);
    }
  }

  ask(id: string): void {
    const { name } = this.plan.definition;
    const { approval, tools, agent } = this.#definitionOf(id);
    const reason = approval === true ? `The workflow "${name}" asks before its step "${id}".` : `${approval}`;
    const input = { workflow: name, step: id, agent, tools, prompt: this.#objectiveOf(id) };
    const subject = 'workflow_step' as const;
    const options = { subject, toolName: subject, input, reason, grantSuggestions: [] };
    this.#session.interactions.open({ kind: 'permission', options }, { runId: this.run.runId });
  }

  answer({ options, response, state }: Interaction): void {
    const { step } = (options as { input: { step: string } }).input;
    const decision = response?.kind === 'permission' ? response.decision : undefined;
    if (decision && decision.type !== 'reject') this.send({ type: `step.${step}.approved` });
    else this.send({ type: `step.${step}.rejected`, error: decision?.reason ?? refusals[state] });
  }

  /** A step's first turn, or another in which its agent mends its reply. */
  beginTurn(id: string): void {
    const { sessions } = this;
    const session = this.#session;
    const agent = sessions.find(this.#turns.get(id)?.sessionId ?? '');
    const { tools, agent: named } = this.#definitionOf(id);
    const definition = this.plan.agents?.find(({ name }) => name.toLowerCase() === named?.toLowerCase());
    const authority = inherited(this.run);
    try {
      const { actorPath, runId } = agent
        ? followUp(agent, correctionOf(this.#factsOf(id).error ?? ''), authority)
        : spawn(
            sessions,
            session,
            { taskName: id, spawnedBy: 'host', tools, definition, work: this.#objectiveOf(id) },
            authority,
          );
      this.#turns.set(id, { actorPath, runId, sessionId: session.agents.get(actorPath).sessionId });
    } catch (error) {
      this.#actor.send({ type: `step.${id}.failed`, error: explained(error) });
    }
  }

  noteTurn(authority: Authority, ended: Run): void {
    const id = this.#in('running').find(({ turn }) => turn?.runId === ended.runId)?.id;
    if (id === undefined) return;
    // After a restart, whoever answered a step has supplied the environment.
    if (!authority.restored) this.run.authority = withEnv(this.run.authority, authority.env);
    this.send(this.#eventOf(id, ended, 'misfit'));
  }

  noteRun(run: Run): void {
    const { phase, result, error } = run;
    if (phase === this.#ofRun.phase) return;
    this.#ofRun = { ...this.#ofRun, phase, result, error };
    if (hasEnded(run)) {
      this.send({ type: 'stop.requested' });
      for (const step of this.#in('running')) this.send({ type: `step.${step.id}.${this.#endOf(step)}` });
      if (phase !== 'completed') void Promise.allSettled(this.#session.stopAgentsOf(run.runId));
      this.#session.root.transcript.append({
        type: 'notice',
        about: 'workflow',
        actorPath: this.#session.actorPath,
        text: noticeOf(this.#workflow),
        receipt: run.receipt,
      });
    }
    this.#stage();
  }

  close(): void {
    this.#actor.stop();
  }

  /** Its questions and its steps' turns will move it on, and it has nothing to start before they do. */
  get #canGoOn(): boolean {
    const running = this.#in('running');
    return (
      running.length + this.#in('asking').length > 0 &&
      running.every((step) => this.#runOf(step)) &&
      !this.#in('ready').some(({ id }) => this.#can({ type: `step.${id}.started` }))
    );
  }

  get #steps(): WorkflowStep[] {
    const states: Record<string, WorkflowStep['state']> = this.#actor.getSnapshot().value.steps;
    return this.plan.definition.steps.map(({ id }) => {
      const { end: _, ...facts } = this.#factsOf(id);
      return { id, state: states[id] as WorkflowStep['state'], ...facts, turn: this.#turns.get(id) };
    });
  }

  get #workflow(): Workflow {
    const { definition } = this.plan;
    const { id: sessionId, actorPath, root } = this.#session;
    const { phase, ...ofRun } = this.#ofRun;
    const { value } = this.#actor.getSnapshot();
    return {
      runId: this.run.runId,
      name: definition.name,
      state: phase === 'running' && value.flow === 'paused' ? 'paused' : phase,
      sessionId: root.id,
      agent: { actorPath, sessionId },
      definition,
      value,
      steps: this.#steps,
      ...ofRun,
    };
  }

  #can(event: WorkflowMachineEvent): boolean {
    const snapshot = this.#actor.getSnapshot();
    return snapshot.status === 'active' && snapshot.can(event);
  }

  #in(state: WorkflowStep['state']): WorkflowStep[] {
    return this.#steps.filter((step) => step.state === state);
  }

  #definitionOf(id: string): StepDefinition {
    return this.plan.definition.steps.find((step) => step.id === id) as StepDefinition;
  }

  #factsOf(id: string): StepFacts {
    return this.#actor.getSnapshot().context.steps[id];
  }

  #objectiveOf(id: string): string {
    return objectiveOf(this.#definitionOf(id), (need) => this.#factsOf(need).output);
  }

  #eventOf(id: string, { phase, result, error }: Run, ifBad: 'misfit' | 'failed'): WorkflowMachineEvent {
    if (phase !== 'completed') return { type: `step.${id}.${phase as 'failed'}`, error: error?.message };
    const read = readReply(result?.text ?? '', this.plan.checks.get(id));
    return { type: `step.${id}.${'output' in read ? 'completed' : ifBad}`, ...read };
  }

  #runOf({ turn }: WorkflowStep): RunActor | undefined {
    const run = this.sessions.find(turn?.sessionId ?? '')?.run;
    return run?.runId === turn?.runId ? run : undefined;
  }

  /** What can be said of a step whose end the machine will not be told. */
  #endOf(step: WorkflowStep): 'interrupted' | 'unknown' {
    const ended = this.#endedUnseen.find(({ runId }) => runId === step.turn?.runId);
    return this.#runOf(step)?.isOnlyWaiting || ended?.phase === 'interrupted' ? 'interrupted' : 'unknown';
  }

  #onChange(): void {
    const workflow = this.#stage();
    if (this.#actor.getSnapshot().status === 'done')
      this.run.send({ type: 'workflow.ended', ...outcomeOf(workflow) });
  }

  #stage(): Workflow {
    const { journal, agents, actorPath } = this.#session;
    const workflow = this.#workflow;
    journal.put('workflows', { id: workflow.runId, workflow, lease: this.#lease, agents: this.plan.agents });
    agents.change(actorPath, { workflow: workflowSummary.parse(workflow) });
    for (const { state, turn, error } of workflow.steps) {
      if (state === 'failed' && turn) agents.noteMisfit(turn.actorPath, turn.runId, error ?? '');
    }
    return workflow;
  }
}

const refusals: Partial<Record<Interaction['state'], string>> = { expired: 'Nobody answered in time.' };

function contextOf(steps: WorkflowStep[]): WorkflowContext {
  const facts = steps.map(({ id, state, turn: _, ...rest }) => [
    id,
    { ...rest, end: stepEnd.safeParse(state).data },
  ]);
  return { steps: Object.fromEntries(facts) };
}
