import { withEnv } from '../../../actors/authority.ts';
import { carryOn, launch } from '../../../actors/workflow/launch.ts';
import { type Plan, planOf } from '../../../actors/workflow/plan.ts';
import { notFound, TroupeError } from '../../../contract/errors.ts';
import { projectDirOf } from '../../../contract/worktree.ts';
import type { WorkflowRow } from '../../../store/rows.ts';
import type { HostCore } from '../../core.ts';
import { handle, storedProject } from '../../handlers/handler.ts';
import { once } from '../../handlers/once.ts';
import { runHandlers } from '../../handlers/runs.ts';
import { withArgs } from './args.ts';
import { findWorkflow, listWorkflows } from './list.ts';

export const workflowHandlers = handle({
  'workflows.start': {
    check({ definition, name }) {
      if (!definition === !name)
        throw new TroupeError('invalid_params', 'Give either a `definition` or a `name`.');
    },
    async run(
      { requestId, definition, name, args, waitForReset, unattended, binding },
      { host, client, session },
    ) {
      const prepare = async (): Promise<Plan> => {
        const { project } = session;
        const filled = withArgs(
          definition ?? (await findWorkflow(projectDirOf(project), name as string)),
          args,
        );
        const names = [...new Set(filled.steps.flatMap(({ agent }) => agent ?? []))];
        const agents = await Promise.all(
          names.map((it) => host.services.namedAgent(project, it, client.greeting?.env)),
        );
        return planOf(
          filled,
          agents.flatMap((it) => it ?? []),
        );
      };
      // A repeat gets its Run, whatever has become of the file since.
      const [prepared] = await Promise.allSettled([prepare()]);
      return once(session, 'workflow', requestId, [definition, name, args], () => {
        if (prepared.status === 'rejected') throw prepared.reason;
        const authority = { ...client.authorize(binding, 'workflow'), waitForReset, unattended };
        return { runId: launch(host.sessions, session, prepared.value, authority) };
      });
    },
  },

  'workflows.get': async ({ runId }, { host }) => (await storedWorkflow(host, runId)).workflow,

  'workflows.list': (_, { session: { agents } }) => ({
    workflows: agents.all.flatMap(({ workflow }) => workflow ?? []),
  }),

  async 'workflows.pause'({ runId }, { host }) {
    const { agent } = (await storedWorkflow(host, runId)).workflow;
    return host.sessions.use(agent.sessionId, ({ run }) => ({
      accepted: run?.runId === runId && run.workflow?.send({ type: 'pause.requested' }) === true,
    }));
  },

  async 'workflows.resume'({ runId, sessionId, rerunUnknown, binding }, { host, client }) {
    const { workflow, agents } = await storedWorkflow(host, runId);
    const { agent, definition, sessionId: own } = workflow;
    if ((sessionId ?? own) !== own) throw notFound('workflow of this Session', runId);
    if (binding && !sessionId)
      throw new TroupeError('invalid_params', "A workflow's binding needs a `sessionId`.");
    const plan = await planOf(definition, agents);
    return host.sessions.use(agent.sessionId, async (session) => {
      const { run, journal } = session;
      if (run?.runId === runId) {
        // It keeps its owner and its binding, as an agent's running turn does.
        run.authority = withEnv(run.authority, client.authorize(binding, 'workflow').env);
        if (session.agents.get(agent.actorPath).workflow?.state === 'stopping')
          throw new TroupeError('conflict', 'That workflow is stopping. Wait for its end, then resume it.');
        run.workflow?.send({ type: 'resume.requested' });
        return { runId };
      }
      await journal.stored();
      const row = await storedWorkflow(host, runId);
      const from = { row, plan, rerunUnknown };
      return {
        runId:
          row.workflow.resumedAs ??
          carryOn(host.sessions, session, from, client.authorize(binding, 'workflow')),
      };
    });
  },

  async 'workflows.stop'({ runId }, call) {
    await storedWorkflow(call.host, runId);
    return runHandlers['runs.stop']({ runId }, call);
  },

  'catalog.workflows': async ({ projectId }, { host }) =>
    listWorkflows((await storedProject(host, projectId)).workDir),
});

async function storedWorkflow({ services }: HostCore, runId: string): Promise<WorkflowRow> {
  const row = await services.store.read.find('workflows', runId);
  if (!row) throw notFound('workflow', runId);
  return row;
}
