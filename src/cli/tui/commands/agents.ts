import { randomUUID } from 'node:crypto';
import { type Agent, type AgentTurn, depthOf, inTreeOrder } from '../../../contract/agent.ts';
import { withHints } from '../../hosting/hint.ts';
import type { App } from '../app.ts';
import { progressOf } from '../draw/agents.ts';
import { markdown } from '../draw/markdown.ts';
import { colors, hang, marked } from '../draw/text.ts';
import { askText, keeping, offer } from './menus.ts';
import { manageWorkflow } from './workflows.ts';

export async function agents(app: App): Promise<void> {
  const { client, shown } = app;
  const [{ agents: all }, registrations] = await Promise.all([
    client.agents.tree(shown.id),
    client.registrations.list(),
  ]);
  await offer(app, all.length > 0 ? 'Agents' : 'This Session has no agents yet', [
    ...inTreeOrder(all).map((agent) => ({
      label: `${'│ '.repeat(depthOf(agent.actorPath) - 1)}${agent.taskName}`,
      hint: standingOf(agent),
      run: () => (agent.workflow ? manageWorkflow(app, agent.workflow.runId) : manage(app, agent)),
    })),
    { label: '+ Start an agent', run: () => spawn(app, '') },
    ...registrations
      .filter(({ enabled }) => enabled)
      .map(({ registrationId, description }) => ({
        label: `+ Start ${registrationId}`,
        hint: `an outside agent, with no sandbox${description ? ` · ${description}` : ''}`,
        run: () => spawn(app, '', registrationId),
      })),
  ]);
}

export async function followUp(app: App, actorPath: string, objective: string): Promise<void> {
  const { client, shown } = app;
  const before = shown.view.agents.find((agent) => agent.actorPath === actorPath)?.turn?.runId;
  const params = { requestId: randomUUID(), actorPath, objective };
  const turn = await keeping(app, objective, client.agents.followup(shown.id, params));
  if (turn.runId !== before) await see(app, turn);
  else if (!app.visit) app.say(`${actorPath} gets that with its next request.`);
}

function manage(app: App, agent: Agent): Promise<void> {
  const { actorPath, status } = agent;
  const sessionId = app.shown.id;
  return offer(app, `${actorPath}: ${standingOf(agent)}`, [
    { label: 'See its transcript', run: () => app.visitAgent(agent) },
    {
      label: 'Follow up',
      run: async () => followUp(app, actorPath, await askText(app, `What should ${actorPath} do next?`)),
    },
    status !== 'idle' && {
      label: 'Interrupt it',
      hint: 'with the agents that it started',
      async run() {
        const { accepted } = await app.client.agents.interrupt(sessionId, actorPath);
        app.say(accepted ? `Asked ${actorPath} to stop.` : 'Its turn had ended already.');
      },
    },
  ]);
}

export async function spawn(app: App, given: string, registrationId?: string): Promise<void> {
  const objective = given || (await askText(app, 'What should it do?'));
  const taskName =
    objective
      .toLowerCase()
      .match(/[\p{L}\p{N}]{1,15}/gu)
      ?.slice(0, 3)
      .join('-') ?? 'agent';
  const params = { requestId: randomUUID(), taskName, objective, registrationId };
  await see(
    app,
    await keeping(
      app,
      registrationId ? objective : `/spawn ${objective}`,
      app.client.agents.spawn(app.shown.id, params),
    ),
  );
}

/** Nothing of a person's own agent enters the Session's transcript, so its end is told here. */
async function see(app: App, { actorPath, runId }: AgentTurn): Promise<void> {
  const { shown, visit } = app;
  if (!visit) app.say(`${actorPath} is at work. /agents shows it.`);
  const { phase, result, error } = await app.client.runs.await(runId);
  const { cyan } = colors;
  shown.scrollback.add((width) => [
    '',
    ...marked(
      cyan('»'),
      `${actorPath} ended as ${phase}. ${withHints(error?.message ?? '')}`.trim(),
      width,
      cyan,
    ),
    ...hang('  ', result ? markdown(result.text, width - 2) : []),
  ]);
}

function standingOf({ status, turn, workflow, registrationId }: Agent): string {
  if (workflow) return `workflow, ${progressOf(workflow)}`;
  const state =
    status === 'waiting' ? 'waiting for you' : status === 'idle' ? (turn?.phase ?? status) : status;
  return registrationId ? `${state} · ${registrationId}` : state;
}
