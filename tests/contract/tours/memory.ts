import { call } from '../../support/requests.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host: { projectId }, ask, askAll }) => {
  for (const text of ['One.', 'Two.']) {
    await ask('runs.await', await ask('runs.startTool', { inputId: text, ...call('remember', { text }) }));
  }
  const [first, second] = await ask('memory.listProposals', { projectId });
  await ask('memory.approveProposal', { projectId, fingerprint: first.fingerprint });
  await ask('memory.rejectProposal', { projectId, fingerprint: second.fingerprint });
  const { noteId } = await ask('memory.remember', { projectId, text: 'Three.' });
  await askAll('memory.list memory.read memory.forget', { projectId, noteId });
};
