import type { SessionActor } from '../../actors/session.ts';
import { notFound, TroupeError } from '../../contract/errors.ts';
import type { MethodName, Methods, Result, ValidParams } from '../../contract/methods/table.ts';
import type { Project } from '../../contract/session.ts';
import { inWorktree, type SessionProject } from '../../contract/worktree.ts';
import type { SessionRow } from '../../store/rows.ts';
import type { Client } from '../client.ts';
import type { HostCore } from '../core.ts';
import type { HostParts } from '../host-parts.ts';

export interface HandlerContext {
  host: HostParts;
  client: Client;
  /** Aborts when the caller gives up or goes. It ends a wait, and never any work. */
  signal: AbortSignal;
}

/** A method with the `session` lock is handed that Session. */
export interface LockedSessionContext extends HandlerContext {
  session: SessionActor;
}

export type Handler<Params, Context, Value> = (params: Params, call: Context) => Value | Promise<Value>;

/** `check` refuses bad params before the lock is waited for. */
export interface CheckedHandler<Params, Context, Value> {
  check(params: Params): void;
  run: Handler<Params, Context, Value>;
}

export type Handlers<Names extends MethodName> = {
  [Name in Names]: Methods[Name]['lock'] extends 'session'
    ?
        | Handler<ValidParams<Name>, LockedSessionContext, Result<Name>>
        | CheckedHandler<ValidParams<Name>, LockedSessionContext, Result<Name>>
    : Handler<ValidParams<Name>, HandlerContext, Result<Name>>;
};

/** Some of the handlers, with their types from the table. */
export function handle<Names extends MethodName>(handlers: Handlers<Names>): Handlers<Names> {
  return handlers;
}

/** A Session as it is stored, without loading it. */
export async function storedSession({ services }: HostCore, sessionId: string): Promise<SessionRow> {
  const row = await services.store.read.get('sessions', sessionId);
  if (!row) throw notFound('Session', sessionId);
  return row;
}

/** A Project, as that Session of it sees it. */
export async function projectFor(
  host: HostCore,
  projectId: string,
  sessionId: string | undefined,
): Promise<SessionProject> {
  const project = await storedProject(host, projectId);
  if (sessionId === undefined) return project;
  const { session } = await storedSession(host, sessionId);
  if (session.projectId !== projectId)
    throw new TroupeError('invalid_params', 'That Session is of another Project.');
  return session.agentOf
    ? projectFor(host, projectId, session.agentOf.sessionId)
    : inWorktree(project, session.worktree);
}

export async function storedProject({ services }: HostCore, projectId: string): Promise<Project> {
  const project = await services.store.read.get('projects', projectId);
  if (!project) throw notFound('Project', projectId);
  return project;
}
