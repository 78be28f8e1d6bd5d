import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareAuth(auth: Command): void {
  const load = () => import('../auth.ts');
  declare(auth, 'login', 'keep a key, typed unseen or piped in', load).argument('[provider]');
  declare(auth, 'logout', 'forget a key', load).argument('<provider>');
  declare(auth, 'list', 'the providers, and where each key comes from', load).option(...json);
}

export function declareDaemon(daemon: Command): void {
  const load = () => import('../hosting/daemon.ts');
  const force = ['--force', 'even if it is busy, paused or hung'] as const;
  declare(daemon, 'start', 'start the Host, unless it runs', load).option('--foreground', 'in this process');
  declare(daemon, 'stop', 'stop the Host', load).option(...force);
  declare(daemon, 'restart', 'stop it, and start another', load)
    .option(...force)
    .option('--new-token', 'and lock out every page and client that has the old token');
  declare(daemon, 'status', 'whether it runs and answers; exits 1 if not', load).option(...json);
  declare(daemon, 'logs', "print the Host's log", load);
}

export function declareProjects(projects: Command): void {
  const load = () => import('../projects.ts');
  declare(projects, 'list', "every Project's folder, and whether it is gone", load).option(...json);
  declare(projects, 'relocate', 'point a Project that was moved at its new place', load)
    .argument('<from>', 'the folder that it was in, or its id')
    .argument('[to]', 'by default, this directory')
    .option(...json);
}
