// A command that we suggest must reach the Host that the person chose.
import { type FaceKind, plainWords } from '../../client/plain-words.ts';
import { shellWord } from '../../transport/ssh/command.ts';
import { type HostChoice, reachFar, targetOf } from './host-choice.ts';

export { shellWord };

/** A process runs one command, so it has one choice. */
let chosen: HostChoice = {};

export function aimHintsAt(choice: HostChoice): void {
  chosen = choice;
}

/** `troupe` and these words, as they must be typed here. A command that takes no `--ssh` is run over there. */
export function hint(words: string): string {
  const { ssh, sshTroupe, profile } = chosen;
  const [name = ''] = words.split(' ');
  const start =
    !ssh || name.startsWith('-') || reachFar.includes(name)
      ? ['troupe', ...flag('--ssh', ssh), ...flag('--ssh-troupe', sshTroupe)]
      : ['ssh', targetOf(ssh).destination, sshTroupe ?? 'troupe'];
  return [...[...start, ...flag('--profile', profile)].map(shellWord), words].join(' ');
}

/** A message from the Host, which can't know how it was reached. `troupe proxy` is never a suggestion. */
export function withHints(message: string): string {
  return message.replace(/`troupe (?!proxy)([a-z][^`\n]*)`/g, (_, words: string) => `\`${hint(words)}\``);
}

/** The same for a screen in the terminal or an editor, which shows no ids and has commands of its own. */
export function forScreen(problem: unknown, face: FaceKind = 'terminal'): string {
  return withHints(plainWords(problem, face));
}

function flag(name: string, value: string | undefined): string[] {
  return value ? [name, value] : [];
}
