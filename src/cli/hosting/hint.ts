import { shellWord } from '../../transport/ssh/command.ts';
import type { CommonOptions } from '../connect.ts';

/** A command to suggest, with the flags that take it to the same Host. */
export function hint(words: string, { ssh, sshTroupe, profile }: CommonOptions): string {
  const flags = Object.entries({ ssh, 'ssh-troupe': sshTroupe, profile }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, shellWord(value)],
  );
  return ['troupe', words, ...flags].join(' ');
}
