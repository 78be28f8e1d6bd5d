import { sessionSizes } from '../../store/room.ts';
import { handle } from './handler.ts';

export const diskHandlers = handle({
  async 'host.readDiskUse'(_, { host }) {
    const { readDiskUse } = await import('../disk/use.ts');
    const sizes = await sessionSizes(await host.services.store.read.slow());
    const sessions = sizes.map((it) => ({ ...it, archived: it.archived === 1 }));
    return { ...(await readDiskUse(host)), sessions };
  },
  'host.backup': async ({ path }, { host }) => ({
    path: await (await import('../disk/backup.ts')).backUp(host, path),
  }),
});
