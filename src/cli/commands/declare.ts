import type { Command, CommandOptions } from 'commander';

export const profile = [
  '--profile <name>',
  'use another profile, with its own Host, Sessions and keys',
] as const;
export const json = ['--json', 'print JSON'] as const;
export const wait = [
  '--wait',
  'wait up to six hours for a usage limit to reset, instead of failing',
] as const;
export const maxCost = [
  '--max-cost <usd>',
  'end a turn once it and its agents have spent about this many dollars',
] as const;

/** For an option that may be repeated. */
export const collect = (value: string, all: string[] = []): string[] => [...all, value];

export const maxTurns = ['--max-turns <count>', 'fail if the model needs more replies than this'] as const;
export const allow = [
  '--allow <rule>',
  'allow this for the job, such as "Bash(npm test:*)"; may be repeated',
  collect,
] as const;
export const addDir = [
  '--add-dir <dir>',
  "let the job's file tools work in this folder too; may be repeated",
  collect,
] as const;

/** A command's code: it takes the options, then the arguments. */
type Handler = (options: never, ...args: never[]) => Promise<void>;

/** Declares a command that is run by the export of `load` with the command's name. */
export function declare<Name extends string>(
  parent: Command,
  name: Name,
  description: string,
  load: () => Promise<Record<NoInfer<Name>, Handler>>,
  options?: CommandOptions,
): Command {
  const command = parent.command(name, options).description(description);
  return command.option(...profile).action(async () => {
    const handler: Handler = (await load())[name];
    await handler(command.optsWithGlobals() as never, ...(command.processedArgs as never[]));
  });
}
