import type { Choice } from '../../prompts.ts';
import type { App } from '../app.ts';
import { help, showDiff, showStatistics } from './reports.ts';
import { compact, fork, newSession, reconnect, resume, rewind, switchSession } from './sessions.ts';
import { setEffort, setMode, setModel } from './settings.ts';

export interface Command {
  name: string;
  /** What may follow the name. */
  takes?: string;
  about: string;
  /** It works with no Host. */
  offline?: boolean;
  run(app: App, argument: string): unknown;
}

/** Every slash command. Completion and /help come from it. */
const commands: Command[] = [
  { name: '/help', about: 'List the commands and keys', offline: true, run: (app) => help(app, commands) },
  { name: '/model', takes: '[name]', about: 'Choose the model', run: setModel },
  { name: '/mode', takes: '[mode]', about: 'Choose what is allowed without asking', run: setMode },
  { name: '/effort', takes: '[level]', about: 'Choose how hard the model thinks', run: setEffort },
  { name: '/compact', takes: '[focus]', about: 'Sum up the older context', run: compact },
  { name: '/diff', about: "Show the Project's uncommitted changes", run: showDiff },
  { name: '/rewind', about: 'Go back to an Input, and undo edits if you like', run: rewind },
  { name: '/fork', about: 'Go on in a copy of this Session', run: fork },
  { name: '/stats', about: 'Show usage and context', run: showStatistics },
  { name: '/sessions', about: 'Switch to another Session', run: switchSession },
  { name: '/new', about: 'Start a new Session', run: newSession },
  { name: '/resume', about: 'Let the parked Inputs go on', run: resume },
  { name: '/reconnect', about: 'Start the Host again, if it is gone', offline: true, run: reconnect },
  {
    name: '/detach',
    about: 'Leave, and let the work go on',
    offline: true,
    run: (app) => app.leave('detach'),
  },
  {
    name: '/quit',
    about: 'End the work begun here, and leave',
    offline: true,
    run: (app) => app.leave('quit'),
  },
];

export function findCommand(word: string): Command | undefined {
  return commands.find(({ name }) => name === word.toLowerCase());
}

/** A whole name comes first, so that `/mode` never completes to `/model`. */
export function completeCommand(prefix: string): Choice<string>[] {
  const whole = findCommand(prefix);
  const longer = commands.filter(
    (command) => command !== whole && command.name.startsWith(prefix.toLowerCase()),
  );
  return [...(whole ? [whole] : []), ...longer].map(({ name, about }) => ({
    value: name,
    label: name,
    hint: about,
  }));
}
