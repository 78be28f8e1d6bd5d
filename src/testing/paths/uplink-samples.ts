import type { uplinkMachine } from '../../machines/uplink.ts';
import type { Samples } from './sample.ts';

export const uplink: Samples<typeof uplinkMachine> = {
  starts: { uplink: undefined },
  events: () => [
    { type: 'relay.wanted' },
    { type: 'relay.unwanted' },
    { type: 'link.made' },
    { type: 'link.lost', error: 'The connection through the relay was lost. Try again.' },
  ],
  allows: ({ context }, { type }) => type !== 'link.lost' || context.failures < 2,
};
