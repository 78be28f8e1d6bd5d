import { checkout } from '../../support/worktrees.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host: { projectId, workDir }, ask, askAll }) => {
  const main = checkout(workDir);
  main.put('committed.txt', 'one');
  main.commit();
  const { id: sessionId, worktree } = await ask('sessions.create', {
    projectId,
    sessionId: 'tree',
    worktree: true,
    settings: { permissionMode: 'full-access' },
  });
  checkout(worktree.root).put('loose.txt', 'two');
  main.git('config', 'user.name', 'Person');
  main.git('config', 'user.email', 'person@example.invalid');
  const [{ path, version }] = (await ask('projects.diff', { projectId, sessionId })).files;
  await ask('sessions.commit', {
    sessionId,
    requestId: 'commit',
    message: 'Two',
    files: [{ path, version }],
  });
  await askAll('sessions.readWorktree sessions.mergeWorktree sessions.delete', { sessionId });
};
