import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host: { projectId }, ask }) => {
  const registrationId = 'gemini';
  const added = await ask('registrations.upsert', { registrationId, command: 'gemini', args: ['--acp'] });
  const change = { registrationId, enabled: false, expectedRevision: added.revision };
  const { revision } = await ask('registrations.setEnabled', change);
  await ask('registrations.list');
  await ask('registrations.listRunning', { projectId });
  await ask('registrations.remove', { registrationId, expectedRevision: revision });
};
