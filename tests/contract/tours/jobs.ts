import { call } from '../../support/requests.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ ask, askAll }) => {
  const start = call('bash', { command: 'echo up; sleep 60', background: true });
  await ask('runs.await', await ask('runs.startTool', { inputId: 'job', ...start }));
  await askAll('jobs.read jobs.stop jobs.read jobs.list', (await ask('jobs.list'))[0]);
};
