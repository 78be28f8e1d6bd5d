import { call, calling } from '../support/requests.ts';

export const spawning = (taskName: string, more = {}) =>
  call('agent_spawn', { taskName, objective: `Do ${taskName}.`, ...more });
export const inBackground = { background: true };
export const writing = calling(call('write', { path: 'a', content: 'x' }));
export const held = { hold: true };
