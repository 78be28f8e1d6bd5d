import { type ErrorCode, TroupeError } from '../../contract/errors.ts';
import type { SshProxyOptions } from './command.ts';

/** `ssh` ends with its far command's code, or with 255 for a fault of its own. `noSsh` is ours. */
export const exits = { notRunnable: 126, notFound: 127, noSsh: 199, ssh: 255 } as const;

export interface Ending {
  code: number | null;
  /** The last of what was printed, on either side. */
  output: string;
  mayPrompt: boolean;
}

/** Why `ssh` ended before the far side's proxy spoke, and the way out. */
export function failureOf(options: SshProxyOptions, ending: Ending): TroupeError {
  const [code, message] = explain(options, ending);
  const output = ending.output
    .trim()
    .split(/\s*\n\s*/)
    .slice(-4)
    .join('\n  ');
  return new TroupeError(code, output ? `${message}\n  ${output}` : message, {
    destination: options.destination,
  });
}

function explain(
  { destination, command = 'troupe', ssh = ['ssh'] }: SshProxyOptions,
  { code, output, mayPrompt }: Ending,
): [ErrorCode, string] {
  const troupe = [command].flat().join(' ');
  const byHand = `\`ssh ${destination}\``;
  if (code === exits.noSsh) {
    return [
      'host_unavailable',
      `There is no \`${ssh[0]}\` on this machine's PATH. Install OpenSSH's client.`,
    ];
  }
  if (code === exits.ssh || code === null) {
    if (/Host key verification failed/.test(output)) {
      const message = /has changed/i.test(output)
        ? `The host key of ${destination} has changed, so it may be another machine. Find out why before you correct known_hosts.`
        : `The host key of ${destination} is not known. Run ${byHand} once, and check its fingerprint.`;
      return ['permission_denied', message];
    }
    if (/Permission denied \(|Too many authentication failures/.test(output)) {
      const advice = mayPrompt
        ? `Check the user name and key with ${byHand}.`
        : 'A reconnection asks for no passphrase or password, so give your key to ssh-agent with `ssh-add`.';
      return ['unauthorized', `${destination} refused the SSH login. ${advice}`];
    }
    return ['host_unavailable', `SSH can't reach ${destination}. Check that ${byHand} works.`];
  }
  // The csh family has no code of its own for this.
  if (code === exits.notFound || code === exits.notRunnable || /: Command not found/.test(output)) {
    return [
      'host_unavailable',
      `\`${troupe}\` was not found on ${destination}, or can't run there. Install Troupe there, or give its path with --ssh-troupe: a command run by ssh often has a shorter PATH than a login has.`,
    ];
  }
  return [
    'host_unavailable',
    `\`${troupe} proxy\` ended on ${destination} with exit code ${code}, before it reached a Host. Check that it is a current Troupe.`,
  ];
}
