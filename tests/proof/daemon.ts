import { join } from 'node:path';
import { profilePaths, readDescriptor } from '../../src/transport/profile.ts';
import type { createCli } from '../support/cli.ts';
import { until } from './settle.ts';

/** The built daemon as this process's own child, so that it can be signalled and its end seen. */
export async function startDaemon(cli: ReturnType<typeof createCli>, built: { dir: string }) {
  const daemon = cli.launch(process.execPath, [join(built.dir, 'daemon.js')]);
  const paths = profilePaths({ homeDir: cli.homeDir, profile: 'default' });
  await until(
    'A daemon starts',
    () => readDescriptor(paths)?.pid === daemon.child.pid,
    () => daemon.seen,
  );
  return daemon;
}
