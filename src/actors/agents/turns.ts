import { randomUUID } from 'node:crypto';
import {
  type Agent,
  type AgentDefinition,
  type AgentOutput,
  type AgentTurn,
  depthOf,
} from '../../contract/agent.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { nameInRules } from '../../contract/patch.ts';
import { hasEnded, type Run } from '../../contract/run.ts';
import { fitsWildcards } from '../../tools/policy/tool-rules.ts';
import type { Authority } from '../authority.ts';
import { withoutPauses } from '../clock.ts';
import { offer, titleFrom } from '../offer.ts';
import type { RunActor, Task } from '../run/run.ts';
import type { SessionActor, SessionRegistry } from '../session.ts';
import { newSessionRow } from '../session-row.ts';
import { chooseModel } from './definition.ts';

export interface Spawning extends Pick<Agent, 'taskName' | 'spawnedBy' | 'tools' | 'registrationId'> {
  /** An objective for its model, or a task that the Host does in its name. */
  work: string | Task;
  definition?: AgentDefinition;
}

/** Starts an agent under `parent`, which is a Session or another agent, all in one tick. */
export function spawn(
  sessions: SessionRegistry,
  parent: SessionActor,
  spawning: Spawning,
  authority: Authority,
): AgentTurn {
  const { root, agents, project, services } = parent;
  const { work, definition, ...facts } = spawning;
  const { maxDepth } = services.environment.config().agents;
  const actorPath = agents.freePath(parent.actorPath, facts.taskName);
  if (depthOf(actorPath) > maxDepth) {
    throw noRoom(`Agents may nest ${maxDepth} deep`, 'agents.maxDepth', 'Do this work without one.');
  }
  if (agents.all.length >= limits.agentsPerSession) {
    throw noRoom(
      `A Session may have ${limits.agentsPerSession} agents`,
      'agentsPerSession',
      'Start a new Session.',
    );
  }
  requireRoom(root, work);
  if (facts.registrationId && definition)
    throw new TroupeError('invalid_params', 'Give either an `agent` or a `registrationId`.');
  if (facts.registrationId) services.outsideAgent(facts.registrationId);

  const [id, now] = [randomUUID(), services.clock.now()];
  const tools = [definition?.tools, facts.tools].reduce(narrowest, agents.find(parent.actorPath)?.tools);
  const named = definition && { agent: definition.name };
  agents.add(
    { ...facts, ...named, tools, actorPath, sessionId: id, status: 'idle', createdAt: now },
    definition,
  );
  // A Session that is only used for workflows or agents gets no message to take its title from.
  if (!root.info.title) root.update({ title: titleFrom(objectiveOf(spawning)) });
  const agentOf = { sessionId: root.id, actorPath };
  const row = newSessionRow({ id, projectId: project.projectId, title: facts.taskName, agentOf }, {}, now);
  return begin(sessions.adopt(root, row), work, authority);
}

/** A new turn under `authority`, or a steer for the running one, which keeps its own. */
export function followUp(
  agent: SessionActor,
  work: string | Task,
  authority: Authority,
  { tools, inputId = randomUUID() }: { tools?: string[]; inputId?: string } = {},
): AgentTurn {
  const { run, agents, actorPath } = agent;
  if (typeof work === 'string' && agents.get(actorPath).workflow) {
    throw new TroupeError(
      'invalid_params',
      `${actorPath} is a workflow. Resume it, or follow up on one of its steps.`,
    );
  }
  if (!run) {
    requireRoom(agent.root, work);
    agents.change(actorPath, { tools: narrowest(agents.get(actorPath).tools, tools) });
    return begin(agent, work, authority, inputId);
  }
  if (typeof work !== 'string' || agents.get(actorPath).turn?.phase !== 'running') {
    throw new TroupeError(
      'conflict',
      `The turn of ${actorPath} has yet to end. Wait for it, then try again.`,
    );
  }
  const steer = { inputId, text: work, delivery: 'steer', targetRunId: run.runId } as const;
  offer(agent, steer, { ...run.authority, owner: authority.owner });
  return turnOf(actorPath, run.runId);
}

