import { posix } from 'node:path';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';

export interface SshProxyOptions {
  /** As `ssh` takes it: `host`, `user@host`, an alias from its config, or `ssh://user@host:port`. */
  destination: string;
  /** The far side's `troupe`: a name, a path (from the far home, unless absolute), or the words of a command. */
  command?: string | string[];
  /** The far side's profile. */
  profile?: string;
  /** The program to run here, and its own options. By default `['ssh']`. */
  ssh?: string[];
  /** When `ssh` may ask at the terminal. By default, until the first opening has succeeded. */
  prompts?: 'first' | 'always' | 'never';
  /** Told what `ssh` prints while it may be waiting for a person, such as a link to sign in at. */
  onNotice?(text: string): void;
}

/** A config that was written for logging in must not give this link a terminal, a command or an agent. */
const always = [
  'RequestTTY=no',
  'RemoteCommand=none',
  'PermitLocalCommand=no',
  'ClearAllForwardings=yes',
  'ForwardAgent=no',
  'ForwardX11=no',
  `ServerAliveInterval=${limits.sshProbeMs / 1000}`,
  `ServerAliveCountMax=${limits.sshSilentProbes}`,
];
const unattended = ['BatchMode=yes', `ConnectTimeout=${limits.sshConnectMs / 1000}`];

/** `ssh` would read a leading dash as an option, and may put the name into a ProxyCommand for a shell. */
export function checkDestination(destination: unknown): void {
  const isName = (text: string): boolean => /^[\p{L}\p{N}_.@:/%+=[\]-]+$/u.test(text);
  if (typeof destination === 'string' && isName(destination) && !/(^|@|\/\/)-|@$/.test(destination)) return;
  throw new TroupeError(
    'invalid_params',
    `${JSON.stringify(destination)} is no SSH destination. Give host, user@host or an alias from your ssh config, with no space and no dash at its start.`,
  );
}

/** The whole command line. The caller's own options come first, since `ssh` takes the first value of each. */
export function sshCommand(options: SshProxyOptions, mayPrompt: boolean, isReturn: boolean): string[] {
  const { destination, command = 'troupe', profile, ssh = ['ssh'] } = options;
  const settings = [...always, ...(mayPrompt ? [] : unattended)].flatMap((setting) => ['-o', setting]);
  const args = [
    'proxy',
    ...(profile ? ['--profile', profile] : []),
    ...(isReturn ? ['--unless-stopped'] : []),
  ];
  return [...ssh, ...settings, '--', destination, [...farTroupe(command), ...args.map(shellWord)].join(' ')];
}

/** A path's folder goes on PATH, since that is where a version manager keeps the `node` that it needs. */
function farTroupe(command: string | string[]): string[] {
  if (Array.isArray(command) || !command.includes('/')) return [command].flat().map(shellWord);
  const far = (path: string): string =>
    posix.isAbsolute(path) ? shellWord(path) : `"$HOME"/${shellWord(path)}`;
  const path = command.replace(/^~\//, '');
  return ['env', `PATH=${far(posix.dirname(path))}:"$PATH"`, far(path)];
}

/** One word to a shell. Fish reads `\` even in single quotes, and csh `!`, so those stand outside them. */
export function shellWord(text: string): string {
  return /^[\w@+:,./-]+$/.test(text) ? text : `'${text.replace(/['\\!]/g, "'\\$&'")}'`;
}
