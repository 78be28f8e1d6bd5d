import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareAgents(agents: Command): void {
  const load = () => import('../agents.ts');
  declare(agents, 'list', 'the registered agents', load).option(...json);
  declare(agents, 'add', 'register one, as in: troupe agents add gemini -- gemini --acp', load)
    .argument('<name>')
    .argument('<command>')
    .argument('[args...]')
    .option('--description <text>', 'what it is good for, as the model is told')
    .option(
      '--env <NAME=value>',
      'a variable for it, which is stored: never a key',
      (pair: string, pairs: string[] = []) => [...pairs, pair],
    )
    .option('--replace', 'take the place of one with that name');
  declare(agents, 'enable', 'let it take turns again', load).argument('<name>');
  declare(agents, 'disable', 'keep it, but give it no new turn', load).argument('<name>');
  declare(agents, 'remove', 'forget it', load).argument('<name>');
}
