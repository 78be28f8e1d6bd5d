import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareAuth(auth: Command): void {
  const load = () => import('../auth.ts');
  declare(auth, 'login', 'keep a key, typed unseen or piped in', load).argument('[provider]');
  declare(auth, 'logout', 'forget a key', load).argument('<provider>');
  declare(auth, 'list', 'the providers, and where each key comes from', load).option(...json);
}