export function interrupt(sessions: SessionRegistry, { sessionId }: Agent): boolean {
  const agent = sessions.find(sessionId);
  if (!agent?.run) return false;
  agent.send({ type: 'stop.requested', park: true });
  return true;
}

export async function outputOf(
  sessions: SessionRegistry,
  agent: Agent,
  turnId = agent.turn?.runId ?? '',
): Promise<AgentOutput> {
  const { sessionId, phase, result, error } = await sessions.readRun(turnId);
  if (sessionId !== agent.sessionId) throw notFound('turn of this agent', turnId);
  return { ...turnOf(agent.actorPath, turnId), phase, text: result?.text, error };
}

/** Waits for those agents' turns, which must be stored by now, and gives how each stands. */
export async function waitFor(
  sessions: SessionRegistry,
  agents: Agent[],
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs?: number },
): Promise<{ outputs: AgentOutput[]; timedOut: boolean }> {
  const clock = withoutPauses(sessions.services.clock);
  const deadline = new AbortController();
  const timer = timeoutMs === undefined ? undefined : clock.setTimeout(() => deadline.abort(), timeoutMs);
  const either = AbortSignal.any([signal, deadline.signal]);
  try {
    await Promise.all(agents.map(({ turn }) => turn && sessions.awaitRun(turn.runId, either)));
  } catch (error) {
    if (!deadline.signal.aborted) throw error;
  } finally {
    clock.clearTimeout(timer);
  }
  const outputs = await Promise.all(agents.map((agent) => outputOf(sessions, agent)));
  return { outputs, timedOut: !outputs.every(hasEnded) };
}

function turnOf(actorPath: string, runId: string): AgentTurn {
  return { actorPath, turnId: runId, runId };
}

function begin(
  agent: SessionActor,
  work: string | Task,
  authority: Authority,
  inputId: string = randomUUID(),
): AgentTurn {
  chooseModel(agent, authority);
  if (typeof work === 'string') offer(agent, { inputId, text: work, delivery: 'immediate' }, authority);
  else agent.startTask(work, authority, 'start a turn');
  return turnOf(agent.actorPath, agent.agents.get(agent.actorPath).turn?.runId as string);
}

/** A workflow takes no place itself, or it could keep out its own steps. */
export function hasRoom({ agents, services }: SessionActor): boolean {
  const { maxConcurrent } = services.environment.lastGoodConfig().agents;
  return agents.active.filter(({ workflow }) => !workflow).length < maxConcurrent;
}

/** Tells the Session's workflows that a turn has ended. It may be a step's, and it leaves a place for one. */
export function tellWorkflows(sessions: SessionRegistry, actor: RunActor, run: Run): void {
  const workflows = actor.session.agents.active.flatMap(
    ({ sessionId }) => sessions.find(sessionId)?.run?.workflow ?? [],
  );
  for (const workflow of workflows) workflow.noteTurn(actor.authority, run);
  for (const workflow of workflows) workflow.fill();
}

function requireRoom(root: SessionActor, work: string | Task): void {
  if ((typeof work !== 'string' && work.kind === 'workflow') || hasRoom(root)) return;
  const { maxConcurrent } = root.services.environment.lastGoodConfig().agents;
  throw noRoom(`${maxConcurrent} agents may work at once`, 'agents.maxConcurrent', 'Wait for one to end.');
}

export function noRoom(rule: string, limit: string, wayOut: string): TroupeError {
  return new TroupeError('overloaded', `${rule} (${limit}). ${wayOut}`, { limit });
}

/** What both ceilings allow. No ceiling allows everything. */
export function narrowest(a: string[] | undefined, b: string[] | undefined): string[] | undefined {
  if (!a || !b) return a ?? b;
  const within = (names: string[], patterns: string[]): string[] =>
    names.filter((name) => patterns.some((it) => fitsWildcards(nameInRules(name), nameInRules(it))));
  const wildcards = a.filter((name) => name.includes('*'));
  return [...new Set([...within(a, b), ...within(b, wildcards)])];
}

function objectiveOf({ work, taskName }: { work: string | Task; taskName: string }): string {
  if (typeof work === 'string') return work;
  return 'text' in work ? work.text : taskName;
}
