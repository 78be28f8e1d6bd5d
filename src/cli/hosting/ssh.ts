// What `--ssh` means.
import { posix } from 'node:path';
import {
  createSshProxyTransport,
  type ProductClient,
  type SshProxyOptions,
  type Transport,
} from '../../client/node.ts';
import { shellWord } from '../../transport/ssh/command.ts';
import { note, safe } from '../output.ts';

/** The options that say which Host a command reaches. */
export interface HostChoice {
  profile?: string;
  ssh?: string;
  sshTroupe?: string;
  /** When `ssh` may ask at the terminal. No flag sets it. */
  prompts?: SshProxyOptions['prompts'];
}

/** Reads scp's forms: `[user@]host[:dir]`, with an IPv6 address in brackets, and `ssh://[user@]host[:port][/dir]`. */
export function targetOf(ssh: string): { destination: string; dir: string } {
  const url = /^(ssh:\/\/[^/]*)(.*)$/s.exec(ssh);
  if (url) return { destination: url[1] ?? '', dir: (url[2] ?? '').replace(/^\/~/, '~') };
  const [, user = '', address, host, dir = ''] =
    /^([^:]*@)?(?:\[([^\]]*)\]|([^:]*))(?::(.*))?$/s.exec(ssh) ?? [];
  return { destination: user + (address ?? host), dir };
}

export function sshTransport({ ssh = '', sshTroupe, profile, prompts }: HostChoice): Transport {
  const { destination } = targetOf(ssh);
  const onNotice = (text: string): void => note(safe(text));
  return createSshProxyTransport({ destination, command: sshTroupe, profile, prompts, onNotice });
}

/** The real path of the far directory. One that is not absolute starts from the home over there. */
export async function farDirectory({ projects }: ProductClient, ssh: string): Promise<string> {
  const dir = targetOf(ssh).dir.replace(/^~(\/+|$)/, '');
  const path = posix.isAbsolute(dir) ? dir : posix.join((await projects.listDirectories()).path, dir);
  return (await projects.listDirectories(path)).path;
}

/** How a hint's command starts, so that it reaches the same Host. */
export function troupeCommand({ ssh, sshTroupe, profile }: HostChoice): string {
  const flags = Object.entries({ '--ssh': ssh, '--ssh-troupe': sshTroupe, '--profile': profile });
  return ['troupe', ...flags.flatMap(([flag, value]) => (value ? [flag, shellWord(value)] : []))].join(' ');
}
