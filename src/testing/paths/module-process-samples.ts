import type { moduleProcessMachine } from '../../machines/module-process.ts';
import type { Samples } from './sample.ts';

export const moduleProcess: Samples<typeof moduleProcessMachine> = {
  starts: { process: {} },
  events: () => [
    { type: 'call.started' },
    { type: 'calls.ended' },
    { type: 'retire.requested' },
    { type: 'process.lost' },
    { type: 'process.ended', gone: true },
    { type: 'process.ended', gone: false },
  ],
};
