import { randomUUID } from 'node:crypto';
import { readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { hasSessions, projectAt } from '../../store/queries.ts';
import { dropServerEntries } from '../../store/server-grants.ts';
import { isGone } from '../../tools/project-folder.ts';
import type { HostCore } from '../core.ts';
import { handle, projectFor, storedProject } from './handler.ts';
import { defaultPageSize } from './paging.ts';

export const projectHandlers = handle({
  async 'projects.listDirectories'({ path: given }, { host }) {
    const path = await realDirectory(given ?? host.environment.hostEnv.HOME ?? homedir());
    const children = await readdir(path, { withFileTypes: true }).catch((error) => {
      throw new TroupeError('permission_denied', `${path} can't be read: ${causeOf(error)}`);
    });
    const entries = [];
    for (const child of children.sort((a, b) => a.name.localeCompare(b.name))) {
      const entry = { name: child.name, path: join(path, child.name) };
      const target = child.isSymbolicLink() ? await stat(entry.path).catch(() => child) : child;
      if (target.isDirectory()) entries.push(entry);
    }
    return { path, parentPath: path === dirname(path) ? undefined : dirname(path), entries };
  },

  async 'projects.register'(params, { host }) {
    const { store, clock } = host.services;
    const workDir = await realDirectory(params.workDir);
    return withProjects(host, async () => {
      const known = await projectAt(store.read, workDir);
      if (known) return known;
      const now = clock.now();
      const displayName = basename(workDir) || workDir;
      const project = { projectId: randomUUID(), displayName, workDir, createdAt: now, updatedAt: now };
      await store.batch.put('projects', project).done;
      return project;
    });
  },

  'projects.list': async (_, { host }) =>
    (await host.services.store.read.all('projects')).map((it) =>
      isGone(it.workDir) ? { ...it, isGone: true } : it,
    ),

  async 'projects.relocate'({ projectId, workDir: given }, { host }) {
    const [workDir, { relocate }] = await Promise.all([
      realDirectory(given),
      import('../projects/relocate.ts'),
    ]);
    return withProjects(host, async () => relocate(host, await storedProject(host, projectId), workDir));
  },

  async 'projects.readUnagreed'({ projectId }, { host }) {
    const [{ trust }, project] = [host.environment, await storedProject(host, projectId)];
    const difference = trust.unagreed(project, () => host.environment.knownSecrets());
    return { ...difference, trusted: trust.isTrusted(project) };
  },

  async 'projects.setTrust'({ projectId, trusted, fingerprint }, { host }) {
    const { store, clock } = host.services;
    if (host.environment.trust.areRootsFinal) {
      throw new TroupeError(
        'permission_denied',
        'The app that embeds this Host decides which Projects are trusted.',
      );
    }
    const stored = await storedProject(host, projectId);
    const project = { ...stored, trusted, updatedAt: clock.now() };
    const { trust } = host.environment;
    const agreed = trusted
      ? trust.agreeToAll(stored, () => host.environment.knownSecrets(), fingerprint)
      : undefined;
    trust.note(project, trusted);
    await store.batch.put('projects', project).done;
    await trust.onChange();
    return { ...project, agreed };
  },

  async 'projects.remove'({ projectId }, { host }) {
    const { store } = host.services;
    const project = await storedProject(host, projectId);
    await store.settled();
    if (await hasSessions(store.read, projectId)) {
      throw new TroupeError(
        'conflict',
        'The Project still has Sessions, perhaps archived ones. Delete them first.',
      );
    }
    // Its notes and learned skills stay on disk: a person may have written in them.
    await dropServerEntries(store.batch, projectId).delete('projects', projectId).done;
    host.environment.trust.drop(project);
    await host.features.mcp.dropProject(projectId);
    return {};
  },

  async 'projects.findFiles'({ projectId, sessionId, query, limit = defaultPageSize }, { host }) {
    const { workDir } = await projectFor(host, projectId, sessionId);
    return (await import('../projects/find-files.ts')).findFiles(workDir, query, limit);
  },

  async 'projects.diff'({ projectId, sessionId }, { host }) {
    const { workDir } = await projectFor(host, projectId, sessionId);
    return (await import('../projects/diff.ts')).projectDiff(workDir, host.services);
  },
});

/** One at a time, so that a directory gets one id and a Project is not removed under a new Session. */
export function withProjects<Result>(
  { locks, sessions }: HostCore,
  task: () => Promise<Result>,
): Promise<Result> {
  // No Session has the empty id.
  return locks.hold('', task).finally(() => sessions.listChanges.note());
}

function causeOf(error: unknown): string {
  const causes: Record<string, string> = {
    ENOENT: 'nothing has that name.',
    ENOTDIR: 'a part of that path is a file.',
    EACCES: 'you have no permission to open it.',
    EPERM: 'you have no permission to open it.',
    ELOOP: 'its links lead in a circle.',
    ENAMETOOLONG: 'that name is too long.',
  };
  return causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error);
}

async function realDirectory(path: string): Promise<string> {
  if (!isAbsolute(path)) {
    throw new TroupeError(
      'invalid_params',
      `Give an absolute path on the Host's machine, not ${JSON.stringify(path)}.`,
    );
  }
  try {
    const real = await realpath(path);
    if ((await stat(real)).isDirectory()) return real;
  } catch (error) {
    throw new TroupeError('invalid_params', `${path} is no directory: ${causeOf(error)}`);
  }
  throw new TroupeError('invalid_params', `${path} is no directory.`);
}
