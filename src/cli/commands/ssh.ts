import { type Command, Option } from 'commander';
import { reachFar } from '../hosting/host-choice.ts';

/** Gives `--ssh` to plain `troupe` and the commands that can honour it, and has the others refuse it. */
export function declareSsh(program: Command): void {
  addOptions(program, true);
  for (const command of program.commands) {
    const isOffered = reachFar.includes(command.name());
    for (const leaf of leavesOf(command)) addOptions(leaf, isOffered);
  }
  program.hook('preAction', (_, command) => {
    const { ssh, sshTroupe } = command.optsWithGlobals();
    if (ssh === undefined && sshTroupe !== undefined) command.error('error: --ssh-troupe goes with --ssh.');
    const names = namesOf(command);
    if (ssh === undefined || !names[0] || reachFar.includes(names[0])) return;
    command.error(
      `error: troupe ${names[0]} works on the machine where it runs, and takes no --ssh. Run it over there: ssh HOST troupe ${names.join(' ')}`,
    );
  });
}

function addOptions(command: Command, isShown: boolean): void {
  const options = [
    new Option('--ssh <[user@]host[:dir]>', "use that machine's Host, and that directory or else its home"),
    new Option('--ssh-troupe <path>', "where troupe is over there, if it is not on ssh's PATH"),
  ];
  for (const option of options) command.addOption(option.hideHelp(!isShown));
}

function leavesOf(command: Command): Command[] {
  return command.commands.length > 0 ? command.commands.flatMap(leavesOf) : [command];
}

function namesOf(command: Command): string[] {
  return command.parent ? [...namesOf(command.parent), command.name()] : [];
}
