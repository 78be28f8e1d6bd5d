import { z } from 'zod';
import { id, paging } from '../common.ts';
import { limits } from '../limits.ts';
import { project } from '../session.ts';
import { nothing, read, write } from './declare.ts';

/** A Session may work in a worktree, which has other files than the Project's own folder. */
const inSession = { sessionId: id.optional() };

/** A Project's own files that differ from what was agreed to, and how, with secrets hidden. */
const difference = z.object({ paths: z.array(z.string()), diff: z.string(), fingerprint: z.string() });

export const projectMethods = {
  'projects.listDirectories': read({
    doc: "The directories in one of the Device's directories, by default its user's home.",
    args: ['path'],
    params: { path: z.string().min(1).optional() },
    result: z.object({
      path: z.string(),
      parentPath: z.string().optional(),
      entries: z.array(z.object({ name: z.string(), path: z.string() })),
    }),
  }),
  'projects.register': write({
    doc: 'Registers a directory by its absolute path. One directory has one id, however it is spelled.',
    ownLock: 'The Projects, once the folder is resolved, since a disk may be slow.',
    args: ['workDir'],
    params: { workDir: z.string().min(1) },
    result: project,
  }),
  'projects.list': read({ doc: 'Every Project.', params: {}, result: z.array(project) }),
  'projects.readUnagreed': read({
    doc: "What of a Project's own config, MCP servers, extensions and `allowed-tools` does not count, since nobody has agreed to it.",
    args: ['projectId'],
    params: { projectId: id },
    result: difference.extend({
      /** Whether the Project is trusted, by an answer or by `trustedProjectRoots`. Absent until either says. */
      trusted: z.boolean().optional(),
    }),
  }),
  'projects.setTrust': write({
    doc: "Says whether a Project's own config, MCP servers, extensions and `allowed-tools` count. A yes is for them as they are now, and a `conflict` if that is not the `fingerprint` that `readUnagreed` gave. A no holds under `trustedProjectRoots` too. A Run that waits for this answer goes on.",
    lock: 'projects',
    args: ['projectId', 'trusted'],
    params: { projectId: id, trusted: z.boolean(), fingerprint: z.string().optional() },
    result: project.extend({
      /** After a yes: what was new in it. */
      agreed: difference.optional(),
    }),
  }),
  'projects.relocate': write({
    doc: 'Points a Project at its new place. Its Sessions, notes, grants and checkpoints follow, and its trust does not. A Project that is registered there becomes part of it, if the old folder is gone. A `conflict` while a Session of either is busy.',
    ownLock: 'The Projects, once the folder is resolved, since a disk may be slow.',
    args: ['projectId', 'workDir'],
    params: { projectId: id, workDir: z.string().min(1) },
    result: z.object({
      project,
      /** The Project that was registered there, and is no more. */
      mergedProjectId: id.optional(),
      /** The commands of the jobs that had to be ended. */
      endedJobs: z.array(z.string()),
    }),
  }),
  'projects.remove': write({
    doc: 'Forgets a Project, and leaves its files and its notes. A `conflict` while it has Sessions.',
    lock: 'projects',
    args: ['projectId'],
    params: { projectId: id },
    result: nothing,
  }),
  'projects.findFiles': read({
    doc: "The Project's files whose paths best match a fuzzy query, less those that git ignores. In a large Project a query may use a list that is up to 30 s old, which an empty query renews. With a `sessionId`, those where that Session works.",
    args: ['projectId'],
    params: { projectId: id, ...inSession, query: z.string().max(limits.nameLength), limit: paging.limit },
    result: z.object({
      paths: z.array(z.string()),
      /** The Project has more files than were looked at. */
      truncated: z.boolean(),
    }),
  }),
  'projects.diff': read({
    doc: "The working tree's uncommitted changes, new files included, whatever made them. With a `sessionId`, those where that Session works.",
    args: ['projectId'],
    params: { projectId: id, ...inSession },
    result: z.object({
      isRepository: z.boolean(),
      files: z.array(
        z.object({
          path: z.string(),
          status: z.enum(['added', 'modified', 'deleted']),
          /** Names both sides of its diff, for `sessions.commit`. A file whose diff is left out has none. */
          version: z.string().optional(),
        }),
      ),
      diff: z.string(),
      truncated: z.boolean(),
    }),
  }),
};
