import { startHost } from '../../client/daemon-control.ts';
import { profileTransport } from '../../client/profile-transport.ts';
import { messageOf, TroupeError } from '../../contract/errors.ts';
import { limits } from '../../contract/limits.ts';
import { within } from '../../contract/waits.ts';
import type { Channel, Receiver } from '../../transport/channel.ts';
import { profilePaths, readDescriptor } from '../../transport/profile.ts';
import { openingLine, readLines, writeLine } from '../../transport/ssh/lines.ts';
import type { CommonOptions } from '../connect.ts';
import { flush } from '../output.ts';

type ProxyOptions = CommonOptions & { unlessStopped?: boolean };

/** Pipes frames between stdio and the Host, until either side ends. The Host's work goes on. */
export async function proxy(options: ProxyOptions): Promise<void> {
  const { stdin, stdout } = process;
  let host: Channel | undefined;
  await new Promise<void>((onClose, reject) => {
    const close = (): void => host?.close();
    const onFrame = (frame: string): void => {
      if (!writeLine(stdout, frame)) close();
    };
    reach(options, { onFrame, onClose }).then(
      (channel) => {
        host = channel;
        writeLine(stdout, openingLine());
        stdout.on('error', close);
        stdin.on('end', close).on('close', close).on('error', close);
        readLines(stdin, (frame) =>
          (channel.backlog?.() ?? 0) > limits.proxyBacklogBytes ? close() : channel.send(frame),
        );
      },
      (error: unknown) => {
        const failure =
          error instanceof TroupeError ? error : new TroupeError('host_unavailable', messageOf(error));
        writeLine(stdout, openingLine(failure));
        reject(failure);
      },
    );
  });
  // A reader that has stalled would hold the usual way out for ever.
  await within(limits.closeFlushMs, flush());
  process.exit();
}

async function reach({ profile, unlessStopped }: ProxyOptions, receiver: Receiver): Promise<Channel> {
  const paths = profilePaths({ profile });
  for (let tries = 1; ; tries++) {
    // A Host that was stopped took its `host.json` with it, and one that was killed did not.
    if (!unlessStopped || readDescriptor(paths)) await startHost(paths);
    try {
      return await profileTransport(paths).open(receiver);
    } catch (error) {
      // Another client may stop or replace the Host between the two steps.
      if (tries === 3) throw error;
    }
  }
}
