import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareLearning(learning: Command): void {
  const load = () => import('../learning.ts');
  declare(learning, 'review', 'have the model draft a skill from a Session, and print it', load)
    .argument('[session]', "by default this directory's latest")
    .option(...json);
  declare(learning, 'list', 'every lesson, oldest first', load)
    .option('--here', "only this directory's")
    .option(...json);
  const ofLesson = [
    ['show', 'print a whole lesson'],
    ['trust', 'put a lesson to use in its Project'],
    ['promote', 'move an active lesson to your own skills'],
    ['disable', 'take a lesson out of use'],
    ['rollback', 'go back from promoted to active, or from active to ready'],
    ['reject', 'end a lesson that is not in use'],
  ] as const;
  for (const [name, description] of ofLesson) {
    const command = declare(learning, name, description, load).argument('<id>');
    if (name === 'trust') command.argument('<fingerprint>', 'as `show` prints it');
    command.option(...json);
  }
}
