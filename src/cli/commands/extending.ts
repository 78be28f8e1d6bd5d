import { type Command, Option } from 'commander';
import { permissionModes } from '../../contract/settings.ts';
import { collect, declare, json, maxCost, wait } from './declare.ts';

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

export function declareMcp(mcp: Command): void {
  const load = () => import('../mcp.ts');
  declare(
    mcp,
    'list',
    'start the servers that count in this directory, and say how each is doing',
    load,
  ).option(...json);
  declare(mcp, 'add', 'write a server to your config; put -- before a command that has options', load)
    .argument('<name>')
    .argument('<command-or-url>')
    .argument('[args...]')
    .option('-e, --env <NAME=value>', "a variable for the server's process; repeat for more", collect)
    .option('-H, --header <Name: value>', 'a header for its requests; repeat for more', collect)
    .addOption(
      new Option('--type <type>', 'default: http for a URL, else stdio').choices(['stdio', 'http', 'sse']),
    );
  declare(mcp, 'remove', 'take a server out of your config', load).argument('<name>');
  declare(
    mcp,
    'accept',
    "let servers in other agents' files start: those named, or all that wait",
    load,
  ).argument('[names...]');
  declare(mcp, 'refuse', 'say no to them, until their entries change', load).argument('[names...]');
  declare(mcp, 'login', 'sign in to a remote server, in your browser', load).argument('<name>');
  declare(mcp, 'logout', "forget a server's login", load).argument('<name>');
  declare(mcp, 'tools', 'the tools that the model is offered', load)
    .argument('[name]')
    .option(...json);
  declare(mcp, 'reload', 'start the servers, or one, anew', load)
    .argument('[name]')
    .option(...json);
}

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

export function declareWorkflows(workflows: Command): void {
  const load = () => import('../workflows.ts');
  declare(workflows, 'list', "this directory's workflows, and each broken file", load).option(...json);
  declare(workflows, 'run', 'run one in a new Session, print its result, and exit as -p does', load)
    .argument('<name>')
    .argument('[args...]', 'name=value pairs, or text')
    .option('--provider <name>', 'see `troupe auth list`')
    .option('--model <name>', "by default, the provider's own")
    .option('--permission-mode <mode>', permissionModes.join(', '))
    .option(...maxCost)
    .option(...wait)
    .option('--json', "print the ended workflow, with each step's output");
}
