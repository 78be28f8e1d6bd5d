import { RelayTransport } from '../../../src/client/index.ts';
import { openRelay } from '../../relay/world.ts';
import type { Tour } from '../tour.ts';

export const tour: Tour = async ({ ask }) => {
  await RelayTransport.pair((await ask('devices.pair', { relayUrl: (await openRelay()).url })).link);
  const { clients } = await ask('devices.list');
  await ask('devices.revoke', { clientId: clients[0].clientId });
};
