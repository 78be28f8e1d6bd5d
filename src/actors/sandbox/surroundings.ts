import type { Env } from '../../contract/common.ts';
import { shellEnvironment } from '../../tools/environment.ts';
import { isSandboxed } from '../../tools/sandbox/describe.ts';
import type { SharedSandbox } from '../../tools/sandbox/layout.ts';
import type { RunIdentity } from '../authority.ts';
import type { SessionParts } from '../session-parts.ts';

/** What a Run's commands get, before a sandbox leaves any of it out. */
export function commandEnvironment({ session, authority }: RunIdentity<SessionParts>): Env {
  const { environment } = session.services;
  const { hostEnv } = environment;
  return shellEnvironment(authority.env, hostEnv, environment.secrets(authority.env), {
    ...environment.variables(),
    ...hookVariablesOf(session),
  });
}

export function hookVariablesOf({ root, services }: SessionParts): Env | undefined {
  return services.hookVariables.get(root.journal.row.incarnation);
}

export function sharedSandbox({ root, project, services }: SessionParts): SharedSandbox {
  return services.sandboxes.of(root.id, project.projectId, (links) =>
    root.feed.announce({ type: 'links_changed', links }),
  );
}

/** Nothing where the Session's commands run in no sandbox, and so use this machine's own. */
export async function tempDirOf(session: SessionParts): Promise<string | undefined> {
  const { environment } = session.services;
  const mode = session.settings.current().permissionMode;
  if (!(await isSandboxed(environment.config(), mode, environment.hostEnv))) return undefined;
  return sharedSandbox(session).tempDir();
}
