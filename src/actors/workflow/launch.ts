import { depthOf } from '../../contract/agent.ts';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Run } from '../../contract/run.ts';
import type { WorkflowRow } from '../../store/rows.ts';
import { followUp, noRoom, spawn } from '../agents/turns.ts';
import type { Authority } from '../authority.ts';
import type { CreateRunner, Task } from '../run/run.ts';
import type { SessionActor, SessionRegistry } from '../session.ts';
import { type Plan, planOf } from './plan.ts';
import { WorkflowActor, type WorkflowOrigin } from './workflow.ts';

/** Starts a workflow as an agent of the Session, and gives its Run's id. */
export function launch(
  sessions: SessionRegistry,
  session: SessionActor,
  plan: Plan,
  authority: Authority,
): string {
  const { name, steps } = plan.definition;
  const taskName = (name.match(/[\p{L}\p{N}]+/gu) ?? []).join('-').replace(/(?<=^.{48}).*/u, '');
  requireRoom(session, steps.length + 1);
  const work = taskOf(sessions, plan, { completed: [] });
  return spawn(sessions, session, { taskName, spawnedBy: 'host', work }, authority).runId;
}

/** Starts another Run of an ended workflow, in the same agent, for the steps that did not complete. */
export function carryOn(
  sessions: SessionRegistry,
  agent: SessionActor,
  { row, plan, rerunUnknown }: { row: WorkflowRow; plan: Plan; rerunUnknown?: boolean },
  authority: Authority,
): string {
  const { workflow, lease } = row;
  const { state, steps } = workflow;
  if (state === 'completed') throw new TroupeError('conflict', 'That workflow has completed. Start it anew.');
  const unknown = steps.filter((step) => step.state === 'unknown').map(({ id }) => id);
  if (unknown.length > 0 && !rerunUnknown) {
    throw new TroupeError(
      'conflict',
      `These steps were at work, and their ends were not seen: ${unknown.join(', ')}. Check what they did, then resume with rerunUnknown to run them again.`,
      { unknownSteps: unknown },
    );
  }
  // A lease of tools is no key: the steps would borrow one from the environment.
  if (lease && !(lease === 'credential' ? authority.bound?.credential : authority.bound)) {
    throw new TroupeError(
      'credential_unavailable',
      'That workflow ran under a lease. Resume it from a client that authorizes it anew.',
    );
  }
  const completed = steps.filter((step) => step.state === 'completed');
  requireRoom(agent.root, steps.length - completed.length);
  const { runId } = followUp(agent, taskOf(sessions, plan, { completed }), authority);
  agent.journal.put('workflows', { ...row, workflow: { ...workflow, resumedAs: runId } });
  return runId;
}

/** Recovers the steps that a lost Host left at work, since what becomes of their workflow depends on them. */
export async function recall(sessions: SessionRegistry, runId: string): Promise<CreateRunner> {
  const row = (await sessions.services.store.read.find('workflows', runId)) as WorkflowRow;
  const { definition, steps } = row.workflow;
  const plan = await planOf(definition, row.agents);
  const turns = steps.flatMap(({ state, turn }) => (state === 'running' && turn) || []);
  await Promise.all(turns.map(({ sessionId }) => sessions.open(sessionId)));
  // A step that waited can be answered, and finish, before its workflow is loaded again.
  const endedUnseen: Run[] = [];
  const nextEnded = (): (typeof turns)[number] | undefined =>
    turns.find(
      ({ sessionId, runId }) =>
        sessions.find(sessionId)?.run?.runId !== runId && !endedUnseen.some((run) => run.runId === runId),
    );
  for (let turn = nextEnded(); turn; turn = nextEnded()) {
    await sessions.services.store.settled();
    endedUnseen.push(await sessions.readRun(turn.runId));
  }
  return (run) => new WorkflowActor(sessions, run, plan, { ...row, endedUnseen });
}

function taskOf(sessions: SessionRegistry, plan: Plan, from: WorkflowOrigin): Task {
  const text = `Workflow ${plan.definition.name}`;
  return { kind: 'workflow', text, createRunner: (run) => new WorkflowActor(sessions, run, plan, from) };
}

/** Refuses at the start what would otherwise fail halfway. */
function requireRoom({ agents, services, actorPath }: SessionActor, newAgents: number): void {
  const { activeWorkflows, agentsPerSession } = limits;
  const { maxDepth } = services.environment.config().agents;
  if (depthOf(actorPath) + 2 > maxDepth)
    throw noRoom(`A workflow's steps would nest deeper than ${maxDepth}`, 'agents.maxDepth', 'Raise it.');
  if (agents.all.length + newAgents > agentsPerSession)
    throw noRoom(
      `Its steps would pass ${agentsPerSession} agents`,
      'agentsPerSession',
      'Start a new Session.',
    );
  if (agents.active.filter(({ workflow }) => workflow).length >= activeWorkflows)
    throw noRoom(
      `${activeWorkflows} workflows may be active`,
      'activeWorkflows',
      'Wait for one, or stop one.',
    );
}
