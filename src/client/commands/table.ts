// Every built-in slash command. An entry here is completed, listed by /help and run in each face that it fits.
import { TroupeError } from '../../contract/errors.ts';
import { oneLine } from '../../contract/text.ts';
import { type Callable, readCallables, type SlashLine, usageOf } from '../callable.ts';
import { agents, spawn } from './agents.ts';
import { commit } from './commit.ts';
import { copy } from './copy.ts';
import { type Face, projectOf, type ScreenFace, showTable, type TerminalFace } from './face.ts';
import { jobs } from './jobs.ts';
import { learn, lessons } from './lessons.ts';
import { showCost, showSkills, showStatistics } from './lists.ts';
import { mcp } from './mcp.ts';
import { memory, remember } from './memory.ts';
import {
  clear,
  compact,
  continueRun,
  fork,
  mergeWorktree,
  newInWorktree,
  newSession,
  resume,
  rewind,
  switchSession,
} from './sessions.ts';
import { config, setEffort, setMode, setModel, setUntil } from './settings.ts';
import { askAside } from './side-question.ts';
import { branches, redo, showDiff, undo } from './undo.ts';
import { workflows } from './workflows.ts';

export type SlashCommand = Callable & {
  alias?: string;
  /** It works with no Host. */
  offline?: boolean;
  /** What follows `troupe` to do the same in a shell, for `-p` to name. `ID` stands for the Session's id. */
  inShell?: string;
} & (
    | { only?: undefined; run(face: Face, argument: string): unknown }
    /** `screens` are the terminal UI and the web UI, which can open another Session. */
    | { only: 'screens'; run(face: ScreenFace, argument: string): unknown }
    | { only: 'terminal'; run(face: TerminalFace, argument: string): unknown }
  );

export const slashCommands: SlashCommand[] = [
  {
    name: 'help',
    description: 'List the commands',
    offline: true,
    inShell: '--help',
    run: async (face) => showHelp(face, await readCallables(face.client, projectOf(face))),
  },
  {
    name: 'model',
    argumentHint: '[name]',
    description: 'Choose the model',
    inShell: '-p "prompt" --model NAME',
    run: setModel,
  },
  {
    name: 'mode',
    argumentHint: '[mode]',
    description: 'Choose what is allowed without asking',
    inShell: '-p "prompt" --permission-mode MODE',
    run: setMode,
  },
  {
    name: 'effort',
    argumentHint: '[level]',
    description: 'Choose how hard the model thinks',
    inShell: '-p "prompt" --effort LEVEL',
    run: setEffort,
  },
  {
    name: 'until',
    argumentHint: '[command|off]',
    description: 'Keep each turn at work until a command passes',
    inShell: '-p "prompt" --until COMMAND',
    run: setUntil,
  },
  { name: 'compact', argumentHint: '[focus]', description: 'Sum up the older context', run: compact },
  {
    name: 'diff',
    argumentHint: '[file]',
    description: "Show this Session's changes, then the others",
    inShell: 'sessions changes [ID]',
    run: showDiff,
  },
  {
    name: 'commit',
    argumentHint: '[message]',
    description: 'Commit the files that you choose',
    run: commit,
  },
  {
    name: 'undo',
    argumentHint: '[file]',
    description: 'Undo the last turn with its files, or one file',
    inShell: 'sessions undo [ID]',
    run: undo,
  },
  {
    name: 'redo',
    argumentHint: '[file]',
    description: 'Bring back what /undo took',
    inShell: 'sessions redo [ID]',
    run: redo,
  },
  {
    name: 'rewind',
    description: 'Go back to a message, with the files if you like',
    inShell: 'sessions undo [ID]',
    run: rewind,
  },
  { name: 'branches', description: 'Return to a branch that a rewind left', run: branches },
  { name: 'fork', description: 'Go on in a copy of this Session', only: 'screens', run: fork },
  {
    name: 'btw',
    argumentHint: '[question]',
    description: 'Ask on the side, leaving the turn and the context alone',
    run: askAside,
  },
  {
    name: 'copy',
    argumentHint: '[block|all]',
    description: 'Copy the last reply, or one of its code blocks',
    only: 'screens',
    run: copy,
  },
  { name: 'jobs', description: "See the background jobs' output, or stop one", run: jobs },
  { name: 'cost', description: 'Show what this Session has cost', run: showCost },
  { name: 'stats', description: 'Show usage, cost and where the tokens went', run: showStatistics },
  {
    name: 'inbox',
    description: 'See which Sessions wait, have ended or work, and answer them',
    only: 'screens',
    inShell: 'sessions inbox',
    run: (face) => face.openInbox(),
  },
  {
    name: 'sessions',
    description: 'Switch to another Session',
    only: 'screens',
    inShell: 'sessions list',
    run: switchSession,
  },
  {
    name: 'clear',
    description: 'Start with a fresh context. This Session is kept',
    only: 'screens',
    run: clear,
  },
  { name: 'new', description: 'Start a new Session', only: 'screens', run: newSession },
  {
    name: 'worktree',
    description: 'Start a new Session in a git worktree',
    only: 'screens',
    inShell: '-p "prompt" --worktree',
    run: newInWorktree,
  },
  {
    name: 'merge',
    description: "Bring this Session's worktree into the Project",
    inShell: 'sessions merge ID',
    run: mergeWorktree,
  },
  {
    name: 'continue',
    description: 'Go on from a turn that failed or was stopped',
    inShell: 'sessions continue ID',
    run: continueRun,
  },
  { name: 'resume', description: 'Let the parked messages go on', run: resume },
  {
    name: 'skills',
    description: 'List skills and commands, and broken files',
    run: (face) => showSkills(face, (name) => commandNamed(name) !== undefined),
  },
  { name: 'agents', description: 'See and direct the agents', run: agents },
  {
    name: 'spawn',
    argumentHint: '[@agent] [task]',
    description: 'Start an agent, with a context of its own',
    run: spawn,
  },
  {
    name: 'workflows',
    alias: 'workflow',
    argumentHint: '[name args]',
    description: 'Start a workflow, or see how one stands',
    inShell: 'workflows run NAME',
    run: workflows,
  },
  {
    name: 'mcp',
    description: 'See MCP servers and their tools, or reload or log in to one',
    inShell: 'mcp list',
    run: mcp,
  },
  {
    name: 'memory',
    description: "Read the notes, and judge the model's proposals",
    inShell: 'memory list',
    run: memory,
  },
  {
    name: 'remember',
    argumentHint: '[text]',
    description: 'Write a note for every turn in this Project',
    inShell: 'memory remember TEXT',
    run: remember,
  },
  {
    name: 'learn',
    description: 'Draft a skill from this Session',
    inShell: 'learning review [ID]',
    run: learn,
  },
  {
    name: 'lessons',
    description: 'Read drafted skills, and trust or drop them',
    inShell: 'learning list',
    run: (face) => lessons(face, commandNamed),
  },
  {
    name: 'config',
    argumentHint: '[reload]',
    description: 'Show the config in force, or read it again',
    inShell: 'config --help',
    run: config,
  },
  {
    name: 'relocate',
    argumentHint: '[folder]',
    description: 'Point a moved Project at its new place',
    only: 'terminal',
    inShell: 'projects relocate OLD-FOLDER',
    run: (face, folder) => face.relocateProject(folder),
  },
  {
    name: 'reconnect',
    description: 'Start the Host again, if it is gone',
    only: 'terminal',
    offline: true,
    run: (face) => face.startHost(),
  },
  {
    name: 'detach',
    description: 'Leave, and let the work go on',
    only: 'terminal',
    offline: true,
    run: (face) => face.leave('detach'),
  },
  {
    name: 'quit',
    description: 'End the work begun here, and leave',
    only: 'terminal',
    offline: true,
    run: (face) => face.leave('quit'),
  },
  {
    name: 'exit',
    description: 'The same as /quit',
    only: 'terminal',
    offline: true,
    run: (face) => face.leave('quit'),
  },
];

