import type { Command } from 'commander';
import { declare, json } from './declare.ts';

export function declareMemory(memory: Command): void {
  const load = () => import('../memory.ts');
  declare(memory, 'list', "this directory's notes", load).option(...json);
  declare(memory, 'show', 'print a whole note', load)
    .argument('<id>')
    .option(...json);
  declare(memory, 'remember', 'write a note, and print the path of its file', load)
    .argument('<text...>')
    .option(...json);
  declare(memory, 'forget', 'delete a note', load).argument('<id>');
  declare(memory, 'proposals', 'what the model wants remembered, in full', load).option(...json);
  declare(memory, 'approve', 'make a note of a proposal', load).argument('<fingerprint>');
  declare(memory, 'reject', 'delete a proposal', load).argument('<fingerprint>');
}
