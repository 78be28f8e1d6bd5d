import {
  type Agent,
  type AgentTurn,
  depthOf,
  inTreeOrder,
  outcomeOf,
  taskNameOf,
} from '../../contract/agent.ts';
import { checkDelivery } from '../sending.ts';
import { progressOf } from '../wording.ts';
import { type Face, keepOnFailure, offer, projectOf } from './face.ts';
import { manageWorkflow } from './workflows.ts';

export async function agents(face: Face): Promise<void> {
  const { client, sessionId } = face;
  const [{ agents: all }, registrations, named] = await Promise.all([
    client.agents.tree(sessionId),
    client.registrations.list(),
    client.catalog.agents({ projectId: projectOf(face) }),
  ]);
  await offer(face, all.length > 0 ? 'Agents' : 'This Session has no agents yet', [
    ...inTreeOrder(all).map((agent) => ({
      label: `${'│ '.repeat(depthOf(agent.actorPath) - 1)}${agent.taskName}`,
      hint: standingOf(agent),
      run: () => (agent.workflow ? manageWorkflow(face, agent.workflow.runId) : manage(face, agent)),
    })),
    { label: '+ Start an agent', run: () => start(face, '') },
    ...named.agents.map((it) => ({
      label: `+ Start ${it.name}`,
      hint: it.description,
      run: () => start(face, '', { agent: it.name }),
    })),
    ...registrations
      .filter(({ enabled }) => enabled)
      .map(({ registrationId, description }) => ({
        label: `+ Start ${registrationId}`,
        hint: `an outside agent, with no sandbox${description ? ` · ${description}` : ''}`,
        run: () => start(face, '', { registrationId }),
      })),
    named.issues.length > 0 && {
      label: 'See what was left out of their files',
      run: async () => face.say(named.issues.map(({ path, message }) => `${path}: ${message}`).join('\n')),
    },
  ]);
}

/** With `isWatched`, the agent's transcript is on the screen, and already shows that it works. */
export async function followUp(
  face: Face,
  actorPath: string,
  objective: string,
  isWatched = false,
): Promise<void> {
  const { client, sessionId, requestId } = face;
  const agent = face.view().agents.find((it) => it.actorPath === actorPath);
  const turn = await keepOnFailure(
    face,
    objective,
    client.agents.followup(sessionId, { requestId, actorPath, objective }),
  );
  const isNewTurn = turn.runId !== agent?.turn?.runId;
  if (!isWatched) face.say(isNewTurn ? atWork(turn) : `${actorPath} gets that with its next request.`);
  if (isNewTurn) return showEnd(face, turn);
  const steer = { inputId: requestId, text: objective, imageIds: [], steers: turn.runId };
  const failure = await checkDelivery({ client, sessionId: agent.sessionId }, steer);
  if (!failure) return;
  face.putBack(objective);
  throw new Error(failure.reason);
}

function manage(face: Face, agent: Agent): Promise<void> {
  const { actorPath, status } = agent;
  const sessionId = face.sessionId;
  return offer(face, `${actorPath}: ${standingOf(agent)}`, [
    face.kind !== 'editor' && { label: 'See its transcript', run: () => face.openAgent(agent) },
    {
      label: 'Follow up',
      run: async () => followUp(face, actorPath, await face.askText(`What should ${actorPath} do next?`)),
    },
    status !== 'idle' && {
      label: 'Interrupt it',
      hint: 'with the agents that it started',
      async run() {
        const { accepted } = await face.client.agents.interrupt(sessionId, actorPath);
        face.say(accepted ? `Asked ${actorPath} to stop.` : 'Its turn had ended already.');
      },
    },
  ]);
}

/** A bare first word may well be the task's own, as in "explore the parser", so a name is marked with `@`. */
export async function spawn(face: Face, given: string): Promise<void> {
  const [mention, word] = /^@(\S+)\s*/.exec(given) ?? [];
  if (!mention || !word) return start(face, given);
  const { agents: named } = await face.client.catalog.agents({ projectId: projectOf(face) });
  const isPath = /[./]/.test(word) && !named.some(({ name }) => name.toLowerCase() === word.toLowerCase());
  return isPath ? start(face, given) : start(face, given.slice(mention.length), { agent: word });
}

async function start(
  face: Face,
  given: string,
  by: { agent?: string; registrationId?: string } = {},
): Promise<void> {
  const objective = given || (await face.askText('What should it do?'));
  const params = { requestId: face.requestId, taskName: taskNameOf(objective), objective, ...by };
  const line = by.registrationId ? objective : `/spawn ${by.agent ? `@${by.agent} ` : ''}${objective}`;
  const turn = await keepOnFailure(face, line, face.client.agents.spawn(face.sessionId, params));
  const tree = by.agent ? await face.client.agents.tree(face.sessionId) : undefined;
  const notice = tree?.agents.find(({ actorPath }) => actorPath === turn.actorPath)?.notice;
  face.say(notice ? `${atWork(turn)} ${notice}` : atWork(turn));
  await showEnd(face, turn);
}

function atWork({ actorPath }: AgentTurn): string {
  return `${actorPath} is at work. /agents shows it.`;
}

/** Nothing from an agent that a person started enters the Session's transcript, so its end is shown here. */
async function showEnd(face: Face, { actorPath, runId }: AgentTurn): Promise<void> {
  const { phase, result, error } = await face.client.runs.await(runId);
  const title = `${actorPath} ended as ${phase}. ${error?.message ?? ''}`.trim();
  face.show({ type: 'agent_reply', title, text: result?.text ?? '' });
}

function standingOf({ status, turn, workflow, registrationId, agent, model }: Agent): string {
  if (workflow) return `workflow, ${progressOf(workflow)}`;
  const state = status === 'waiting' ? 'waiting for you' : status === 'idle' ? outcomeOf(turn) : status;
  return [state, registrationId, agent, model].filter(Boolean).join(' · ');
}
