import { Command } from 'commander';
import { build } from '../contract/build.ts';
import { declareConfig } from './commands/config.ts';
import { declare, json } from './commands/declare.ts';
import {
  declareAgents,
  declareLearning,
  declareMcp,
  declareMemory,
  declareWorkflows,
} from './commands/extending.ts';
import { declareAuth, declareDaemon, declareProjects } from './commands/host.ts';
import { declareRemote, declareSsh } from './commands/remote.ts';
import { declareRoot, joinPrompt } from './commands/root.ts';
import { declareSessions } from './commands/sessions.ts';
import { aimHintsAt } from './hosting/hint.ts';
import { checkVariableNames } from './variables.ts';

/** Parses the arguments and runs their command, whose code is loaded only then. */
export async function runCommand(args: string[]): Promise<void> {
  await createProgram().parseAsync(joinPrompt(args), { from: 'user' });
}

export function createProgram(): Command {
  const program = new Command('troupe')
    .description('A coding agent whose work outlives the terminal.')
    .usage('["prompt"] [options]\n       troupe -p "prompt" [options]\n       troupe <command>')
    .version(build.version)
    .enablePositionalOptions()
    .showHelpAfterError('Add --help to see what it takes.')
    .hook('preAction', (_, command) => {
      aimHintsAt(command.optsWithGlobals());
      checkVariableNames(process.env, command.optsWithGlobals());
    })
    .exitOverride();

  program
    .command('demo')
    .description('watch a scripted model fix a failing test; needs no key')
    .action(async () => (await import('./hosting/demo/demo.ts')).demo());
  declare(program, 'web', 'open the web UI in a browser', () => import('./hosting/web.ts'))
    .option('--no-open', 'only print its link')
    .option('--session <id>', 'open it at this Session');
  declare(program, 'acp', 'serve an editor over the Agent Client Protocol', () => import('./acp/acp.ts'));
  declareAuth(program.command('auth').description("keep providers' keys"));
  declareSessions(program.command('sessions').description('list, read, search and delete Sessions'));
  declareProjects(program.command('projects').description('list Projects, and follow one that was moved'));
  declareConfig(program.command('config').description('read and change the config'));
  declareMcp(program.command('mcp').description('list, add and remove MCP servers'));
  declareAgents(program.command('agents').description('register outside ACP agents'));
  declareWorkflows(program.command('workflows').description("list and run a Project's workflows"));
  declareMemory(program.command('memory').description("a Project's notes, and what the model proposes"));
  declareLearning(program.command('learning').description('skills that the model drafted'));
  declareRemote(program);
  declare(
    program,
    'proxy',
    "pipe the Host's frames over stdio, for --ssh",
    () => import('./hosting/proxy.ts'),
  ).option('--unless-stopped', 'start no Host in place of one that was stopped');
  declareDaemon(program.command('daemon').description('start, stop and inspect the Host'));
  declare(
    program,
    'trust',
    "let this directory's own config, MCP servers and extensions count",
    () => import('./trust.ts'),
  ).option('--revoke', 'ignore them again');
  declare(program, 'doctor', 'check the set-up', () => import('./doctor.ts')).option(...json);
  declare(program, 'backup', 'copy the profile, while work goes on', () => import('./backup.ts'))
    .argument('[folder]', 'a new one; by default, beside the profile')
    .option(...json);
  declareRoot(program);
  declareSsh(program);
  return program;
}
