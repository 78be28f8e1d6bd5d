import type { Authority } from '../../actors/authority.ts';
import { checksLeftBy } from '../../actors/run/checks.ts';
import { Toolset } from '../../actors/run/toolset.ts';
import type { SessionActor } from '../../actors/session.ts';
import { mendWorktree } from '../../actors/worktree.ts';
import { whyNotContinue } from '../../contract/continuable.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import { projectDirOf } from '../../contract/worktree.ts';
import type { RunRow } from '../../store/rows.ts';
import { meantTool } from '../../tools/params/slips.ts';
import { requireFolder } from '../../tools/project-folder.ts';
import { handle } from './handler.ts';
import { once } from './once.ts';
import { checkTerms } from './terms.ts';

export const runHandlers = handle({
  'runs.read': ({ runId }, { host }) => host.sessions.readRun(runId),
  'runs.await': ({ runId }, { host, signal }) => host.sessions.awaitRun(runId, signal),

  async 'runs.stop'({ runId }, { host }) {
    const { sessionId } = await host.sessions.readRun(runId);
    return host.sessions.use(sessionId, (session) => ({ accepted: stop(session, runId) }));
  },

  async 'sessions.cancel'({ sessionId, expectedRunId: runId, requestId }, { host, session }) {
    if ((await host.sessions.readRun(runId)).sessionId !== sessionId)
      throw notFound('turn of this Session', runId);
    return once(session, 'cancel', requestId, runId, () => {
      const active = session.run?.runId ?? runId;
      if (active === runId) return { accepted: stop(session, runId) };
      throw new TroupeError('conflict', 'That turn is over, and another has begun, which was not stopped.', {
        runId: active,
      });
    });
  },

  async 'runs.continue'(params, { host, client, session }) {
    const { sessionId, runId, requestId, binding, allow, addDirs, ...presence } = params;
    await session.journal.stored();
    const row = await host.services.store.read.find('runs', runId);
    if (row?.run.sessionId !== sessionId) throw notFound('turn of this Session', runId);
    const asked = { allow, addDirs, outputSchema: row.terms?.outputSchema };
    const terms = await checkTerms(asked, projectDirOf(session.project), host.services);
    return once(session, 'continue', requestId, runId, () => {
      const refusal = whyNotContinue(session.feed.view, runId);
      if (refusal)
        throw new TroupeError('conflict', refusal, { runId: session.feed.view.runs.at(-1)?.runId });
      const authority = { ...client.authorize(binding, 'input'), ...presence, terms };
      requireLease(row, authority);
      requireFolder(projectDirOf(session.project));
      if (session.info.archived) session.update({ archived: false });
      const task = {
        kind: 'inputs',
        text: 'Continue',
        continues: runId,
        until: checksLeftBy(row.run, session),
      } as const;
      return { runId: session.startTask(task, authority, 'continue') };
    });
  },

  async 'runs.startTool'({ inputId, name, input, binding }, { client, session }) {
    await mendWorktree(session);
    const unbound = { owner: client.id, env: client.greeting?.env };
    const toolset = new Toolset({ session, runId: inputId, authority: unbound });
    if (!binding?.hostTools) await toolset.findLoaded(name);
    return once(session, 'tool', inputId, [name, input], () => {
      const authority = client.authorize(binding, 'tool');
      const tools = [...toolset.tools, ...(authority.bound?.tools ?? [])];
      if (!meantTool(name, tools)) {
        const names = tools.map(({ descriptor }) => descriptor.name);
        throw new TroupeError(
          'invalid_params',
          `There is no tool named "${name}". The tools are: ${names.join(', ')}.`,
        );
      }
      return { runId: session.startTask({ kind: 'tool', name, input }, authority, 'run a tool') };
    });
  },
});

/** A lease of tools is no key: the new Run would borrow one from the environment. */
function requireLease({ bound, hasLeasedKey = true }: RunRow, authority: Authority): void {
  if (!bound || (hasLeasedKey ? authority.bound?.credential : authority.bound)) return;
  throw new TroupeError(
    'credential_unavailable',
    'That turn was bound to a lease. Continue it from a client that authorizes it anew, or send a new message.',
  );
}

function stop(session: SessionActor, runId: string): boolean {
  const isActive = session.run?.runId === runId;
  if (isActive) session.send({ type: 'stop.requested', park: true });
  return isActive;
}
