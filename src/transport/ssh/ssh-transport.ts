import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import type { Channel, Receiver, Transport } from '../channel.ts';
import { checkDestination, type SshProxyOptions, sshCommand } from './command.ts';
import { exits, failureOf } from './failure.ts';
import { readLines, readOpening, writeLine } from './lines.ts';

/** Ctrl-C reaches all that shares the terminal, and must not cut the link that is to carry the Stop. */
const sparedCtrlC = `command -v "$1" >/dev/null || exit ${exits.noSsh}; trap '' INT; exec "$@"`;

/** Another machine's Host, through the user's own `ssh` and `troupe proxy` over there. */
export function createSshProxyTransport(options: SshProxyOptions): Transport {
  checkDestination(options?.destination);
  const { prompts = 'first' } = options;
  let hasOpened = false;
  return {
    async open(receiver) {
      const mayPrompt = prompts === 'always' || (prompts === 'first' && !hasOpened);
      const ssh = spawn('/bin/sh', ['-c', sparedCtrlC, 'sh', ...sshCommand(options, mayPrompt, hasOpened)], {
        // BatchMode does not reach a jump host's `ssh`, so that is left with nowhere to ask.
        detached: !mayPrompt,
        env: mayPrompt ? process.env : { ...process.env, SSH_ASKPASS_REQUIRE: 'never' },
      });
      const channel = await carry(ssh, receiver, options, mayPrompt);
      hasOpened = true;
      return channel;
    },
  };
}

/** Resolves once the proxy has reached its Host. */
function carry(
  ssh: ChildProcessWithoutNullStreams,
  receiver: Receiver,
  options: SshProxyOptions,
  mayPrompt: boolean,
): Promise<Channel> {
  const { destination, onNotice } = options;
  const { channel, isClosed } = channelOf(ssh);
  let isOpen = false;
  let output = '';
  let unshown = '';
  const keep = (old: string, text: string): string => (old + text).slice(-limits.sshOutputChars);
  ssh.stderr.setEncoding('utf8').on('data', (text: string) => {
    [output, unshown] = [keep(output, text), keep(unshown, text)];
  });
  const show = (): void => {
    if (unshown.trim()) onNotice?.(unshown.trim());
    unshown = '';
  };
  // Until it is open, Ctrl-C does end it. Listening must not keep this process from ending too.
  const interrupt = (): void => {
    ssh.kill();
    if (process.listenerCount('SIGINT') === 0) process.kill(process.pid, 'SIGINT');
  };
  if (mayPrompt) process.prependOnceListener('SIGINT', interrupt);

  let timer: NodeJS.Timeout;
  return new Promise<Channel>((resolve, reject) => {
    const fail = (message: string, code: TroupeError['code'] = 'host_unavailable'): void => {
      reject(new TroupeError(code, message, { destination }));
      channel.close();
    };
    timer = mayPrompt
      ? setInterval(show, limits.sshNoticeMs)
      : setTimeout(() => fail(`${destination} did not answer over SSH in time.`), limits.sshOpenMs);
    readLines(ssh.stdout, (line) => {
      if (isClosed()) return;
      if (isOpen) return receiver.onFrame(line);
      const opening = readOpening(line);
      if (!opening) output = keep(output, `${line}\n`);
      else if (opening.error) fail(`On ${destination}: ${opening.error.message}`, opening.error.code);
      else {
        isOpen = true;
        resolve(channel);
      }
    });
    ssh.on('error', (error) => fail(`ssh could not be started: ${error.message}`));
    ssh.on('close', (code) =>
      isOpen ? receiver.onClose() : reject(failureOf(options, { code, output, mayPrompt })),
    );
  }).finally(() => {
    clearTimeout(timer);
    process.off('SIGINT', interrupt);
  });
}

function channelOf(ssh: ChildProcessWithoutNullStreams): { channel: Channel; isClosed(): boolean } {
  const close = (): void => {
    ssh.stdin.end();
    setTimeout(() => {
      ssh.kill();
      // A shared connection's master may hold these open for longer.
      for (const stream of [ssh.stdin, ssh.stdout, ssh.stderr]) stream.destroy();
    }, limits.closeFlushMs).unref();
  };
  // A broken pipe is followed by `close`, which has the cause.
  ssh.stdin.on('error', () => {});
  ssh.stdout.on('close', close);
  ssh.on('exit', close);
  let isClosed = false;
  const channel: Channel = {
    send(frame) {
      if (!writeLine(ssh.stdin, frame)) channel.close();
    },
    close() {
      isClosed = true;
      close();
    },
  };
  return { channel, isClosed: () => isClosed };
}
