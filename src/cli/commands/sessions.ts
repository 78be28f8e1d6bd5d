import { type Command, Option } from 'commander';
import { permissionModes } from '../../contract/settings.ts';
import { addDir, allow, collect, declare, json, maxCost, maxTurns, wait } from './declare.ts';

export function declareSessions(sessions: Command): void {
  const load = () => import('../sessions/sessions.ts');
  const here = ['--here', "only this directory's"] as const;
  const limit = ['-n, --limit <count>', 'at most this many', '20'] as const;
  declare(sessions, 'list', 'the most recently active first', load)
    .option(...here)
    .option('--archived', 'the archived ones instead')
    .option(...limit)
    .option(...json);
  declare(
    sessions,
    'inbox',
    'those that wait, have ended unseen or work',
    () => import('../sessions/inbox.ts'),
  )
    .option('--mark-seen', 'then take the ended ones off the list')
    .option(...json);
  declare(sessions, 'show', 'print a whole conversation', load)
    .argument('<id>')
    .option('--timeline', 'what its actors did instead: their tree, spans and transitions')
    .addOption(
      new Option('-n, --limit <count>', 'the timeline of this many turns, the newest (default: 20)').implies({
        timeline: true,
      }),
    )
    .addOption(
      new Option('--run <id>', 'the timeline of this turn').implies({ timeline: true }).conflicts('limit'),
    )
    .option(...json);
  declare(
    sessions,
    'continue',
    'go on from a turn that failed, was stopped or is unknown, and print as -p does',
    async () => ({
      continue: (await import('../print/print.ts')).continueRun,
    }),
  )
    .argument('<id>', "the Session's")
    .option('--provider <name>', 'see `troupe auth list`')
    .option('--model <name>', "by default, the Session's")
    .option('--permission-mode <mode>', permissionModes.join(', '))
    .option(...maxTurns)
    .option(...maxCost)
    .option(...allow)
    .option(...addDir)
    .option(...wait)
    .option('--json', "print JSON Lines, which end with the turn's result");
  declare(sessions, 'search', 'find plain text in conversations', load)
    .argument('<text...>')
    .option(...here)
    .addOption(new Option('--session <id>', 'only in this Session').conflicts('here'))
    .option(...limit)
    .option(...json);
  declare(sessions, 'export', 'print a whole conversation as a document', load)
    .argument('<id>')
    .addOption(new Option('--format <format>').choices(['markdown', 'json']).default('markdown'))
    .addOption(new Option('--json', 'the same as --format json').implies({ format: 'json' }));
  declareUndo(sessions);
  declare(
    sessions,
    'merge',
    "bring a Session's worktree into its Project",
    () => import('../sessions/worktrees.ts'),
  )
    .argument('<id>')
    .option(...json);
  declare(sessions, 'delete', 'delete Sessions for good', load)
    .argument('<id...>')
    .option('--discard-worktree', 'also where their worktrees hold unmerged work');
  declare(
    sessions,
    'prune',
    'show what takes room, or delete old Sessions',
    () => import('../sessions/prune.ts'),
  )
    .option('--older-than <days>', 'delete those that were last active this long ago')
    .option('--archived', 'delete only archived ones')
    .option(...here)
    .option('--dry-run', 'only list them')
    .option('-y, --yes', 'do not ask')
    .option(...json);
}

function declareUndo(sessions: Command): void {
  const load = () => import('../sessions/undo.ts');
  const id = ['[id]', "by default, this directory's latest Session"] as const;
  declare(sessions, 'changes', 'the files that a Session changed, and the call that changed each', load)
    .argument(...id)
    .argument('[file]', 'only this one, with its diff')
    .option('--diff', 'with the diffs')
    .option('--run <id>', 'only what this turn changed')
    .option(...json);
  for (const [name, about, files] of [
    [
      'undo',
      'undo the last turn with its files, or some files alone',
      'undo these, and keep the conversation',
    ],
    ['redo', 'bring back what an undo took', 'bring back these, which were undone alone'],
  ] as const) {
    declare(sessions, name, about, load)
      .argument(...id)
      .argument('[files...]', files)
      .option('--dry-run', 'only say what it would do')
      .option(
        '--choose <file>',
        'take it although somebody else may have changed it; repeat for more',
        collect,
      )
      .option('-y, --yes', 'do not ask, even at a terminal')
      .option(...json);
  }
}
