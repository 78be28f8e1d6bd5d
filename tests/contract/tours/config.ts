import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ host, ask, askAll }) => {
  await askAll('config.readEffective config.reload hooks.list catalog.models', { projectId: host.projectId });
  await askAll('catalog.try catalog.save', { provider: 'scripted' });
  host.model.script({ text: 'OK' });
  await ask('catalog.probe', { requestId: 'probe' });
};
