import { Command, Option } from 'commander';
import { build } from '../contract/build.ts';
import { efforts, permissionModes } from '../contract/settings.ts';
import type { PrintOptions } from './print/print.ts';

/** Parses the arguments and runs their command, whose code is loaded only then. */
export async function runCommand(args: string[]): Promise<void> {
  const program = new Command('troupe')
    .description('A coding agent whose work outlives the terminal.')
    .usage('-p "prompt" [options]\n       troupe <command>')
    .version(build.version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see what it takes.')
    .exitOverride();

  program
    .command('demo')
    .description('watch a scripted model fix a failing test; needs no key')
    .action(async () => (await import('./hosting/demo/demo.ts')).demo());
  declare(program, 'acp', 'serve an editor over the Agent Client Protocol', () => import('./acp/acp.ts'));
  declareAuth(program.command('auth').description("keep providers' keys"));
  declareSessions(program.command('sessions').description('list, read, search and delete Sessions'));
  declareDaemon(program.command('daemon').description('start, stop and inspect the Host'));
  declare(
    program,
    'trust',
    "let this directory's own .troupe/config.json count",
    () => import('./trust.ts'),
  ).option('--revoke', 'ignore it again');
  declare(program, 'doctor', 'check the set-up', () => import('./doctor.ts')).option(...json);
  declarePrint(program);

  await program.parseAsync(joinPrompt(args), { from: 'user' });
}

const profile = ['--profile <name>', 'use another profile, with its own Host, Sessions and keys'] as const;
const json = ['--json', 'print JSON'] as const;

/** A command's code: it takes the options, then the arguments. */
type Handler = (options: never, ...args: never[]) => Promise<void>;

/** Declares a command that is run by the export of `load` with the command's name. */
function declare<Name extends string>(
  parent: Command,
  name: Name,
  description: string,
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
): Command {
  const command = parent.command(name).description(description);
  return command.option(...profile).action(async () => {
    const handler: Handler = (await load())[name];
    await handler(command.optsWithGlobals() as never, ...(command.processedArgs as never[]));
  });
}

function declareAuth(auth: Command): void {
  const load = () => import('./auth.ts');
  declare(auth, 'login', 'keep a key, typed unseen or piped in', load).argument('[provider]');
  declare(auth, 'logout', 'forget a key', load).argument('<provider>');
  declare(auth, 'list', 'the providers, and where each key comes from', load).option(...json);
}

function declareSessions(sessions: Command): void {
  const load = () => import('./sessions/sessions.ts');
  const here = ['--here', "only this directory's"] as const;
  const limit = ['-n, --limit <count>', 'at most this many', '20'] as const;
  declare(sessions, 'list', 'the most recently active first', load)
    .option(...here)
    .option('--archived', 'the archived ones instead')
    .option(...limit)
    .option(...json);
  declare(sessions, 'show', 'print a whole conversation', load)
    .argument('<id>')
    .option(...json);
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
  declare(sessions, 'delete', 'delete Sessions for good', load).argument('<id...>');
}

function declareDaemon(daemon: Command): void {
  const load = () => import('./hosting/daemon.ts');
  const force = ['--force', 'stop its Runs and jobs first, if it is busy'] as const;
  declare(daemon, 'start', 'start the Host, unless it runs', load).option('--foreground', 'in this process');
  declare(daemon, 'stop', 'stop the Host', load).option(...force);
  declare(daemon, 'restart', 'stop it, and start another', load).option(...force);
  declare(daemon, 'status', 'whether it runs; exits 1 if not', load).option(...json);
  declare(daemon, 'logs', "print the Host's log", load);
}

function declarePrint(program: Command): void {
  const refuseFlags = (): void => {
    const flag = program.options.find(
      (option) => option.attributeName() !== 'profile' && option.attributeName() in program.opts(),
    );
    if (flag) program.error(`error: ${flag.long} goes with -p "prompt", and no command.`);
  };
  program
    .option('-p, --prompt [text]', 'do one job in this directory; piped input is added to the text')
    .option('-c, --continue', "go on in this directory's latest Session")
    .addOption(new Option('-s, --session <id>', 'go on in that Session').conflicts('continue'))
    .option('--provider <name>', 'see `troupe auth list`')
    .option('--model <name>', "by default, the provider's own")
    .option('--effort <level>', efforts.join(', '))
    .option('--permission-mode <mode>', permissionModes.join(', '))
    .option('--json', "print JSON Lines, which end with the Run's result")
    .option(...profile)
    .helpCommand(true)
    .allowExcessArguments()
    .hook('preSubcommand', refuseFlags)
    .action(async (options: PrintOptions) => {
      const words = program.args;
      if (options.prompt !== undefined) return (await import('./print/print.ts')).print(options, words);
      if (words[0])
        program.error(`error: unknown command ${JSON.stringify(words[0])}. For a prompt, use -p.`);
      refuseFlags();
      program.outputHelp();
    });
}

/** A prompt may start with a dash, as a list does. Its spaces show that it is no flag. */
function joinPrompt(args: string[]): string[] {
  const at = args.findIndex((arg) => arg === '-p' || arg === '--prompt');
  const text = args[at + 1] ?? '';
  return at >= 0 && /^-[^=\s]*\s/.test(text) ? args.toSpliced(at, 2, `--prompt=${text}`) : args;
}
