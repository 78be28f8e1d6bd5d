import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareDaemon(daemon: Command): void {
  const load = () => import('../hosting/daemon.ts');
  const force = ['--force', 'stop its Runs and jobs first, if it is busy'] as const;
  declare(daemon, 'start', 'start the Host, unless it runs', load).option('--foreground', 'in this process');
  declare(daemon, 'stop', 'stop the Host', load).option(...force);
  declare(daemon, 'restart', 'stop it, and start another', load)
    .option(...force)
    .option('--new-token', 'and lock out every page and client that has the old token');
  declare(daemon, 'status', 'whether it runs; exits 1 if not', load).option(...json);
  declare(daemon, 'logs', "print the Host's log", load);
}
