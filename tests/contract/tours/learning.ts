import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host, ask, askAll }) => {
  host.model.script({ text: '---\nname: toured\ndescription: For a tour.\n---\nLook around.' });
  const { lessonId, runId } = await ask('learning.review', { requestId: 'learn' });
  await ask('runs.await', { runId });
  const { draft } = await ask('learning.get', { lessonId });
  await ask('learning.trust', { lessonId, fingerprint: draft.fingerprint });
  await askAll('learning.list learning.awaitChange');
  await askAll('learning.promote learning.rollback learning.disable learning.reject', { lessonId });
};