/**
 * The built-in command that a line means, if any. A skill or command of the person's own with that name
 * comes first, so that a new built-in takes no name away.
 */
export function commandMeant({ name, isBuiltIn }: SlashLine, own: Callable[]): SlashCommand | undefined {
  return isBuiltIn || !hasName(own, name) ? commandNamed(name) : undefined;
}

/** The same, for a face that keeps no list of the person's own. `readOwn` is called only where it matters. */
export async function findCommand(
  line: SlashLine,
  readOwn: () => Promise<Callable[]>,
): Promise<SlashCommand | undefined> {
  return commandMeant(line, commandNamed(line.name) && !line.isBuiltIn ? await readOwn() : []);
}

export async function runCommand(command: SlashCommand, face: Face, argument: string): Promise<void> {
  const { name, only, argumentHint } = command;
  const refusal = (why: string): TroupeError => new TroupeError('invalid_params', `/${name} ${why}`);
  if (argument && !argumentHint)
    throw refusal('takes no arguments. To send it as text, put a space before it.');
  const override = face.overrides?.[name];
  if (override) await override(argument);
  else if (!only) await command.run(face, argument);
  else if (only === 'screens' && face.kind !== 'editor') await command.run(face, argument);
  else if (only === 'terminal' && face.kind === 'terminal') await command.run(face, argument);
  else throw refusal(`works only in ${facesWith(command)}.`);
}

/** The built-in commands of a face, as they are typed there: one whose name is among `own` takes a second slash. */
export function builtInsOf(kind: Face['kind'], own: Callable[]): Callable[] {
  return slashCommands
    .filter(({ only }) => !only || (only === 'screens' ? kind !== 'editor' : kind === 'terminal'))
    .map(({ name, argumentHint, description }) => ({
      name: hasName(own, name) ? `/${name}` : name,
      argumentHint,
      description,
    }));
}

export function facesWith({ only }: SlashCommand): string {
  if (only === 'terminal') return 'the terminal UI';
  return only ? 'the terminal UI and the web UI' : 'the terminal UI, the web UI and editors';
}

export function showHelp(face: Face, own: Callable[]): void {
  const rowOf = (it: Callable): [string, string] => [usageOf(it), oneLine(it.description, 120)];
  showTable(face, 'Commands', builtInsOf(face.kind, own).map(rowOf));
  if (own.length > 0) showTable(face, 'Skills and prompts', own.map(rowOf));
}

export function commandNamed(typed: string): SlashCommand | undefined {
  return slashCommands.find(({ name, alias }) => [name, alias].includes(typed.toLowerCase()));
}

function hasName(callables: Callable[], typed: string): boolean {
  return callables.some(({ name }) => name.toLowerCase() === typed.toLowerCase());
}
