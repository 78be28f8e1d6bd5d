import { type Command, Option } from 'commander';
import { efforts, permissionModes } from '../../contract/settings.ts';
import { nearName } from '../../contract/unknown-keys.ts';
import type { PrintOptions } from '../print/print.ts';
import { addDir, allow, collect, maxCost, maxTurns, profile, wait } from './declare.ts';

/** These may also stand before a command. */
const shared = ['profile', 'ssh', 'sshTroupe'];

/** These belong to one job, which the terminal UI is not. */
const jobOnly = ['json', 'outputSchema'];

/** What `troupe` does with no command. */
export function declareRoot(program: Command): void {
  const refuseFlags = (): void => {
    const flag = program.options.find(
      (option) => !shared.includes(option.attributeName()) && option.attributeName() in program.opts(),
    );
    if (flag) program.error(`error: ${flag.long} goes with plain troupe or -p "prompt", and no command.`);
  };
  program
    .option('-p, --prompt [text]', 'do one job in this directory; piped input is added to the text')
    .option('-c, --continue', "go on in this directory's latest Session")
    .addOption(new Option('-s, --session <id>', 'go on in that Session').conflicts('continue'))
    .addOption(
      new Option('--worktree', 'start in a git worktree and branch of its own').conflicts([
        'continue',
        'session',
      ]),
    )
    .option('--provider <name>', 'see `troupe auth list`')
    .option('--model <name>', "by default, the provider's own")
    .option('--effort <level>', efforts.join(', '))
    .option('--permission-mode <mode>', permissionModes.join(', '))
    .option('--until <command>', 'work until that command passes, such as "npm test"')
    .option(...maxTurns)
    .option(...maxCost)
    .option(...allow)
    .option(...addDir)
    .option('--image <file>', 'send an image with the prompt; may be repeated', collect)
    .option('--output-schema <file>', 'answer with JSON that meets the JSON Schema in that file')
    .option(...wait)
    .option('--json', "print JSON Lines, which end with the turn's result")
    .option(...profile)
    .helpCommand(true)
    .allowExcessArguments()
    .hook('preSubcommand', refuseFlags)
    .action(async (options: PrintOptions) => {
      const words = program.args;
      if (options.prompt !== undefined) return (await import('../print/print.ts')).print(options, words);
      refuseUnknownCommand(program, words);
      const flag = program.options.find(
        (it) => jobOnly.includes(it.attributeName()) && it.attributeName() in options,
      );
      if (flag) program.error(`error: ${flag.long} goes with -p "prompt".`);
      if (options.wait) program.error('error: --wait goes with -p "prompt". The terminal UI always waits.');
      await (await import('../tui/tui.ts')).tui(options, words.join(' '));
    });
}

/** A bare word may be a slip, or another program's command, and must not be paid for as a prompt. */
function refuseUnknownCommand(program: Command, words: string[]): void {
  const [first = ''] = words;
  const followsDashes = process.argv.at(-words.length - 1) === '--';
  if (!/^[\w:-]+$/.test(first) || followsDashes) return;
  const near = nearName(first, ['help', ...program.commands.map((command) => command.name())]);
  const guess = near ? ` Did you mean "${near}"?` : '';
  program.error(
    `error: unknown command "${first}".${guess} For a prompt, quote a sentence, put -- before it, or use -p.`,
  );
}

/** A prompt may start with a dash, as a list does. Its spaces show that it is no flag. */
export function joinPrompt(args: string[]): string[] {
  const at = args.findIndex((arg) => arg === '-p' || arg === '--prompt');
  const text = args[at + 1] ?? '';
  return at >= 0 && /^-[^=\s]*\s/.test(text) ? args.toSpliced(at, 2, `--prompt=${text}`) : args;
}
