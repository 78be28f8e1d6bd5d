import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host, ask, askAll }) => {
  const steps = [{ id: 'ship', prompt: 'Ship it.', approval: true }];
  const { runId } = await ask('workflows.start', { requestId: 'tour', definition: { name: 'tour', steps } });
  await askAll('workflows.pause workflows.list workflows.resume workflows.stop runs.await workflows.get', {
    runId,
  });
  await ask('catalog.workflows', { projectId: host.projectId });
};
